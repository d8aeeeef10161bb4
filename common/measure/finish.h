// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a job's tally into a report in the outbox, once the job has left the node.
#pragma once

#include "common/measure/spool.h"

// `report` comes with job_id, node and ended, and with job_start and cpus if they are known.
// Without a tally, the report says that the node was idle if it `may_be_idle` and nothing shows
// otherwise; if not, it has no figures. False if no outbox took the report. `why` gets any fault,
// also after a success.
bool sfit_finish_job(const struct sfit_spool *spool, struct sfit_node_report *report,
		     bool may_be_idle, struct sfit_text *why);

// Finishes a job whose end no SPANK hook saw. False if no report was written.
bool sfit_finish_abandoned_job(const struct sfit_spool *spool, uint32_t job_id, const char *node);

// Whether the job is no longer on the node. Its steps have written nothing for `idle` seconds.
typedef bool sfit_has_left(uint32_t job_id, const char *node, double idle);

// Finishes the jobs of an earlier boot, those untouched for 60 days, and those for which `has_left`
// says so, unless that is NULL. Returns how many there were.
size_t sfit_finish_abandoned(const struct sfit_spool *spool, const char *node,
			     sfit_has_left *has_left);

// Whether the job's tally was reported already, but could not be removed.
bool sfit_tally_was_reported(const struct sfit_spool *spool, uint32_t job_id);
