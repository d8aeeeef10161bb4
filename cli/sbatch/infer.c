// SPDX-License-Identifier: GPL-2.0-or-later
// The counts that sbatch works out by itself. slurmctld cannot tell them from typed options.
#include "cli/sbatch/sbatch.h"

#include "common/policy/request/count.h"
#include "common/policy/request/tres.h"

#include <string.h>

// 0 is a count that the request lacks.
struct counts {
	uint64_t min_nodes, max_nodes, tasks, tasks_per_node, tasks_per_socket, tasks_per_gpu;
	uint64_t cpus_per_task, cpus_per_gpu, sockets;
	uint64_t gpus, gpus_per_node, gpus_per_socket, gpus_per_task;
};

static uint64_t given(uint64_t value, uint64_t unset)
{
	return value == unset ? 0 : value;
}

static uint64_t or_else(uint64_t value, uint64_t otherwise)
{
	return value ? value : otherwise;
}

// Capped, so that no product below overflows; the policy engine refuses such counts.
static uint64_t gpus_in(const char *tres)
{
	uint64_t count = sfit_tres_total(tres, SFIT_TRES_GPU);

	return count < INT32_MAX ? count : INT32_MAX;
}

static struct counts read_counts(const job_desc_msg_t *desc)
{
	return (struct counts){
		.min_nodes = given(desc->min_nodes, NO_VAL),
		.max_nodes = given(desc->max_nodes, NO_VAL),
		.tasks = given(desc->num_tasks, NO_VAL),
		.tasks_per_node = given(desc->ntasks_per_node, NO_VAL16),
		.tasks_per_socket = given(desc->ntasks_per_socket, NO_VAL16),
		.tasks_per_gpu = given(desc->ntasks_per_tres, NO_VAL16),
		.cpus_per_task = given(desc->cpus_per_task, NO_VAL16),
		.cpus_per_gpu = gpus_in(desc->cpus_per_tres),
		.sockets = given(desc->sockets_per_node, NO_VAL16),
		.gpus = gpus_in(desc->tres_per_job),
		.gpus_per_node = gpus_in(desc->tres_per_node),
		.gpus_per_socket = gpus_in(desc->tres_per_socket),
		.gpus_per_task = gpus_in(desc->tres_per_task),
	};
}

static bool write_counts(const struct counts *counts, job_desc_msg_t *desc, struct sfit_text *why)
{
	if (counts->tasks > INT32_MAX || counts->tasks_per_node >= NO_VAL16 ||
	    counts->tasks_per_socket >= NO_VAL16 || counts->cpus_per_task >= NO_VAL16)
		return sfit_fail(why, "the options make more tasks or CPUs than Slurm can count");
	desc->min_nodes = (uint32_t)or_else(counts->min_nodes, desc->min_nodes);
	desc->max_nodes = (uint32_t)or_else(counts->max_nodes, NO_VAL);
	desc->num_tasks = (uint32_t)or_else(counts->tasks, NO_VAL);
	desc->ntasks_per_node = (uint16_t)or_else(counts->tasks_per_node, NO_VAL16);
	desc->ntasks_per_socket = (uint16_t)or_else(counts->tasks_per_socket, NO_VAL16);
	desc->cpus_per_task = (uint16_t)or_else(counts->cpus_per_task, NO_VAL16);
	return true;
}

static bool infer_from_nodelist(const job_desc_msg_t *desc, struct counts *counts,
				struct sfit_text *why)
{
	const char *nodelist = desc->req_nodes;
	uint32_t hosts = 0, mentions = 0;

	if (!nodelist || strchr(nodelist, '{'))
		return true;
	if (!sfit_count_hosts(nodelist, &mentions) || !sfit_count_distinct_hosts(nodelist, &hosts))
		return sfit_fail(why, "--nodelist is not a list of nodes");
	if (desc->task_dist == SLURM_DIST_ARBITRARY) {
		counts->tasks = or_else(counts->tasks, mentions);
		if (!counts->min_nodes)
			counts->min_nodes = counts->max_nodes = hosts;
	}
	if (hosts > counts->min_nodes && !(SFIT_NODELIST_MAY_BE_POOL && counts->min_nodes))
		counts->min_nodes = hosts;
	if (counts->max_nodes && counts->min_nodes > counts->max_nodes)
		return sfit_fail(why, "--nodelist names more nodes than --nodes allows");
	return true;
}

