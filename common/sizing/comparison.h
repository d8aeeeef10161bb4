// SPDX-License-Identifier: GPL-2.0-or-later
// A new request in the terms of its kind's past runs. Private to this folder.
#pragma once

#include "common/sizing/demand.h"
#include "common/sizing/hint.h"
#include "common/policy/job/quantity.h"

#define SFIT_TRIAL_EFFORT 500000 // for all trial decisions on one resource

// Memory or time.
struct sfit_resource {
	bool is_time;
	enum sfit_field field; // the option, or SFIT_NO_FIELD if the amount is unknown
	int64_t value;	       // of that option
	double parts;	       // how many times the value a node gets at least
	int64_t amount;	       // the most that a node gets, as a past run has it
};

struct sfit_comparison {
	const struct sfit_accepted_job *submission;
	const struct sfit_past_run *runs;
	size_t count;
	const char *partition;
	struct sfit_resource mem, time;
	uint32_t setup;
	struct sfit_node_counts range;
	int64_t nodes; // the count in that range that is nearest to the last run's
	int64_t fewest_cpus, most_cpus;
	bool has_cpus_for_memory; // under MaxMemPerCPU, so less memory would be fewer CPUs
};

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

// Fills in the rest from the submission and the runs, if there are any.
void sfit_comparison_complete(struct sfit_comparison *comparison);

// Whether the run had the partition, GPUs and CPUs that this job will.
bool sfit_is_like(const struct sfit_comparison *comparison, const struct sfit_past_run *run);

// What the run shows, in MiB for each of this job's nodes or in minutes.
struct sfit_sign sfit_sign_of(const struct sfit_comparison *comparison,
			      const struct sfit_past_run *run,
			      const struct sfit_resource *resource);

// Whether a lower value would give the job less of the resource, and of nothing else.
bool sfit_may_be_cut(const struct sfit_comparison *comparison,
		     const struct sfit_resource *resource);

// Puts the value into the request, and says whether the policy leaves it as it is. Free `verdict`.
bool sfit_policy_takes(const struct sfit_policy *policy, struct sfit_request *request,
		       enum sfit_field field, int64_t value, struct sfit_verdict *verdict);

// Each adds its line, if it is due and `told` allows. The first returns whether it was due.
bool sfit_hint_of_death(const struct sfit_comparison *comparison, _Atomic uint32_t *told,
			struct sfit_text *line);
void sfit_hint_of_excess(const struct sfit_comparison *comparison, _Atomic uint32_t *told,
			 struct sfit_text *line);

// A clock that was set back silences nobody.
static inline bool sfit_has_paused(uint32_t told, time_t now, uint32_t pause)
{
	return (uint32_t)now - told >= pause;
}

// True for one of the threads that ask after the pause.
static inline bool sfit_take_turn(_Atomic uint32_t *told, time_t now, uint32_t pause)
{
	uint32_t last = *told;

	return sfit_has_paused(last, now, pause) &&
	       atomic_compare_exchange_strong(told, &last, (uint32_t)now);
}
