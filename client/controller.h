// SPDX-License-Identifier: GPL-2.0-or-later
// Calls to sfit's plugin in slurmctld. They need slurm_init() or sfit_client_init() first.
#pragma once

#include "common/util/text.h"
#include "common/protocol/protocol.h"
#include "common/protocol/send_slot.h"

// Offers a node's report. Returns an SFIT_ANSWER_*, or another of Slurm's error codes.
int sfit_controller_offer(const char *report);

// Sends the figures of a node's running jobs. False if the answer has no turn for the node.
bool sfit_controller_update(const char *update, struct sfit_send_slot *turn);

// What an answer other than SFIT_ANSWER_STORED means, for a log.
const char *sfit_controller_explain(int answer);

enum sfit_probe {
	SFIT_PROBE_ANSWERED,
	SFIT_PROBE_NO_PLUGIN,
	SFIT_PROBE_FAILED, // no controller answers, or a plugin listed before ours refused the call
};

// Asks how the plugin is doing, which any user may. Adds these words, or else the reason to `why`:
//
//	version=1.1.0
//	journal=ok        or "full", "failing" (cannot be written) or "off" (no slurmdbd)
//	backlog=0         reports that wait to be published
//	oldest=0          the age of the oldest of them, in seconds
//	kept=0            reports that are kept for the rest of their job's nodes
//	publisher=running or "stopped"
//	round=21          the seconds between a node's updates on its running jobs
//	policy=... and the rest, as job_submit/enforce.h says
enum sfit_probe sfit_controller_status(struct sfit_text *words, struct sfit_text *why);

// Adds the answer to a question of common/protocol/questions.h. False if there is none.
bool sfit_controller_ask(const char *question, struct sfit_text *answer);

// Makes a call of common/sizing/ending.h, and adds what is said to it. Returns Slurm's error code.
int sfit_controller_consult(const char *word, const char *question, struct sfit_text *said);
