// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/history/hint.h"

#include "common/advice/demand.h"
#include "common/advice/margin.h"
#include "common/advice/phrase.h"
#include "common/policy/cluster.h"

#include <string.h>

#define SECONDS_BETWEEN_EXCESSES 3600
#define SECONDS_BETWEEN_DEATHS 60
#define LEAST_RUNS 3
#define LEAST_MIB_GAINED 256 // on each node
#define LEAST_MINUTES_GAINED 30
#define TRIAL_EFFORT 500000 // for all decisions on one resource's advice

// Memory or time, as the new job asks for it.
struct resource {
	enum sfit_field field; // SFIT_NO_FIELD if the amount is unknown
	int64_t value;	       // of that option
	int64_t amount;	       // as a past run has it
	bool is_time;
};

struct comparison {
	const struct sfit_submission *submission;
	const struct sfit_past_run *runs;
	size_t count;
	int64_t cpus, fewest_nodes;
	struct resource mem, time;
};

// What the runs show of one resource, in MiB for each node or in minutes.
struct evidence {
	struct sfit_demand demand;
	uint32_t fewest_cpus, most_cpus, fewest_nodes; // among those that had enough
};

enum sfit_sizing sfit_sizing_of(const struct sfit_verdict *verdict)
{
	static const char option[] = "sfit_sfit_sizing=";
	const char *list = sfit_job_word(&verdict->job, SFIT_SPANK);
	const char *value = list ? strstr(list, option) : NULL;

	for (enum sfit_sizing sizing = 0; value && sizing < SFIT_SIZING_COUNT; sizing++)
		if (!strncasecmp(value + strlen(option), sfit_sizing_names[sizing],
				 strlen(sfit_sizing_names[sizing])))
			return sizing;
	return verdict->sizing;
}

// The job with the defaults that Slurm is about to give it.
static void read_request(struct comparison *comparison)
{
	const struct sfit_verdict *verdict = comparison->submission->verdict;
	const struct sfit_live_partition *live = sfit_cluster_partition(
		comparison->submission->request->cluster, verdict->partition);
	struct sfit_job job = verdict->job;
	struct sfit_node_counts range = sfit_node_counts(&job);
	int64_t nodes = sfit_larger(comparison->runs[comparison->count - 1].nodes, range.low);
	int64_t amount,
		minutes = sfit_job_amount(&job, SFIT_TIME, live ? live->slurm.default_time : 0);
	enum sfit_field field =
		live ? sfit_default_memory(&live->slurm, &job, &amount) : SFIT_NO_FIELD;
	struct sfit_layout layout;

	if (field != SFIT_NO_FIELD)
		sfit_job_set(&job, field, amount);
	nodes = sfit_larger(sfit_smaller(nodes, range.high), 1);
	sfit_lay_out(&job, nodes, &layout);
	comparison->cpus = layout.asked_cpus;
	comparison->fewest_nodes = range.low;
	comparison->mem.field = comparison->time.field = SFIT_NO_FIELD;

	uint64_t spelling = job.has & SFIT_MEMORY_FAMILY;

	if (spelling && layout.job.mem > 0 && layout.job.mem != SFIT_UNLIMITED) {
		field = sfit_next_field(&spelling);
		comparison->mem = (struct resource){field, job.value[field].amount,
						    sfit_divide_up(layout.job.mem, nodes), false};
	}
	if (minutes > 0 && minutes != SFIT_UNLIMITED)
		comparison->time = (struct resource){SFIT_TIME, minutes, minutes, true};
}

static uint32_t had(const struct sfit_past_run *run, const struct resource *resource)
{
	return resource->is_time ? run->minutes : run->mem;
}

static bool lacked(const struct sfit_past_run *run, const struct resource *resource)
{
	return run->flags & (resource->is_time ? SFIT_PAST_LACKED_TIME : SFIT_PAST_LACKED_MEM);
}

// Whether a job that was submitted afterwards got by on as little. Siblings in an array or a batch
// prove nothing about the one that died.
static bool was_mended(const struct comparison *comparison, const struct sfit_past_run *death,
		       const struct resource *resource)
{
	for (const struct sfit_past_run *run = comparison->runs + comparison->count; --run > death;)
		if (run->flags & SFIT_PAST_COMPLETED && run->submit > death->end &&
		    had(run, resource) && had(run, resource) <= had(death, resource))
			return true;
	return false;
}

// The latest run that died of as much as is asked for now, or NULL.
static const struct sfit_past_run *find_death(const struct comparison *comparison,
					      const struct resource *resource)
{
	for (size_t i = comparison->count; resource->field != SFIT_NO_FIELD && i--;) {
		const struct sfit_past_run *run = &comparison->runs[i];

		// More CPUs may be the owner's cure for a time-out, and more nodes for memory.
		if (lacked(run, resource) && resource->amount <= had(run, resource) &&
		    (resource->is_time ? comparison->cpus <= run->cpus
				       : comparison->fewest_nodes <= run->nodes) &&
		    !was_mended(comparison, run, resource))
			return run;
	}
	return NULL;
}

