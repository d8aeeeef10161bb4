// SPDX-License-Identifier: GPL-2.0-or-later
// What sfit knows of a running cluster. It never changes once read (see
// common/policy/cluster/description.h), so any number of threads may use it at once.
#pragma once

#include "common/policy/cluster/hardware.h"

enum sfit_partition_state { SFIT_UP, SFIT_DOWN, SFIT_DRAINED, SFIT_INACTIVE };

// Flags are int64_t too, so that one table can read every member. A NULL list restricts nobody.
struct sfit_live_partition {
	const char *name;
	int64_t state; // an sfit_partition_state
	int64_t is_default, is_hidden, is_for_root, needs_reservation;
	const char *alternate;
	const char *allow_groups, *allow_accounts, *deny_accounts, *allow_qos, *deny_qos;
	const char *allow_hosts;
	int64_t includes_subaccounts;		// in allow_accounts and deny_accounts
	int64_t max_time, max_nodes, min_nodes; // 0 for none
	int64_t max_mem;			// MaxMemPerNode, likewise
	const char *qos;			// the partition's QOS
	int64_t charges_memory;			// by TRESBillingWeights
	int64_t has_default_time, over_time_limit;
	struct sfit_slurm_settings slurm;

	const char *nodes; // a host list
	struct sfit_hardware hardware;
	int64_t has_unknown_nodes;
	int64_t shares_memory; // Slurm does not allocate memory here
	int64_t shares_gpus;   // as shards, or by MPS

	// The one member that changes, for sfit_cached_smallest_lender(). It starts as 0.
	_Atomic uint64_t cached_lender;
};

// Whether a job may fit the partition although it fits none of its known shapes.
static inline bool sfit_may_fit_more(const struct sfit_live_partition *live)
{
	return live->has_unknown_nodes || live->shares_memory;
}

struct sfit_live_node {
	const char *name;
	const struct sfit_shape *shape;
	bool is_unusable; // FUTURE; or down or drained, and its slurmd does not answer
};

struct sfit_live_reservation {
	const char *name, *partition;
};

// Each array is sorted by name.
struct sfit_cluster {
	struct sfit_live_partition *partitions;
	struct sfit_live_node *nodes;
	struct sfit_live_reservation *reservations;
	size_t partition_count, node_count, reservation_count;
	const char *default_partition; // may be NULL
	bool restricts_accounts;       // or QOS, in some partition
	struct sfit_pool pool;	       // owns all of the cluster's memory
};

// For qsort() and bsearch() of strings, or of structs whose first member is a string.
int sfit_compare_names(const void *a, const void *b);
// Sorts each array by name.
void sfit_cluster_sort(struct sfit_cluster *cluster);

// These accept a NULL cluster, and return NULL for an unknown name.
const struct sfit_live_partition *sfit_cluster_partition(const struct sfit_cluster *cluster,
							 const char *name);
const struct sfit_live_node *sfit_cluster_node(const struct sfit_cluster *cluster,
					       const char *name);
const char *sfit_reservation_partition(const struct sfit_cluster *cluster, const char *reservation);

// Calls `visit` with each node of a host list. Stops and returns false at a name that is unknown,
// or when `visit` returns false.
bool sfit_each_node(const struct sfit_cluster *cluster, const char *hosts,
		    bool (*visit)(const struct sfit_live_node *node, void *context), void *context);

// The partition that Slurm uses for this name: the Alternate, if the partition takes no jobs.
const char *sfit_cluster_destination(const struct sfit_cluster *cluster, const char *partition);

// Adds the settings that size a job, as in slurm.conf: "DefaultTime=00:10:00 DefMemPerCPU=500M".
void sfit_describe_slurm_settings(struct sfit_text *text, const struct sfit_live_partition *live);

// Takes NULL.
void sfit_cluster_free(struct sfit_cluster *cluster);

// The names that follow sfit in a value of JobSubmitPlugins. NULL if it lacks sfit. Takes NULL.
const char *sfit_plugins_after_sfit(const char *plugins);