static void infer_from_layout(const job_desc_msg_t *desc, struct counts *counts)
{
	bool fixed = !counts->max_nodes || counts->min_nodes == counts->max_nodes;
	uint64_t cores = given(desc->cores_per_socket, NO_VAL16);
	uint64_t threads = given(desc->threads_per_core, NO_VAL16);
	uint64_t per_node = counts->tasks_per_node;

	if (counts->tasks) {
		if (counts->max_nodes > counts->tasks)
			counts->max_nodes = counts->tasks;
		if (counts->min_nodes > counts->tasks)
			counts->min_nodes = counts->max_nodes = counts->tasks;
		if (SFIT_SBATCH_DERIVES_NODES && per_node && !counts->min_nodes)
			counts->min_nodes = (counts->tasks + per_node - 1) / per_node;
	} else if (fixed && per_node) {
		if (SFIT_SBATCH_DERIVES_TASKS)
			counts->tasks = or_else(counts->min_nodes, 1) * per_node;
	} else if (fixed && counts->min_nodes && (counts->sockets || cores || threads)) {
		uint64_t each =
			or_else(counts->sockets, 1) * or_else(cores, 1) * or_else(threads, 1);

		if (__builtin_mul_overflow(counts->min_nodes, each, &counts->tasks))
			counts->tasks = UINT64_MAX;
	}
}

static void infer_tasks_for_tres(const job_desc_msg_t *desc, struct counts *counts)
{
	bool per_task = desc->tres_per_task || counts->tasks_per_gpu ||
			(SFIT_CPUS_IN_TRES_PER_TASK && counts->cpus_per_task);
	uint64_t nodes = or_else(counts->min_nodes, 1);

	if (per_task && !counts->tasks && counts->min_nodes == counts->max_nodes)
		counts->tasks = counts->min_nodes *
				or_else(counts->tasks_per_gpu,
					or_else(counts->tasks_per_node, !counts->cpus_per_task));
	if (counts->tasks_per_gpu && (counts->gpus || counts->gpus_per_node))
		if (__builtin_mul_overflow(or_else(counts->gpus, nodes * counts->gpus_per_node),
					   counts->tasks_per_gpu, &counts->tasks))
			counts->tasks = UINT64_MAX;
}

// If both are given, sets *count to whole / part. False for a remainder, or if *count differs.
static bool divide(uint64_t whole, uint64_t part, uint64_t *count)
{
	if (!whole || !part)
		return true;
	if (whole % part || (*count && *count != whole / part))
		return false;
	*count = whole / part;
	return true;
}

static bool infer_from_gpu_ratios(struct counts *counts)
{
	uint64_t nodes = 0, gpus = 0;

	if (!divide(counts->gpus, counts->gpus_per_node, &nodes) ||
	    !divide(counts->gpus_per_node, counts->gpus_per_socket, &counts->sockets) ||
	    !divide(counts->gpus, counts->gpus_per_task, &counts->tasks) ||
	    !divide(counts->gpus_per_node, counts->gpus_per_task, &counts->tasks_per_node) ||
	    !divide(counts->gpus_per_socket, counts->gpus_per_task, &counts->tasks_per_socket) ||
	    !divide(counts->tasks, counts->tasks_per_gpu, &gpus))
		return false;
	if (nodes && (nodes < counts->min_nodes || nodes > or_else(counts->max_nodes, nodes)))
		return false;
	if (nodes)
		counts->min_nodes = counts->max_nodes = nodes;
	if (counts->cpus_per_gpu && counts->gpus_per_task)
		counts->cpus_per_task = counts->cpus_per_gpu * counts->gpus_per_task;

	gpus = or_else(counts->gpus, counts->gpus_per_task   ? counts->tasks * counts->gpus_per_task
				     : counts->gpus_per_node ? 0
							     : gpus);
	if (gpus && counts->max_nodes > gpus)
		counts->max_nodes = gpus;
	return !gpus || gpus >= counts->min_nodes;
}

static bool infer_from_gpus(const job_desc_msg_t *desc, struct counts *counts,
			    struct sfit_text *why)
{
	bool has_gpus = counts->gpus || counts->gpus_per_node || counts->gpus_per_socket ||
			counts->gpus_per_task || counts->tasks_per_gpu;

	infer_tasks_for_tres(desc, counts);
	if (counts->gpus_per_socket && !counts->sockets)
		return sfit_fail(why, "--gpus-per-socket needs --sockets-per-node");
	if (counts->gpus_per_task && !counts->gpus && !counts->tasks)
		return sfit_fail(why, "--gpus-per-task needs --gpus or --ntasks");
	if (counts->tasks_per_gpu && !counts->tasks)
		return sfit_fail(why, "--ntasks-per-gpu needs GPUs or --ntasks");
	if (desc->mem_per_tres && !has_gpus)
		return sfit_fail(why, "--mem-per-gpu needs GPUs");
	return infer_from_gpu_ratios(counts) ||
	       sfit_fail(why, "the counts of GPUs, nodes and tasks contradict each other");
}

bool sfit_sbatch_infer(job_desc_msg_t *desc, struct sfit_text *why)
{
	struct counts counts = read_counts(desc);

	if (!infer_from_nodelist(desc, &counts, why))
		return false;
	infer_from_layout(desc, &counts);
	// min_cpus keeps this value even if --ntasks-per-gpu then lowers the number of tasks.
	if (counts.tasks && counts.tasks <= INT32_MAX && desc->overcommit == NO_VAL8)
		desc->min_cpus = (uint32_t)(counts.tasks * or_else(counts.cpus_per_task, 1));
	return infer_from_gpus(desc, &counts, why) && write_counts(&counts, desc, why);
}