static struct sfit_label label_of(const struct resource *resource, int64_t amount)
{
	return resource->is_time ? sfit_format_time(amount) : sfit_format_size(amount);
}

static void say_death(const struct sfit_past_run *death, const struct resource *resource,
		      struct sfit_text *line)
{
	sfit_text_printf(line, "job %u", death->job_id);
	if (death->task != SFIT_NO_TASK)
		sfit_text_printf(line, "_%u", death->task);
	sfit_text_printf(line, ", like this one, ran out of %s at %s; this asks for %s%s",
			 resource->is_time ? "time" : "memory",
			 label_of(resource, had(death, resource)).text,
			 label_of(resource, resource->amount).text,
			 resource->amount == had(death, resource) ? " again" : "");
}

static struct sfit_sign sign_of(const struct sfit_past_run *run, const struct resource *resource)
{
	const unsigned proves = resource->is_time ? SFIT_PAST_PROVES_TIME : SFIT_PAST_PROVES_MEM;
	const unsigned keeps = resource->is_time ? SFIT_PAST_KEEPS_TIME : SFIT_PAST_KEEPS_MEM;
	double used = resource->is_time ? run->seconds / 60.0 : run->need;

	return (struct sfit_sign){.shows = lacked(run, resource) ? SFIT_SHOWS_TOO_LITTLE
					   : run->flags & keeps	 ? SFIT_SHOWS_DOUBT
					   : run->flags & proves ? SFIT_SHOWS_ENOUGH
								 : SFIT_SHOWS_A_FLOOR,
				  .asked = had(run, resource) ? (double)had(run, resource)
							      : INFINITY,
				  .used = used,
				  .required = used};
}

static struct evidence weigh(const struct comparison *comparison, const struct resource *resource)
{
	struct evidence evidence = {sfit_no_demand(), UINT32_MAX, 0, UINT32_MAX};

	for (size_t i = comparison->count; i--;) {
		const struct sfit_past_run *run = &comparison->runs[i];
		struct sfit_sign sign = sign_of(run, resource);

		// Most requests are not far too large, which the latest run is likely to show.
		if (2 * sign.used > (double)resource->amount)
			return (struct evidence){.demand = sfit_no_demand()};
		sfit_demand_add(&evidence.demand, sign);
		if (sign.shows != SFIT_SHOWS_ENOUGH)
			continue;
		evidence.fewest_cpus = (uint32_t)sfit_smaller(evidence.fewest_cpus, run->cpus);
		evidence.most_cpus = (uint32_t)sfit_larger(evidence.most_cpus, run->cpus);
		evidence.fewest_nodes = (uint32_t)sfit_smaller(evidence.fewest_nodes, run->nodes);
	}
	return evidence;
}

// The runs say nothing about a job that spreads its work otherwise.
static bool applies(const struct comparison *comparison, const struct resource *resource,
		    const struct evidence *evidence)
{
	if (resource->field == SFIT_NO_FIELD || evidence->demand.proven < LEAST_RUNS)
		return false;
	if (resource->is_time)
		return comparison->cpus >= evidence->fewest_cpus;
	return comparison->cpus <= evidence->most_cpus &&
	       (resource->field != SFIT_MEM ||
		comparison->fewest_nodes >= evidence->fewest_nodes) &&
	       !(comparison->runs[comparison->count - 1].flags & SFIT_PAST_WHOLE_NODES) &&
	       !sfit_job_amount(&comparison->submission->verdict->job, SFIT_EXCLUSIVE, 0);
}

static double parts_of(const struct resource *resource)
{
	return (double)resource->amount / (double)resource->value;
}

static bool gain_matters(const struct resource *resource, int64_t value)
{
	return value <= resource->value / 2 &&
	       (double)(resource->value - value) * parts_of(resource) >=
		       (resource->is_time ? LEAST_MINUTES_GAINED : LEAST_MIB_GAINED);
}

// The value of the resource's option that would do, or 0 if it is not worth a word.
static int64_t enough(const struct comparison *comparison, const struct resource *resource,
		      const struct evidence *evidence)
{
	const struct sfit_demand *demand = &evidence->demand;
	double floor =
		fmax(fmax(demand->keep, 0),
		     demand->exhausted * (sfit_demand_explains(demand, demand->exhausted) ? 1 : 2));

	if (!applies(comparison, resource, evidence) || floor >= (double)resource->amount)
		return 0;
	double parts = parts_of(resource);
	uint64_t value = resource->is_time
				 ? sfit_minutes_to_ask(demand->proven, demand->least * 60,
						       demand->used * 60, SFIT_USUAL_MARGIN)
				 : sfit_mib_to_ask(demand->proven, demand->least / parts,
						   demand->used / parts, parts, SFIT_USUAL_MARGIN);
	int64_t larger = sfit_larger((int64_t)value, (int64_t)ceil(floor / parts));

	return gain_matters(resource, larger) ? larger : 0;
}

