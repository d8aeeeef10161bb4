// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/quantity.h"

#define TASK_OPTIONS                                                                               \
	(SFIT_BIT(SFIT_NTASKS) | SFIT_BIT(SFIT_NTASKS_PER_NODE) | SFIT_BIT(SFIT_NTASKS_PER_GPU))

struct sfit_own_distribution sfit_distribution_of(const struct sfit_job *job)
{
	struct sfit_own_distribution distribution = {0};

	if (sfit_asked(job, SFIT_OWN_DISTRIBUTION))
		distribution = job->distribution;
	if (distribution.listed != sfit_asked(job, SFIT_NTASKS))
		distribution.most_on_a_host = 0;
	return distribution;
}

int64_t sfit_gpus_on_each_node(const struct sfit_job *job)
{
	return sfit_larger(sfit_asked(job, SFIT_GPUS_PER_NODE),
			   sfit_times(sfit_asked(job, SFIT_GPUS_PER_SOCKET),
				      sfit_job_amount(job, SFIT_SOCKETS_PER_NODE, 1)));
}

bool sfit_wants_gpus(const struct sfit_job *job)
{
	return sfit_asked(job, SFIT_GPUS) || sfit_gpus_on_each_node(job) ||
	       sfit_asked(job, SFIT_GPUS_PER_TASK) || sfit_asked(job, SFIT_NTASKS_PER_GPU);
}

bool sfit_wants_all_memory(const struct sfit_job *job)
{
	for (uint64_t spellings = job->has & SFIT_MEMORY_FAMILY; spellings;)
		if (job->value[sfit_next_field(&spellings)].amount == 0)
			return true;
	return false;
}

bool sfit_takes_fewest_nodes(const struct sfit_job *job)
{
	return !sfit_job_has(job, SFIT_MAX_NODES) || sfit_asked(job, SFIT_USE_MIN_NODES);
}

// The most nodes that the job can use: each needs a task, and one of --gpus. 0 without a total.
static int64_t widest_spread(const struct sfit_job *job)
{
	int64_t tasks = sfit_asked(job, SFIT_NTASKS), gpus = sfit_asked(job, SFIT_GPUS);
	int64_t least_gpus =
		sfit_larger(sfit_gpus_on_each_node(job), sfit_asked(job, SFIT_GPUS_PER_TASK));
	int64_t spread = sfit_divide_up(gpus, sfit_larger(least_gpus, 1));

	if (tasks && (!spread || tasks < spread))
		spread = tasks;
	return sfit_larger(spread, sfit_asked(job, SFIT_CPUS));
}

static int64_t narrowest_spread(const struct sfit_job *job)
{
	int64_t nodes = 1;

	if (sfit_asked(job, SFIT_NTASKS_PER_NODE))
		nodes = sfit_divide_up(sfit_asked(job, SFIT_NTASKS),
				       sfit_asked(job, SFIT_NTASKS_PER_NODE));
	if (sfit_asked(job, SFIT_GPUS_PER_NODE))
		nodes = sfit_larger(nodes, sfit_divide_up(sfit_asked(job, SFIT_GPUS),
							  sfit_asked(job, SFIT_GPUS_PER_NODE)));
	return nodes;
}

struct sfit_node_counts sfit_node_counts(const struct sfit_job *job)
{
	int64_t typed_low = sfit_job_amount(job, SFIT_NODES, 1);
	int64_t typed_high = sfit_job_amount(job, SFIT_MAX_NODES, SFIT_UNLIMITED);
	int64_t widest = widest_spread(job);
	struct sfit_node_counts range;

	range.low = sfit_larger(typed_low, sfit_smaller(narrowest_spread(job), typed_high));
	if (sfit_asked(job, SFIT_UNCOUNTED_NODES) && (!widest || typed_high == SFIT_UNLIMITED))
		widest = INT32_MAX;
	if (!widest)
		widest = sfit_job_amount(job, SFIT_MAX_NODES, range.low);
	range.high = sfit_larger(range.low, sfit_smaller(widest, typed_high));
	return range;
}

