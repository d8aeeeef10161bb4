// SPDX-License-Identifier: GPL-2.0-or-later
// Calls to sfit's plugin in slurmctld. They need slurm_init() or sfit_client_init() first.
#pragma once

#include "common/protocol/protocol.h"

// Whether a controller answers within two seconds. If so, libslurm is ready for calls to it.
bool sfit_controller_answers(void);

// Makes a call, and adds all parts of its answer to `answer`. Either pointer may be NULL. Returns
// an SFIT_ANSWER_*, or another of Slurm's error codes. After a failure, `answer` has whole parts.
int sfit_controller_call(enum sfit_call call, const char *payload, struct sfit_text *answer);

// What an answer other than SFIT_ANSWER_STORED means, for a log.
const char *sfit_controller_explain(int answer);

// The call `status`, which any user may make, is answered with these words:
//
//	version=1.1.0
//	journal=ok        or "full", "failing" (cannot be written) or "off" (no slurmdbd)
//	backlog=0         reports that wait to be published
//	oldest=0          the age of the oldest of them, in seconds
//	kept=0            reports that are kept for the rest of their job's nodes
//	publisher=running or "stopped"
//	round=21          the seconds between a node's updates on its running jobs
//	nodes=2           that are not silent
//	silent_after=200  the seconds without an update after which a node is silent
//	uptime=9          the seconds since slurmctld loaded the plugin
//	policy=DIGEST     of the policy in force, or "none"
//	file=ok           or "missing", or "rejected" with cause=unreadable, unsafe or mistakes
//	cluster=ok        its description: or "missing", "stale" or "damaged"
//	mode=enforce      with a policy: or "warn" or "log"
//	since=SECONDS     with a policy: when it was loaded
//	kinds=N runs=N    in the history
