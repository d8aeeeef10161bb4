// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/comparison.h"

#include "common/policy/cluster/cluster.h"
#include "common/sizing/fit.h"

#include <string.h>

#define TRIAL_EFFORT 500000 // about nanoseconds, for all trial decisions on one option

static const char *partition_of(const struct sfit_accepted_job *accepted)
{
	const char *name = accepted->verdict->partition;

	if (!name)
		name = sfit_job_word(&accepted->verdict->job, SFIT_PARTITION);
	if (!name)
		name = accepted->request->default_partition;
	return name ? name : "";
}

static struct sfit_node_kind node_kind_of(const struct sfit_live_partition *live)
{
	static const struct sfit_slurm_settings none;
	struct sfit_node_kind kind = {.slurm = live ? &live->slurm : &none};

	for (size_t i = 0; live && i < live->hardware.count; i++)
		kind.threads = sfit_larger(kind.threads, live->hardware.shapes[i].threads);
	return kind;
}

static struct sfit_resource memory_of(const struct sfit_job *job, const struct sfit_node_kind *kind,
				      const struct sfit_layout *least,
				      const struct sfit_layout *most)
{
	uint64_t given = job->has & SFIT_MEMORY_FAMILY;
	int64_t value = 0;
	enum sfit_field field =
		given ? sfit_next_field(&given) : sfit_default_memory(kind->slurm, job, &value);

	if (field != SFIT_NO_FIELD)
		value = sfit_job_amount(job, field, value);
	if (value <= 0 || least->job.mem <= 0 || most->job.mem == SFIT_UNLIMITED)
		return (struct sfit_resource){.field = SFIT_NO_FIELD};
	return (struct sfit_resource){.field = field,
				      .value = value,
				      .parts = (double)least->job.mem / (double)least->nodes /
					       (double)value,
				      .amount = sfit_divide_up(most->job.mem, most->nodes)};
}

struct sfit_comparison sfit_compare_with_history(const struct sfit_accepted_job *accepted,
						 const struct sfit_past_kind *past)
{
	const struct sfit_job *job = &accepted->verdict->job;
	const char *partition = partition_of(accepted);
	struct sfit_node_kind kind =
		node_kind_of(sfit_cluster_partition(accepted->request->cluster, partition));
	int64_t minutes = sfit_job_amount(job, SFIT_TIME, kind.slurm->default_time);
	struct sfit_comparison result = {
		.job = accepted, .partition = partition, .range = sfit_node_counts(job)};
	struct sfit_layout least, most;

	if (past)
		result.runs = sfit_recent_runs(past, accepted->now, &result.count);
	result.nodes = result.count ? result.runs[result.count - 1].nodes : 1;
	result.nodes = sfit_larger(sfit_smaller(result.nodes, result.range.high),
				   sfit_larger(result.range.low, 1));
	sfit_lay_out_least(job, result.nodes, &kind, &least);
	sfit_lay_out_most(job, result.nodes, &kind, &most);
	result.setup = sfit_setup_of(partition, least.job.gpus);
	result.fewest_cpus = least.job.cpus;
	result.most_cpus = most.job.cpus;
	result.has_cpus_for_memory = most.growth & SFIT_GROWS_BY_MEMORY;
	result.mem = memory_of(job, &kind, &least, &most);
	result.time = (struct sfit_resource){
		true, minutes > 0 && minutes != SFIT_UNLIMITED ? SFIT_TIME : SFIT_NO_FIELD, minutes,
		1, minutes};
	return result;
}

static bool shows_need(const struct sfit_past_run *run)
{
	// A run that timed out was measured for as long as the job may run.
	return run->flags & SFIT_PAST_LACKED_TIME ? run->need : run->flags & SFIT_PAST_PROVES_MEM;
}

// The CPUs of the runs that a reservation goes by: the job's, or else the most that a run had.
static int64_t cpus_to_go_by(const struct sfit_comparison *comparison)
{
	int64_t most = 0;

	for (size_t i = comparison->count; i-- && most < comparison->fewest_cpus;) {
		const struct sfit_past_run *run = &comparison->runs[i];

		if (run->setup == comparison->setup && shows_need(run))
			most = sfit_larger(most, run->cpus);
	}
	return most ? sfit_smaller(most, comparison->fewest_cpus) : comparison->fewest_cpus;
}

