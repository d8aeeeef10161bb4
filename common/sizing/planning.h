// SPDX-License-Identifier: GPL-2.0-or-later
// What `retry` and `sizing: auto` make of a job that the policy has accepted.
#pragma once

#include "common/sizing/hint.h"
#include "common/sizing/room.h"

struct sfit_candidate {
	struct sfit_accepted_job accepted;
	bool is_batch;
	bool is_lone; // not part of a heterogeneous job, from scrontab, or in a federation
	bool requeues_by_default;

	// The rest is only for a reservation.
	const struct sfit_past_kind *past; // may be NULL
	bool may_get_no_rerun; // it has a deadline, or the site has OverMemoryKill or VSizeFactor
	bool has_run;	       // as in a replay, so Slurm's own limits need no checking
	// Called only once a lower value has been found. May be NULL.
	struct sfit_account_limits (*find_limits)(const struct sfit_room *room, void *context);
	void *context;
};

// The job's own --sfit-retry, or else the policy's setting.
int sfit_retries_of(const struct sfit_verdict *verdict);

// False if the job is not to be retried. May add a line for the owner, with its newline.
bool sfit_make_plan(const struct sfit_candidate *candidate, struct sfit_plan *plan,
		    struct sfit_text *lines);

// How little memory Slurm would have to reserve for the job; docs/replay.md has the rule. Returns
// NULL, or why the job gets no lower reservation. A job gets one only if it can be requeued and put
// back to its request. Does not look at the `sizing` setting, changes nothing, takes bounded time.
const char *sfit_find_reservation(const struct sfit_candidate *candidate,
				  struct sfit_lowered *reservation);