static void lay_out_tasks_and_gpus(const struct sfit_job *job, struct sfit_layout *layout)
{
	int64_t nodes = layout->nodes, per_task = sfit_asked(job, SFIT_GPUS_PER_TASK);
	int64_t per_gpu = sfit_asked(job, SFIT_NTASKS_PER_GPU);
	int64_t gpus = sfit_larger(sfit_asked(job, SFIT_GPUS),
				   sfit_times(sfit_gpus_on_each_node(job), nodes));
	int64_t room = sfit_times(sfit_asked(job, SFIT_NTASKS_PER_NODE), nodes);
	int64_t tasks = sfit_asked(job, SFIT_NTASKS);

	if (!tasks)
		tasks = room;
	if (!tasks && per_task)
		tasks = gpus / per_task;
	tasks = sfit_larger(sfit_larger(tasks, nodes), sfit_times(per_gpu, gpus));
	// Each node gets the GPUs for --ntasks-per-node, even if --ntasks leaves it fewer tasks.
	gpus = sfit_larger(gpus, sfit_times(per_task, sfit_larger(tasks, room)));
	if (per_gpu)
		gpus = sfit_larger(gpus, sfit_divide_up(tasks, per_gpu));

	layout->job.tasks = tasks;
	layout->job.gpus = gpus;
	layout->node.tasks =
		sfit_larger(sfit_asked(job, SFIT_NTASKS_PER_NODE), sfit_divide_up(tasks, nodes));
	layout->node.gpus =
		sfit_larger(sfit_divide_up(gpus, nodes), sfit_times(per_task, layout->node.tasks));
}

static int64_t cpus_for(const struct sfit_job *job, const struct sfit_resources *part,
			int64_t nodes)
{
	int64_t tasks = sfit_asked(job, SFIT_OVERCOMMIT) ? nodes : part->tasks;
	int64_t cpus = sfit_times(tasks, sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1));

	cpus = sfit_larger(cpus, sfit_times(part->gpus, sfit_asked(job, SFIT_CPUS_PER_GPU)));
	return sfit_larger(cpus, sfit_times(nodes, sfit_asked(job, SFIT_CPUS_PER_NODE)));
}

static int64_t mem_for(const struct sfit_job *job, const struct sfit_resources *part, int64_t nodes)
{
	int64_t mem = sfit_times(nodes, sfit_asked(job, SFIT_MEM));

	mem = sfit_larger(mem, sfit_times(part->cpus, sfit_asked(job, SFIT_MEM_PER_CPU)));
	return sfit_larger(mem, sfit_times(part->gpus, sfit_asked(job, SFIT_MEM_PER_GPU)));
}

void sfit_lay_out(const struct sfit_job *job, int64_t nodes, struct sfit_layout *layout)
{
	const struct sfit_resources on_each = {.tasks = sfit_asked(job, SFIT_NTASKS_PER_NODE)};
	int64_t least_cpus = sfit_asked(job, SFIT_CPUS);

	layout->nodes = nodes;
	lay_out_tasks_and_gpus(job, layout);
	layout->job.cpus = sfit_larger(cpus_for(job, &layout->job, nodes), least_cpus);
	layout->node.cpus =
		sfit_larger(cpus_for(job, &layout->node, 1), sfit_divide_up(least_cpus, nodes));
	layout->asked_cpus = layout->job.cpus;
	// Each node gets the CPUs for --ntasks-per-node, even if --ntasks leaves it fewer tasks.
	if (on_each.tasks)
		layout->job.cpus = sfit_larger(layout->job.cpus,
					       sfit_times(nodes, cpus_for(job, &on_each, 1)));
	if (sfit_wants_all_memory(job)) {
		layout->node.mem = layout->job.mem = SFIT_UNLIMITED;
	} else {
		layout->node.mem = mem_for(job, &layout->node, 1);
		layout->job.mem = mem_for(job, &layout->job, nodes);
	}
	layout->cpus_with_memory = layout->node.cpus;
	layout->mem_per_cpu =
		(struct sfit_ratio){layout->job.mem, layout->job.mem ? layout->job.cpus : 0};
	layout->default_time = 0;
	layout->growth = 0;
}

static struct sfit_ratio hours(const struct sfit_job *job, const struct sfit_layout *layout,
			       int64_t count)
{
	int64_t minutes = sfit_job_amount(job, SFIT_TIME, layout->default_time);

	return (struct sfit_ratio){sfit_times(count, minutes), minutes || !count ? 60 : 0};
}