// Whether the run had the job's partition and GPUs, and those CPUs. A run with more CPUs seldom
// needs less memory, so a reservation counts that too.
static bool is_like(const struct sfit_comparison *comparison, const struct sfit_past_run *run,
		    int64_t cpus, bool is_reservation)
{
	if (run->setup != comparison->setup || run->cpus < cpus)
		return false;
	return is_reservation ||
	       (run->flags & SFIT_PAST_WHOLE_NODES ? run->nodes == comparison->nodes
						   : run->cpus <= comparison->most_cpus);
}

// In MiB of the job's memory option, or in seconds.
static struct sfit_use use_of(const struct sfit_comparison *comparison,
			      const struct sfit_past_run *run, const struct sfit_resource *resource,
			      double growth)
{
	const unsigned proves = resource->is_time ? SFIT_PAST_PROVES_TIME : SFIT_PAST_PROVES_MEM;
	const unsigned keeps = resource->is_time ? SFIT_PAST_KEEPS_TIME : SFIT_PAST_KEEPS_MEM;
	// Memory that a run had on more nodes must now fit on fewer.
	const double scale =
		resource->is_time ? 60 : growth * fmax(run->nodes / (double)comparison->nodes, 1);
	const double used = resource->is_time ? run->seconds : run->need * scale / resource->parts;
	const uint32_t had = sfit_run_had(run, resource);

	return (struct sfit_use){.finding = sfit_run_lacked(run, resource) ? SFIT_RAN_OUT
					    : run->flags & keeps	   ? SFIT_MAY_NEED_ALL
					    : run->flags & proves	   ? SFIT_HAD_ENOUGH
									   : SFIT_USED_AT_LEAST,
				 .asked = had ? had * scale / resource->parts : INFINITY,
				 .used = used,
				 .required = used};
}

// NULL if a lower value would give the job less of this resource, and of nothing else.
static const char *why_not_lower(const struct sfit_comparison *comparison,
				 const struct sfit_resource *resource)
{
	if (!comparison->count)
		return "the job's kind has no earlier run";
	if (resource->field == SFIT_NO_FIELD)
		return "the job's request is not known";
	if (comparison->has_cpus_for_memory)
		return "MaxMemPerCPU gives the job more CPUs for its memory";
	if (resource->is_time)
		return NULL;
	if (comparison->runs[comparison->count - 1].flags & SFIT_PAST_WHOLE_NODES ||
	    sfit_job_amount(&comparison->job->verdict->job, SFIT_EXCLUSIVE, 0))
		return "the job takes whole nodes";
	if (resource->field == SFIT_MEM && comparison->range.low < comparison->nodes)
		return "the job has --mem, and may get fewer nodes than the last run";
	return NULL;
}

// The least value of the job's option with which the steps of every run could have started.
static double least_for_steps(const struct sfit_comparison *comparison,
			      const struct sfit_resource *resource)
{
	double named = 0;

	for (size_t i = 0; i < comparison->count && !resource->is_time; i++) {
		const struct sfit_past_run *run = &comparison->runs[i];

		named = fmax(named, run->named / resource->parts);
		// A step may have named its memory by the CPU, in a job with fewer CPUs.
		if (resource->field == SFIT_MEM_PER_CPU && run->cpus)
			named = fmax(named, (double)run->named * run->nodes / run->cpus);
	}
	return named;
}

const char *sfit_estimate_lower(const struct sfit_comparison *comparison,
				const struct sfit_resource *resource,
				const struct sfit_thresholds *thresholds,
				struct sfit_lowered *lowered)
{
	static const char little_gain[] =
		"earlier runs may need nearly as much as the job asks for";
	const bool is_reservation = thresholds->least_request_weight > 0;
	const char *why_not = why_not_lower(comparison, resource);
	const double unit = resource->is_time ? 60 : 1;
	struct sfit_demand demand =
		sfit_demand_for(resource->is_time ? SFIT_OF_TIME : SFIT_OF_MEMORY,
				(double)resource->value * unit, resource->parts);
	const double highest = sfit_highest_worthwhile(&demand, thresholds);
	const int64_t cpus = is_reservation ? cpus_to_go_by(comparison) : comparison->fewest_cpus;
	// Memory seldom grows faster than the number of CPUs.
	const double growth =
		cpus < comparison->fewest_cpus ? (double)comparison->fewest_cpus / (double)cpus : 1;
	bool has_several_jobs = false;
	uint32_t like_job = 0;

