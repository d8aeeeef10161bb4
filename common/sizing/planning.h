// SPDX-License-Identifier: GPL-2.0-or-later
// What `sizing: auto` and `retry` make of a job that the policy has accepted.
#pragma once

#include "common/sizing/cut.h"
#include "common/sizing/room.h"

struct sfit_candidate {
	struct sfit_accepted_job accepted; // its kind_name is empty if it is of no kind
	const struct sfit_past_kind *past; // may be NULL
	bool is_batch;
	bool is_lone;	       // not part of a heterogeneous job, from scrontab, or in a federation
	bool may_get_no_rerun; // it has a deadline, or would be cancelled for its memory
	bool requeues_by_default;
	bool has_run; // as in a replay, so Slurm's own limits need no checking

	// Called only before a cut. May be NULL.
	struct sfit_account_limits (*find_limits)(const struct sfit_room *room, void *context);
	void *context;
};

// The job's own --sfit-retry, or else the policy's setting.
int sfit_retries_of(const struct sfit_verdict *verdict);

// False if the job is not to be retried. May add a line for the owner, with its newline.
bool sfit_make_plan(const struct sfit_candidate *candidate, struct sfit_plan *plan,
		    struct sfit_text *lines);

// Whether the job's reservation could be lowered, and raised again. Only replay asks.
bool sfit_find_reservation(const struct sfit_candidate *candidate, struct sfit_cut *cut);
