// SPDX-License-Identifier: GPL-2.0-or-later
// "your last 12 "align" jobs needed at most 3.4G; --mem=4G would do, not 64G"
#include "common/sizing/margin.h"
#include "common/sizing/phrase.h"
#include "common/sizing/comparison.h"

#include <string.h>

#define PAUSE_SECONDS 3600
#define LEAST_RUNS 3
#define LEAST_MIB_GAINED 256 // on each node
#define LEAST_MINUTES_GAINED 30

// What the runs show of one resource, in MiB for each of this job's nodes or in minutes.
struct evidence {
	const struct sfit_resource *resource;
	struct sfit_demand demand;
	size_t measured;
	size_t like_proofs;    // runs like this job that had enough
	bool has_several_jobs; // among those, and not just the tasks of one array
	int64_t value;	       // of the option, that would do; or 0
};

static double asked(const struct sfit_resource *resource)
{
	return (double)resource->value * resource->parts;
}

// False as soon as a run shows that the request is not far too large, as the latest usually does.
static bool weigh(const struct sfit_comparison *comparison, struct evidence *evidence)
{
	uint32_t proven_job = 0;

	evidence->demand = sfit_no_demand();
	for (size_t i = comparison->count; i--;) {
		const struct sfit_past_run *run = &comparison->runs[i];
		struct sfit_sign sign = sfit_sign_of(comparison, run, evidence->resource);

		if (2 * sign.used > asked(evidence->resource))
			return false;
		sfit_demand_add(&evidence->demand, sign);
		evidence->measured += sign.used > 0 || sign.shows == SFIT_SHOWS_ENOUGH;
		if (sign.shows != SFIT_SHOWS_ENOUGH || !sfit_is_like(comparison, run))
			continue;
		evidence->has_several_jobs |= evidence->like_proofs++ && run->job_id != proven_job;
		proven_job = run->job_id;
	}
	return true;
}

// An array's quickest tasks end first, so its own say little of its time.
static bool is_proven(const struct evidence *evidence)
{
	const struct sfit_demand *demand = &evidence->demand;

	return evidence->like_proofs >= LEAST_RUNS &&
	       (evidence->has_several_jobs || !evidence->resource->is_time) &&
	       !(demand->keep >= asked(evidence->resource)) &&
	       (isnan(demand->exhausted) || sfit_demand_explains(demand, demand->exhausted));
}

static bool gain_matters(const struct sfit_resource *resource, int64_t value)
{
	return value <= resource->value / 2 &&
	       (double)(resource->value - value) * resource->parts >=
		       (resource->is_time ? LEAST_MINUTES_GAINED : LEAST_MIB_GAINED);
}

static void find_enough(const struct sfit_comparison *comparison, struct evidence *evidence)
{
	const struct sfit_resource *resource = evidence->resource;
	const struct sfit_demand *demand = &evidence->demand;
	const double parts = resource->parts;

	if (!sfit_may_be_cut(comparison, resource) || !weigh(comparison, evidence) ||
	    !is_proven(evidence))
		return;
	uint64_t value = resource->is_time
				 ? sfit_minutes_to_ask(demand->proven, demand->least * 60,
						       demand->used * 60, SFIT_USUAL_MARGIN)
				 : sfit_mib_to_ask(demand->proven, demand->least / parts,
						   demand->used / parts, parts, SFIT_USUAL_MARGIN);
	int64_t enough = (int64_t)ceil(fmax((double)value, demand->keep / parts));

	evidence->value = gain_matters(resource, enough) ? enough : 0;
}

// The policy may have a minimum, so this doubles the value until it is taken as it is, or gives 0.
// `request` keeps a value that is taken.
static int64_t allowed(const struct sfit_accepted_job *submission, struct sfit_request *request,
		       const struct sfit_resource *resource, int64_t value)
{
	for (int64_t effort = SFIT_TRIAL_EFFORT;
	     value && gain_matters(resource, value) && (effort -= submission->verdict->effort) > 0;
	     value *= 2) {
		struct sfit_request trial = *request;
		struct sfit_verdict verdict;
		bool is_taken = sfit_policy_takes(submission->policy, &trial, resource->field,
						  value, &verdict);

		sfit_verdict_free(&verdict);
		if (is_taken) {
			*request = trial;
			return value;
		}
	}
	return 0;
}

static void say_where_to_look(const char *name, struct sfit_text *line)
{
	static const char plain[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:/+";

	if (name[strspn(name, plain)])
		sfit_text_add(line, " (sfit --kinds)");
	else
		sfit_text_printf(line, " (sfit --kind %s)", name);
}

static void say_excess(const char *kind_name, const struct evidence *mem,
		       const struct evidence *time, struct sfit_text *line)
{
	const char *joint = mem->value && time->value ? " and " : "";

	sfit_text_printf(line, "your last %zu \"", (mem->value ? mem : time)->measured);
	sfit_add_users_text(line, kind_name);
	sfit_text_printf(line, "\" jobs needed at most %s%s%s; ",
			 mem->value ? sfit_say_mib(mem->demand.used).text : "", joint,
			 time->value ? sfit_say_seconds(time->demand.used * 60).text : "");
	if (mem->value)
		sfit_text_printf(line, "%s=%s ", sfit_fields[mem->resource->field].option,
				 sfit_format_size(mem->value).text);
	if (time->value)
		sfit_text_printf(line, "--time=%s ", sfit_format_time(time->value).text);
	sfit_text_printf(line, "would do, not %s%s%s",
			 mem->value ? sfit_format_size(mem->resource->value).text : "", joint,
			 time->value ? sfit_format_time(time->resource->value).text : "");
	say_where_to_look(kind_name, line);
}

void sfit_hint_of_excess(const struct sfit_comparison *comparison, _Atomic uint32_t *told,
			 struct sfit_text *line)
{
	const struct sfit_accepted_job *submission = comparison->submission;
	struct evidence mem = {.resource = &comparison->mem},
			time = {.resource = &comparison->time};

	if (comparison->count < LEAST_RUNS ||
	    !sfit_has_paused(*told, submission->now, PAUSE_SECONDS))
		return;
	find_enough(comparison, &mem);
	find_enough(comparison, &time);
	if (!(mem.value || time.value) || !sfit_take_turn(told, submission->now, PAUSE_SECONDS))
		return;
	struct sfit_request request = *submission->request;

	mem.value = allowed(submission, &request, mem.resource, mem.value);
	time.value = allowed(submission, &request, time.resource, time.value);
	if (mem.value || time.value)
		say_excess(submission->kind_name, &mem, &time, line);
}
