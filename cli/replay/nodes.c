// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/nodes.h"

#include "cli/output/memory.h"
#include "common/policy/job/hosts.h"
#include "common/policy/model.h"
#include "common/policy/overview.h"

#include <stdio.h>
#include <string.h>

#define MOST_NODES 100000 // of a `hardware`; more than Slurm supports

struct filling {
	struct sfit_replay_nodes *all;
	struct sfit_replay_partition *partition;
	bool shares_memory; // Slurm does not count it, so no job waits for it
};

static void add_node(const struct filling *filling, struct sfit_replay_node *node)
{
	struct sfit_replay_nodes *all = filling->all;
	struct sfit_replay_partition *partition = filling->partition;
	const size_t group = node->partition_count ? node->partitions[0]->group : partition->group;

	for (size_t i = 0; group != partition->group && i < all->partition_count; i++)
		if (all->partitions[i]->group == group)
			all->partitions[i]->group = partition->group;
	if (!node->partition_count)
		SFIT_APPEND(&all->pool, all->nodes, all->node_count, node);
	SFIT_APPEND(&all->pool, node->partitions, node->partition_count, partition);
	SFIT_APPEND(&all->pool, partition->nodes, partition->node_count, node);
}

static struct sfit_node_amounts size_of(const struct sfit_shape *shape)
{
	return (struct sfit_node_amounts){shape->cpus, shape->gpus, shape->mem};
}

// Partitions that get their `hardware` from one block share those nodes.
static void add_nodes_of_policy(const struct filling *filling)
{
	struct sfit_replay_nodes *all = filling->all;
	const struct sfit_hardware *hardware = filling->partition->hardware;

	for (size_t i = 0; i < filling->partition->index; i++) {
		const struct sfit_replay_partition *other = all->partitions[i];

		if (other->hardware != hardware)
			continue;
		for (size_t k = 0; k < other->node_count; k++)
			add_node(filling, other->nodes[k]);
		return;
	}
	for (size_t i = 0; i < hardware->count; i++) {
		const size_t count = (size_t)hardware->shapes[i].count;
		struct sfit_replay_node *nodes = sfit_pool_array(&all->pool, count, sizeof(*nodes));

		for (size_t k = 0; nodes && k < count; k++) {
			nodes[k].size = size_of(&hardware->shapes[i]);
			add_node(filling, &nodes[k]);
		}
	}
}

static bool add_host(const char *host, size_t length, void *context)
{
	const struct filling *filling = context;
	const struct sfit_cluster *cluster = filling->all->cluster;
	char name[256];

	snprintf(name, sizeof(name), "%.*s", (int)length, host);

	const struct sfit_live_node *live = sfit_cluster_node(cluster, name);

	if (live) {
		struct sfit_replay_node *node = &filling->all->of_cluster[live - cluster->nodes];

		node->size = size_of(live->shape);
		if (filling->shares_memory)
			node->size.mib = INT64_MAX;
		add_node(filling, node);
	}
	return true;
}

static void add_nodes_of_cluster(struct filling *filling)
{
	struct sfit_replay_nodes *all = filling->all;

	if (!all->of_cluster)
		all->of_cluster = sfit_pool_array(&all->pool, all->cluster->node_count,
						  sizeof(*all->of_cluster));
	for (uint32_t i = 0; all->of_cluster && i < all->members->record_count; i++) {
		const partition_info_t *info = &all->members->partition_array[i];

		if (info->nodes && strcmp(info->name, filling->partition->name) == 0)
			sfit_each_host(info->nodes, add_host, filling);
	}
}

static void add_nodes(struct sfit_replay_nodes *all, struct sfit_replay_partition *partition)
{
	struct filling filling = {.all = all, .partition = partition};
	struct sfit_overview *overview =
		sfit_overview_new(all->policy, &(struct sfit_request){.cluster = all->cluster},
				  partition->name, all->policy->block_count);

	if ((all->pool.failed |= !overview))
		return;
	partition->hardware = sfit_overview_hardware(overview);
	if (overview->terms->hardware_block) {
		if (sfit_hardware_extent(partition->hardware, NULL).count <= MOST_NODES)
			add_nodes_of_policy(&filling);
	} else if (overview->live && all->members) {
		filling.shares_memory = overview->live->shares_memory;
		add_nodes_of_cluster(&filling);
	}
	sfit_overview_free(overview);
}

struct sfit_replay_partition *sfit_partition_named(struct sfit_replay_nodes *all, const char *name)
{
	const size_t index = all->partition_count;

	for (size_t i = 0; i < index; i++)
		if (strcmp(all->partitions[i]->name, name) == 0)
			return all->partitions[i];

	struct sfit_replay_partition *partition =
		sfit_pool_array(&all->pool, 1, sizeof(*partition));

	sfit_check_memory(partition);
	partition->name = sfit_pool_copy(&all->pool, name, strlen(name));
	partition->index = partition->group = index;
	SFIT_APPEND(&all->pool, all->partitions, all->partition_count, partition);
	add_nodes(all, partition);
	sfit_check_memory(!all->pool.failed);
	return partition;
}

bool sfit_partition_can_run(const struct sfit_replay_partition *partition,
			    struct sfit_node_amounts share, size_t count)
{
	for (size_t i = 0; count && i < partition->node_count; i++)
		count -= sfit_fits_node(share, partition->nodes[i]->size);
	return !count;
}
