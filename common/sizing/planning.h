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
	bool is_from_batchtools;
	bool is_from_snakemake_7;
	bool has_deadline;
	bool has_mem_update;
	bool has_run; // as in a replay, so Slurm's own limits need no checking

	const struct sfit_past_kind *past; // may be NULL
	const char *why_site_cannot_lend;  // see lenders.h

	// These get `context`, and may be NULL. Without the second, the nodes are not checked.
	struct sfit_account_limits (*find_limits)(const struct sfit_room *room, void *context);
	int64_t (*smallest_lender)(const struct sfit_cluster *cluster,
				   const struct sfit_live_partition *partition, void *context);
	void *context;
};

struct sfit_planning {
	struct sfit_plan plan;
	struct sfit_lowered reservation; // its value is 0 unless the job is to be lowered
	const char *why_not_lowered;	 // only under `sizing: auto`
};

// In a job's second attempt, Snakemake 7.18 to 7.32.3 finds the partial output of the first, and
// reports success. 7.32.4 runs the rule again, but writes the same script. `script` may be NULL.
bool sfit_is_from_snakemake_7(const char *script);

// The job's own --sfit-retry, or else the policy's setting.
int sfit_retries_of(const struct sfit_verdict *verdict);

// False if the job is neither to be lowered nor retried. May add lines for the owner, each with its
// newline.
bool sfit_make_plan(const struct sfit_candidate *candidate, struct sfit_planning *planning,
		    struct sfit_text *lines);

// How little memory Slurm would have to reserve for the job; docs/internals/replay.md has the rule.
// Returns NULL, or why the job gets no lower reservation. A job gets one only if it can be requeued
// and put back to its request. Does not look at the `sizing` setting, changes nothing, takes
// bounded time.
const char *sfit_find_reservation(const struct sfit_candidate *candidate,
				  struct sfit_lowered *reservation);
