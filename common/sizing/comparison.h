// SPDX-License-Identifier: GPL-2.0-or-later
// Compares a job that the policy has accepted with the earlier runs of its kind.
#pragma once

#include "common/policy/job/quantity.h"
#include "common/policy/policy.h"
#include "common/sizing/estimate.h"
#include "common/sizing/history.h"

struct sfit_accepted_job {
	const struct sfit_policy *policy;
	const struct sfit_request *request;
	const struct sfit_verdict *verdict;
	const char *kind_name; // empty if the job is of no kind
	time_t now;
};

// The job's memory in MiB, or its time limit in minutes.
struct sfit_resource {
	bool is_time;
	enum sfit_field field; // the option, or SFIT_NO_FIELD if the amount is unknown
	int64_t value;	       // of that option
	double parts;	       // how many times the value a node gets at least
	int64_t amount;	       // the most that a node gets; comparable with a past run's
};

struct sfit_comparison {
	const struct sfit_accepted_job *job;
	const struct sfit_past_run *runs;
	size_t count;
	const char *partition;
	struct sfit_resource mem, time;
	uint32_t setup;
	struct sfit_node_counts range;
	int64_t nodes; // the count in that range that is nearest to the last run's
	int64_t fewest_cpus, most_cpus;
	bool has_cpus_for_memory; // MaxMemPerCPU adds CPUs, so less memory would mean fewer CPUs
};

// `past` may be NULL.
struct sfit_comparison sfit_compare_with_history(const struct sfit_accepted_job *accepted,
						 const struct sfit_past_kind *past);

static inline uint32_t sfit_run_had(const struct sfit_past_run *run,
				    const struct sfit_resource *resource)
{
	return resource->is_time ? run->minutes : run->mem;
}

static inline bool sfit_run_lacked(const struct sfit_past_run *run,
				   const struct sfit_resource *resource)
{
	return run->flags & (resource->is_time ? SFIT_PAST_LACKED_TIME : SFIT_PAST_LACKED_MEM);
}

// A lower value for one of the job's options.
struct sfit_lowered {
	enum sfit_field field;	    // the job's own option, or the one that Slurm would fill in
	int64_t asked, value;	    // of that option; `value` is 0 if it is not to be lowered
	int64_t highest_worthwhile; // any higher value would gain too little
	size_t runs;		    // that were measured
	double used;		    // the most of any run: MiB on a node, or seconds
};

// Returns NULL, or why the option is not to be lowered.
const char *sfit_estimate_lower(const struct sfit_comparison *comparison,
				const struct sfit_resource *resource,
				const struct sfit_thresholds *thresholds,
				struct sfit_lowered *lowered);

// Sets `higher` only if the request has been too low, or nearly so. sfit_fit_lower() then moves the
// value down towards the request, if the policy demands that.
void sfit_estimate_higher(const struct sfit_comparison *comparison,
			  const struct sfit_resource *resource, struct sfit_lowered *higher);

// Raises the value until the policy accepts it unchanged, or else sets it to 0. `request` is what
// to try it in, and keeps an accepted value. With `keeps_verdict`, the rest of the verdict must not
// change either. Takes bounded time.
void sfit_fit_lower(const struct sfit_accepted_job *job, struct sfit_request *request,
		    bool keeps_verdict, struct sfit_lowered *lowered);
