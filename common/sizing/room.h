// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a job may have another amount of memory. Slurm accepts an update past its own limits, and
// then leaves the job pending for ever, so this checks those limits as well as the policy.
#pragma once

#include "common/policy/policy.h"
#include "common/sizing/ending.h"

// Of the job's QOS, its partition's QOS and its association, as far as Slurm enforces them.
struct sfit_account_limits {
	double mem, mem_per_node, billing; // INFINITY for none
	double least_mem;
	bool are_lifted_by_update; // true for an operator, whose update bypasses the limits
};

#define SFIT_NO_ACCOUNT_LIMITS                                                                     \
	((struct sfit_account_limits){INFINITY, INFINITY, INFINITY, 0, false})

struct sfit_room {
	const struct sfit_policy *policy;
	const struct sfit_request *request; // the job as it stands
	struct sfit_size size;
	struct sfit_account_limits limits;
	const struct sfit_live_partition *partition; // NULL if unknown
	const char *hosts;			     // on which it could run; may be NULL
	bool may_move;				     // to any other node of the partition

	// The question is about this attempt, so what other jobs use does not count.
	bool has_started;
	// Of the attempt's time limit. A budget gets these back when the job is requeued.
	double unused_minutes;
};

// Whether Slurm would start the job, with no more CPUs than it has.
bool sfit_slurm_allows(const struct sfit_room *room, double value);

// The highest value up to `wanted` that Slurm and the policy allow; the present one if there is
// none above that. After `most_trials` it settles for the best value so far.
double sfit_most_allowed(const struct sfit_room *room, double wanted, int64_t most_trials);