	*lowered = (struct sfit_lowered){.field = resource->field, .asked = resource->value};
	if (why_not)
		return why_not;
	// Newest first: the newest run usually shows already that the request is not too large.
	for (size_t i = comparison->count; i--;) {
		const struct sfit_past_run *run = &comparison->runs[i];
		struct sfit_use use = use_of(comparison, run, resource, growth);

		if (use.used > highest)
			return little_gain;
		if (is_reservation && run->flags & SFIT_PAST_LACKED_TIME)
			use.finding = shows_need(run) ? SFIT_HAD_ENOUGH : SFIT_USED_AT_LEAST;
		// A hint lowers the limit itself, so it waits to see how far an evicted run gets.
		if (!is_reservation && !resource->is_time && run->flags & SFIT_PAST_EVICTED)
			use = (struct sfit_use){SFIT_RAN_OUT, use.used, use.used, use.used};
		sfit_demand_add(&demand, use);
		lowered->runs += use.used > 0 || use.finding == SFIT_HAD_ENOUGH;
		if (use.finding == SFIT_HAD_ENOUGH &&
		    is_like(comparison, run, cpus, is_reservation)) {
			has_several_jobs |= demand.like_runs++ && run->job_id != like_job;
			like_job = run->job_id;
		}
	}
	// An array's quickest tasks end first, so one array says little about the time of the
	// others.
	if (demand.like_runs < thresholds->least_runs || (resource->is_time && !has_several_jobs))
		return "too few runs with the job's partition, CPUs and GPUs have completed";

	struct sfit_estimate estimate = sfit_estimate(&demand, thresholds);

	// Under a lowered reservation, what steps name is scaled down too.
	if (!is_reservation)
		estimate.enough = fmax(estimate.enough, least_for_steps(comparison, resource));
	if (estimate.fit != SFIT_TOO_MUCH || ceil(estimate.enough / unit) > highest / unit)
		return little_gain;
	lowered->value = (int64_t)ceil(estimate.enough / unit);
	lowered->highest_worthwhile = (int64_t)(highest / unit);
	lowered->used = demand.used * resource->parts / growth;
	return NULL;
}

void sfit_estimate_higher(const struct sfit_comparison *comparison,
			  const struct sfit_resource *resource, struct sfit_lowered *higher)
{
	const double unit = resource->is_time ? 60 : 1;
	struct sfit_demand demand =
		sfit_demand_for(resource->is_time ? SFIT_OF_TIME : SFIT_OF_MEMORY,
				(double)resource->value * unit, resource->parts);

	if (resource->field == SFIT_NO_FIELD)
		return;
	for (size_t i = 0; i < comparison->count; i++)
		sfit_demand_add(&demand, use_of(comparison, &comparison->runs[i], resource, 1));

	const struct sfit_estimate estimate = sfit_estimate(&demand, &sfit_for_report);

	if (estimate.fit < SFIT_TIGHT || !isfinite(estimate.enough))
		return;
	*higher = (struct sfit_lowered){
		.field = resource->field,
		.asked = resource->value,
		.value = (int64_t)ceil(
			fmax(estimate.enough / unit, least_for_steps(comparison, resource))),
		.highest_worthwhile = resource->value - 1};
}

static bool are_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool have_equal_variables(const struct sfit_variable *a, const struct sfit_variable *b)
{
	for (; a && b; a = a->next, b = b->next)
		if (!are_equal(a->name, b->name) || !are_equal(a->value, b->value))
			return false;
	return a == b;
}

struct trial {
	const struct sfit_accepted_job *job;
	struct sfit_request *request;
	enum sfit_field field;
	bool keeps_verdict;
};

static bool policy_accepts(int64_t value, void *context)
{
	const struct trial *trial = context;
	const struct sfit_verdict *before = trial->job->verdict;
	struct sfit_request request = *trial->request;
	struct sfit_verdict after;

	request.job.has &= ~sfit_rival_spellings(trial->field);
	sfit_job_set(&request.job, trial->field, value);
	sfit_decide(trial->job->policy, &request, &after);

	bool ok =
		after.accepted && !after.would_refuse && !(after.decided & SFIT_BIT(trial->field));

	if (ok && trial->keeps_verdict)
		ok = !(sfit_job_difference(&before->job, &after.job) & ~SFIT_BIT(trial->field)) &&
		     are_equal(before->partition, after.partition) &&
		     have_equal_variables(before->env, after.env);
	sfit_verdict_free(&after);
	if (ok)
		*trial->request = request;
	return ok;
}

void sfit_fit_lower(const struct sfit_accepted_job *job, struct sfit_request *request,
		    bool keeps_verdict, struct sfit_lowered *lowered)
{
	lowered->value = sfit_nearest_passing(
		lowered->value, lowered->highest_worthwhile + 1,
		TRIAL_EFFORT / sfit_larger(job->verdict->effort, 1), policy_accepts,
		&(struct trial){job, request, lowered->field, keeps_verdict});
}
