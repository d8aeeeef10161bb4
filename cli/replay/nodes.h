// SPDX-License-Identifier: GPL-2.0-or-later
// The nodes on which a replay places jobs: a partition's `hardware` in the policy, or else its
// nodes in the cluster.
#pragma once

#include "common/policy/policy.h"

#include <slurm/slurm.h>
#include <sys/queue.h>

// What one node has, or what a job takes of each of its nodes.
struct sfit_node_amounts {
	int64_t cpus, gpus, mib;
};

static inline bool sfit_fits_but_for_memory(struct sfit_node_amounts job,
					    struct sfit_node_amounts node)
{
	return job.cpus <= node.cpus && job.gpus <= node.gpus;
}

static inline bool sfit_fits_node(struct sfit_node_amounts job, struct sfit_node_amounts node)
{
	return job.mib <= node.mib && sfit_fits_but_for_memory(job, node);
}

struct sfit_replay_node {
	struct sfit_node_amounts size;
	struct sfit_replay_partition **partitions; // that have this node
	size_t partition_count;

	// The state of a simulation; see queue.c.
	struct sfit_node_amounts free;
	LIST_HEAD(, sfit_node_share) shares; // one for each job that runs here
	int64_t mib_needed;		     // by those jobs, if all were at their peak
	int64_t next_check;		     // by the guard
};

struct sfit_replay_partition {
	const char *name;
	const struct sfit_hardware *hardware; // NULL if the nodes are unknown
	struct sfit_replay_node **nodes;
	size_t node_count;
	size_t index;
	size_t group; // is the same for partitions that share nodes, also through others
};

// Start from {0}, with the first three members.
struct sfit_replay_nodes {
	const struct sfit_policy *policy;
	const struct sfit_cluster *cluster;  // may be NULL
	const partition_info_msg_t *members; // the nodes of each of its partitions; likewise

	struct sfit_replay_partition **partitions; // those that have been asked for
	size_t partition_count;
	struct sfit_replay_node **nodes; // of those partitions
	size_t node_count;
	struct sfit_replay_node *of_cluster; // in the order of the cluster's nodes
	struct sfit_pool pool;		     // the caller frees it
};

struct sfit_replay_partition *sfit_partition_named(struct sfit_replay_nodes *all, const char *name);

// Whether `count` of the partition's nodes could take that share, if they were idle.
bool sfit_partition_can_run(const struct sfit_replay_partition *partition,
			    struct sfit_node_amounts share, size_t count);
