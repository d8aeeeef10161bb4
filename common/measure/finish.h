// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a job's tally into a report in the outbox: at the epilog, or later if there was none.
#pragma once

#include "common/measure/spool.h"

// Whether the report was written to an outbox. Sending it is the relay's work.
enum sfit_posted { SFIT_NOT_POSTED, SFIT_POSTED, SFIT_POSTED_IN_FALLBACK };

// `report` comes with job_id, node and ended, and with job_start and cpus if they are known. `name`
// gets that of the report's file. With no tally the node was idle if it `may_be_idle` and nothing
// shows otherwise; if not, the report has no figures. `why` gets any fault, also after a success.
enum sfit_posted sfit_finish_job(const struct sfit_spool *spool, struct sfit_node_report *report,
				 bool may_be_idle, struct sfit_text *name, struct sfit_text *why);

// Finishes a job for which no epilog will run. False if nothing was posted.
bool sfit_finish_abandoned_job(const struct sfit_spool *spool, uint32_t job_id, const char *node,
			       struct sfit_text *why);

// Whether the job is no longer on the node. Its steps have been silent for `idle` seconds.
typedef bool sfit_has_left(uint32_t job_id, const char *node, double idle);

// Finishes the jobs of an earlier boot, those untouched for 60 days, and, unless that is NULL,
// those for which `has_left` says so. Returns how many there were.
size_t sfit_finish_abandoned(const struct sfit_spool *spool, const char *node,
			     sfit_has_left *has_left, struct sfit_text *why);

// Whether the job's tally was reported already, but could not be removed.
bool sfit_tally_is_spent(const struct sfit_spool *spool, uint32_t job_id);
