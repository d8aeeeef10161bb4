// SPDX-License-Identifier: GPL-2.0-or-later
// "job 4711, like this one, ran out of memory at 8G; this asks for 8G again"
#include "common/sizing/comparison.h"

#define PAUSE_SECONDS 60

// Whether a job that was submitted afterwards got by on as little. Siblings in an array or a batch
// prove nothing about the one that died.
static bool was_mended(const struct sfit_comparison *comparison, const struct sfit_past_run *death,
		       const struct sfit_resource *resource)
{
	for (const struct sfit_past_run *run = comparison->runs + comparison->count; --run > death;)
		if (run->flags & SFIT_PAST_COMPLETED && run->submit > death->end &&
		    sfit_run_had(run, resource) &&
		    sfit_run_had(run, resource) <= sfit_run_had(death, resource))
			return true;
	return false;
}

// The owner may have found another cure than a larger amount.
static bool may_be_cured(const struct sfit_comparison *comparison,
			 const struct sfit_past_run *death, const struct sfit_resource *resource)
{
	return comparison->range.low > death->nodes ||
	       (resource->is_time &&
		(comparison->fewest_cpus > death->cpus || comparison->setup != death->setup));
}

// The latest run that died of as much as is asked for now, or NULL.
static const struct sfit_past_run *find_death(const struct sfit_comparison *comparison,
					      const struct sfit_resource *resource)
{
	for (size_t i = comparison->count; resource->field != SFIT_NO_FIELD && i--;) {
		const struct sfit_past_run *run = &comparison->runs[i];

		if (sfit_run_lacked(run, resource) &&
		    resource->amount <= sfit_run_had(run, resource) &&
		    !may_be_cured(comparison, run, resource) &&
		    !was_mended(comparison, run, resource))
			return run;
	}
	return NULL;
}

static void say_death(const struct sfit_past_run *death, const struct sfit_resource *resource,
		      struct sfit_text *line)
{
	int64_t had = sfit_run_had(death, resource);

	sfit_text_printf(line, "job %u", death->job_id);
	if (death->task != SFIT_NO_TASK)
		sfit_text_printf(line, "_%u", death->task);
	sfit_text_printf(line, ", like this one, ran out of %s at %s; this asks for %s%s",
			 resource->is_time ? "time" : "memory",
			 sfit_field_format(resource->field, had).text,
			 sfit_field_format(resource->field, resource->amount).text,
			 resource->amount == had ? " again" : "");
}

bool sfit_hint_of_death(const struct sfit_comparison *comparison, _Atomic uint32_t *told,
			struct sfit_text *line)
{
	const struct sfit_resource *resource = &comparison->mem;
	const struct sfit_past_run *death = find_death(comparison, resource);

	if (!death)
		death = find_death(comparison, resource = &comparison->time);
	if (death && sfit_take_turn(told, comparison->submission->now, PAUSE_SECONDS))
		say_death(death, resource, line);
	return death;
}