// The policy may have a minimum, so this doubles the value until it is taken as it is, or gives 0.
// `request` keeps a value that is taken.
static int64_t allowed(const struct sfit_submission *submission, struct sfit_request *request,
		       const struct resource *resource, int64_t value)
{
	for (int64_t effort = TRIAL_EFFORT;
	     value && gain_matters(resource, value) && (effort -= submission->verdict->effort) > 0;
	     value *= 2) {
		struct sfit_request trial = *request;
		struct sfit_verdict verdict;

		trial.job.has &= ~sfit_rival_spellings(resource->field);
		sfit_job_set(&trial.job, resource->field, value);
		sfit_decide(submission->policy, &trial, &verdict);

		bool is_taken = verdict.accepted && !verdict.would_refuse &&
				!(verdict.decided & SFIT_BIT(resource->field));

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

// A value is 0 for a resource that goes unmentioned.
static void say_excess(const struct comparison *comparison, const struct evidence *of_mem,
		       int64_t mem, const struct evidence *of_time, int64_t minutes,
		       struct sfit_text *line)
{
	const char *and = mem && minutes ? " and " : "";

	sfit_text_printf(line, "your last %zu \"", (mem ? of_mem : of_time)->demand.proven);
	sfit_add_users_text(line, comparison->submission->kind_name);
	sfit_text_printf(line, "\" jobs needed at most %s%s%s; ",
			 mem ? sfit_say_mib(of_mem->demand.used).text : "", and,
			 minutes ? sfit_say_seconds(of_time->demand.used * 60).text : "");
	if (mem)
		sfit_text_printf(line, "%s=%s ", sfit_fields[comparison->mem.field].option,
				 sfit_format_size(mem).text);
	if (minutes)
		sfit_text_printf(line, "--time=%s ", sfit_format_time(minutes).text);
	sfit_text_printf(line, "would do, not %s%s%s",
			 mem ? sfit_format_size(comparison->mem.value).text : "", and,
			 minutes ? sfit_format_time(comparison->time.value).text : "");
	say_where_to_look(comparison->submission->kind_name, line);
}

// A clock that was set back silences nobody.
static bool is_due(uint32_t last, time_t now, uint32_t pause)
{
	return (uint32_t)now - last >= pause;
}

static bool take_turn(_Atomic uint32_t *told, time_t now, uint32_t pause)
{
	uint32_t last = *told;

	return is_due(last, now, pause) &&
	       atomic_compare_exchange_strong(told, &last, (uint32_t)now);
}

static void hint_of_excess(const struct comparison *comparison, struct sfit_past_kind *kind,
			   struct sfit_text *line)
{
	const struct sfit_submission *submission = comparison->submission;
	struct evidence of_mem = weigh(comparison, &comparison->mem);
	struct evidence of_time = weigh(comparison, &comparison->time);
	int64_t mem = enough(comparison, &comparison->mem, &of_mem);
	int64_t minutes = enough(comparison, &comparison->time, &of_time);

	if (!(mem || minutes) ||
	    !take_turn(&kind->told_of_excess, submission->now, SECONDS_BETWEEN_EXCESSES))
		return;
	struct sfit_request request = *submission->request;

	mem = allowed(submission, &request, &comparison->mem, mem);
	minutes = allowed(submission, &request, &comparison->time, minutes);
	if (mem || minutes)
		say_excess(comparison, &of_mem, mem, &of_time, minutes, line);
}

void sfit_hint(const struct sfit_submission *submission, struct sfit_past_kind *kind,
	       struct sfit_text *line)
{
	struct comparison comparison = {.submission = submission, .time.is_time = true};

	comparison.runs = sfit_recent_runs(kind, submission->now, &comparison.count);
	if (!comparison.count)
		return;
	read_request(&comparison);

	const struct resource *resource = &comparison.mem;
	const struct sfit_past_run *death = find_death(&comparison, resource);

	if (!death)
		death = find_death(&comparison, resource = &comparison.time);
	if (death && take_turn(&kind->told_of_death, submission->now, SECONDS_BETWEEN_DEATHS))
		say_death(death, resource, line);
	else if (!death && is_due(kind->told_of_excess, submission->now, SECONDS_BETWEEN_EXCESSES))
		hint_of_excess(&comparison, kind, line);
}
