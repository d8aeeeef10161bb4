// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/room.h"

#include "common/policy/cluster/cluster.h"
#include "common/sizing/fit.h"

static void set_memory(struct sfit_job *job, enum sfit_field field, double value)
{
	job->has &= ~SFIT_MEMORY_FAMILY;
	sfit_job_set(job, field, (int64_t)value);
}

static struct sfit_request request_with(const struct sfit_room *room, double value)
{
	struct sfit_request request = *room->request;

	set_memory(&request.job, sfit_field_of_option(room->size.option), value);
	return request;
}

// Whether the owner's update from one value to the other would be accepted.
static bool policy_allows(const struct sfit_room *room, double from, double to)
{
	struct sfit_request before = request_with(room, from), after = request_with(room, to);
	struct sfit_verdict verdict;

	sfit_decide_update(room->policy, &before, &after, &verdict);

	bool accepted = verdict.accepted;

	sfit_verdict_free(&verdict);
	return accepted;
}

static bool node_has(const struct sfit_live_node *node, void *mem)
{
	return (double)node->shape->mem >= *(double *)mem;
}

static bool nodes_have(const struct sfit_room *room, double mem)
{
	struct sfit_job job = room->request->job;
	int64_t nodes = (int64_t)room->size.nodes;

	if (room->hosts && *room->hosts &&
	    sfit_each_node(room->request->cluster, room->hosts, node_has, &mem))
		return true;
	set_memory(&job, SFIT_MEM, mem);

	struct sfit_node_counts fits = sfit_hardware_range(&room->partition->hardware, &job);

	return room->may_move && fits.low <= nodes && nodes <= fits.high;
}

// Divides last, so that a whole result is exact.
static double scaled(const struct sfit_room *room, double amount, double value)
{
	return amount * value / room->size.value;
}

// Tasks that do not divide evenly leave one node fuller than the mean.
static double on_fullest_node(const struct sfit_room *room, double value)
{
	const struct sfit_size *size = &room->size;
	struct sfit_request request = request_with(room, value);
	struct sfit_layout layout;

	sfit_lay_out(&request.job, (int64_t)size->nodes, &layout);
	return fmax((double)layout.node.mem, ceil(scaled(room, size->mem, value) / size->nodes));
}

static bool needs_more_cpus(const struct sfit_room *room, double value, double mem)
{
	double most = (double)room->partition->slurm.max_mem_per_cpu;

	if (most <= 0)
		return false;
	return room->size.option == SFIT_OPTION_MEM_PER_CPU ? value > most
							    : !(mem <= most * room->size.cpus);
}

// Billing rises with memory in proportion at most.
static bool accounts_allow(const struct sfit_room *room, double value, double on_node)
{
	const struct sfit_account_limits *limits = &room->limits;
	double mem = scaled(room, room->size.mem, value);

	if (limits->are_lifted_by_update &&
	    (isfinite(limits->mem) || isfinite(limits->mem_per_node)))
		return false;
	return mem <= limits->mem && mem >= limits->least_mem && on_node <= limits->mem_per_node &&
	       !(room->partition->charges_memory &&
		 scaled(room, room->size.billing, value) > limits->billing);
}

bool sfit_slurm_allows(const struct sfit_room *room, double value)
{
	const struct sfit_live_partition *partition = room->partition;
	double on_node = on_fullest_node(room, value);

	return partition && accounts_allow(room, value, on_node) &&
	       (!partition->max_mem || on_node <= (double)partition->max_mem) &&
	       !needs_more_cpus(room, value, scaled(room, room->size.mem, value)) &&
	       nodes_have(room, on_node);
}

static bool is_allowed(int64_t value, void *context)
{
	const struct sfit_room *room = context;

	return sfit_slurm_allows(room, (double)value) &&
	       policy_allows(room, room->size.value, (double)value);
}

double sfit_most_allowed(const struct sfit_room *room, double wanted, int64_t most_trials)
{
	const int64_t value =
		sfit_nearest_passing((int64_t)fmin(wanted, UINT32_MAX), (int64_t)room->size.value,
				     most_trials, is_allowed, (void *)room);

	return fmax((double)value, room->size.value);
}