// Without a throttle, all of an array may run at once.
static struct sfit_ratio array_throttle(const struct sfit_job *job)
{
	int64_t most = sfit_smaller(sfit_job_amount(job, SFIT_ARRAY_THROTTLE, SFIT_UNLIMITED),
				    sfit_job_amount(job, SFIT_ARRAY_SIZE, SFIT_UNLIMITED));

	return (struct sfit_ratio){most, most != SFIT_UNLIMITED};
}

static struct sfit_ratio cpus_per_task(const struct sfit_job *job, const struct sfit_layout *layout)
{
	if (sfit_asked(job, SFIT_OVERCOMMIT))
		return (struct sfit_ratio){sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1), 1};
	return (struct sfit_ratio){layout->asked_cpus, layout->job.tasks};
}

struct sfit_ratio sfit_quantity(const struct sfit_job *job, const struct sfit_layout *layout,
				enum sfit_field field)
{
	switch (field) {
	case SFIT_NODES:
		return (struct sfit_ratio){layout->nodes, 1};
	case SFIT_NTASKS:
		return (struct sfit_ratio){layout->job.tasks, 1};
	case SFIT_NTASKS_PER_NODE:
		return (struct sfit_ratio){layout->node.tasks, 1};
	case SFIT_CPUS:
		return (struct sfit_ratio){layout->job.cpus, 1};
	case SFIT_CPUS_PER_NODE:
		return (struct sfit_ratio){layout->node.cpus, 1};
	case SFIT_CPUS_PER_TASK:
		return cpus_per_task(job, layout);
	case SFIT_CPUS_PER_GPU:
		return (struct sfit_ratio){layout->job.cpus, layout->job.gpus};
	case SFIT_MEM:
		return (struct sfit_ratio){layout->node.mem, layout->node.mem != 0};
	case SFIT_MEM_PER_CPU:
		return layout->mem_per_cpu;
	case SFIT_MEM_PER_GPU:
		return (struct sfit_ratio){layout->job.mem, layout->job.mem ? layout->job.gpus : 0};
	case SFIT_GPUS:
		return (struct sfit_ratio){layout->job.gpus, 1};
	case SFIT_GPUS_PER_NODE:
		return (struct sfit_ratio){layout->node.gpus, 1};
	case SFIT_CPU_HOURS:
		return hours(job, layout, layout->job.cpus);
	case SFIT_GPU_HOURS:
		return hours(job, layout, layout->job.gpus);
	case SFIT_ARRAY_THROTTLE:
		return array_throttle(job);
	case SFIT_TMP:
	case SFIT_NICE:
		return (struct sfit_ratio){sfit_asked(job, field), 1};
	default:
		return (struct sfit_ratio){sfit_asked(job, field), sfit_job_has(job, field)};
	}
}

uint64_t sfit_inputs_of(enum sfit_field field)
{
	switch (field) {
	case SFIT_NTASKS:
	case SFIT_NTASKS_PER_NODE:
		return TASK_OPTIONS;
	case SFIT_CPUS:
	case SFIT_CPUS_PER_NODE:
	case SFIT_CPUS_PER_GPU:
		return SFIT_CPU_FAMILY | TASK_OPTIONS;
	case SFIT_CPUS_PER_TASK:
		return SFIT_CPU_FAMILY;
	case SFIT_CPU_HOURS:
	case SFIT_GPU_HOURS:
		return SFIT_BIT(SFIT_TIME);
	default:
		return SFIT_BIT(field) | sfit_rival_spellings(field);
	}
}

enum sfit_field sfit_next_input(uint64_t *inputs, enum sfit_field field)
{
	// Lower CPUs before tasks: a program copes better with fewer CPUs than with fewer tasks.
	uint64_t first = *inputs & SFIT_BIT(field);

	if (!first)
		first = *inputs & ~TASK_OPTIONS;
	if (!first)
		first = *inputs;
	enum sfit_field input = sfit_next_field(&first);

	*inputs &= ~SFIT_BIT(input);
	return input;
}

bool sfit_has_open_sockets(const struct sfit_job *job)
{
	struct sfit_layout layout;

	if (!sfit_asked(job, SFIT_GPUS_PER_SOCKET) || sfit_asked(job, SFIT_GPUS_PER_NODE))
		return false;
	sfit_lay_out(job, sfit_node_counts(job).low, &layout);
	return layout.node.cpus > sfit_job_amount(job, SFIT_SOCKETS_PER_NODE, 1);
}
