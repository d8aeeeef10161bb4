// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/comparison.h"

#include "common/policy/cluster/cluster.h"

#include <math.h>

static const char *partition_of(const struct sfit_accepted_job *submission)
{
	const char *name = submission->verdict->partition;

	if (!name)
		name = sfit_job_word(&submission->verdict->job, SFIT_PARTITION);
	if (!name)
		name = submission->request->default_partition;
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

void sfit_comparison_complete(struct sfit_comparison *comparison)
{
	const struct sfit_accepted_job *submission = comparison->submission;
	const struct sfit_job *job = &submission->verdict->job;
	const char *partition = partition_of(submission);
	struct sfit_node_kind kind =
		node_kind_of(sfit_cluster_partition(submission->request->cluster, partition));
	int64_t minutes = sfit_job_amount(job, SFIT_TIME, kind.slurm->default_time);
	int64_t nodes = comparison->count ? comparison->runs[comparison->count - 1].nodes : 1;
	struct sfit_layout least, most;

	comparison->partition = partition;
	comparison->range = sfit_node_counts(job);
	comparison->nodes = sfit_larger(sfit_smaller(nodes, comparison->range.high),
					sfit_larger(comparison->range.low, 1));
	sfit_lay_out_least(job, comparison->nodes, &kind, &least);
	sfit_lay_out_most(job, comparison->nodes, &kind, &most);
	comparison->setup = sfit_setup_of(partition, least.job.gpus);
	comparison->fewest_cpus = least.job.cpus;
	comparison->most_cpus = most.job.cpus;
	comparison->has_cpus_for_memory = most.growth & SFIT_GROWS_BY_MEMORY;
	comparison->mem = memory_of(job, &kind, &least, &most);
	comparison->time = (struct sfit_resource){
		true, minutes > 0 && minutes != SFIT_UNLIMITED ? SFIT_TIME : SFIT_NO_FIELD, minutes,
		1, minutes};
}

bool sfit_is_like(const struct sfit_comparison *comparison, const struct sfit_past_run *run)
{
	if (run->setup != comparison->setup || run->cpus < comparison->fewest_cpus)
		return false;
	return run->flags & SFIT_PAST_WHOLE_NODES ? run->nodes == comparison->nodes
						  : run->cpus <= comparison->most_cpus;
}

struct sfit_sign sfit_sign_of(const struct sfit_comparison *comparison,
			      const struct sfit_past_run *run, const struct sfit_resource *resource)
{
	const unsigned proves = resource->is_time ? SFIT_PAST_PROVES_TIME : SFIT_PAST_PROVES_MEM;
	const unsigned keeps = resource->is_time ? SFIT_PAST_KEEPS_TIME : SFIT_PAST_KEEPS_MEM;
	// What a run had on more nodes must now fit on fewer.
	double scale = !resource->is_time && run->nodes > comparison->nodes
			       ? run->nodes / (double)comparison->nodes
			       : 1;
	double used = resource->is_time ? run->seconds / 60.0 : run->need * scale;
	uint32_t had = sfit_run_had(run, resource);

	return (struct sfit_sign){.shows = sfit_run_lacked(run, resource) ? SFIT_SHOWS_TOO_LITTLE
					   : run->flags & keeps		  ? SFIT_SHOWS_DOUBT
					   : run->flags & proves	  ? SFIT_SHOWS_ENOUGH
									  : SFIT_SHOWS_A_FLOOR,
				  .asked = had ? had * scale : INFINITY,
				  .used = used,
				  .required = used};
}

bool sfit_may_be_cut(const struct sfit_comparison *comparison, const struct sfit_resource *resource)
{
	if (resource->field == SFIT_NO_FIELD || comparison->has_cpus_for_memory)
		return false;
	return resource->is_time ||
	       (!(comparison->runs[comparison->count - 1].flags & SFIT_PAST_WHOLE_NODES) &&
		!sfit_job_amount(&comparison->submission->verdict->job, SFIT_EXCLUSIVE, 0) &&
		(resource->field != SFIT_MEM || comparison->range.low >= comparison->nodes));
}

bool sfit_policy_takes(const struct sfit_policy *policy, struct sfit_request *request,
		       enum sfit_field field, int64_t value, struct sfit_verdict *verdict)
{
	request->job.has &= ~sfit_rival_spellings(field);
	sfit_job_set(&request->job, field, value);
	sfit_decide(policy, request, verdict);
	return verdict->accepted && !verdict->would_refuse && !(verdict->decided & SFIT_BIT(field));
}
