// SPDX-License-Identifier: GPL-2.0-or-later
// A job's layout: its tasks, CPUs, GPUs and memory on a given number of nodes. A quantity is one
// amount of a layout, whichever options gave it.
//
// Each quantity only rises or only falls with the node count, apart from rounding. The engine
// relies on that to search ranges by bisection.
#pragma once

#include "common/policy/job/job.h"

// total / per, kept exact. `per` is 0 if the job has no such quantity.
struct sfit_ratio {
	int64_t total, per;
};

// Negative, zero or positive as the ratio is below, at or above the amount.
static inline int sfit_compare(struct sfit_ratio ratio, int64_t amount)
{
	int64_t scaled = amount > 0 ? sfit_times(amount, ratio.per) : amount;

	if (ratio.total == SFIT_UNLIMITED)
		return amount != SFIT_UNLIMITED;
	return (ratio.total > scaled) - (ratio.total < scaled);
}

// Whether a is more than b, to the precision of a long double.
static inline bool sfit_is_more(struct sfit_ratio a, struct sfit_ratio b)
{
	return (long double)a.total * b.per > (long double)b.total * a.per;
}

// Node counts, both ends included.
struct sfit_node_counts {
	int64_t low, high;
};

// The counts that are in both ranges. `low` is above `high` if there are none.
static inline struct sfit_node_counts sfit_overlap(struct sfit_node_counts a,
						   struct sfit_node_counts b)
{
	return (struct sfit_node_counts){sfit_larger(a.low, b.low), sfit_smaller(a.high, b.high)};
}

struct sfit_resources {
	int64_t tasks, cpus, gpus;
	int64_t mem; // 0 if nothing set it
};

// Why Slurm allocates more than a job asks for.
enum sfit_growth {
	SFIT_GROWS_TO_CORES = 1 << 0,
	SFIT_GROWS_TO_SOCKETS = 1 << 1,
	SFIT_GROWS_TO_NODES = 1 << 2,
	SFIT_GROWS_BY_GPUS = 1 << 3,   // DefCpuPerGPU
	SFIT_GROWS_BY_MEMORY = 1 << 4, // MaxMemPerCPU
};

struct sfit_layout {
	int64_t nodes;
	struct sfit_resources job;
	struct sfit_resources node; // on the fullest node, with tasks spread evenly
	int64_t asked_cpus;	    // the job's CPUs, without those that no task asked for
	int64_t cpus_with_memory;   // on that node: those that --mem-per-cpu counts
	struct sfit_ratio mem_per_cpu;
	int64_t default_time; // Slurm's; 0 if unknown
	unsigned growth;
};

// The amounts that do not depend on the node count.
#define SFIT_PLAIN_AMOUNTS                                                                         \
	(SFIT_BIT(SFIT_TIME) | SFIT_BIT(SFIT_THREADS_PER_CORE) | SFIT_BIT(SFIT_TMP) |              \
	 SFIT_BIT(SFIT_NICE) | SFIT_BIT(SFIT_ARRAY_SIZE) | SFIT_BIT(SFIT_ARRAY_THROTTLE) |         \
	 SFIT_BIT(SFIT_TIME_MIN))

// The amounts on one node that depend on how Slurm spreads the job.
#define SFIT_NODE_AMOUNTS                                                                          \
	(SFIT_BIT(SFIT_NTASKS_PER_NODE) | SFIT_BIT(SFIT_CPUS_PER_NODE) | SFIT_BIT(SFIT_MEM) |      \
	 SFIT_BIT(SFIT_GPUS_PER_NODE))

// The job's amount of a field, or 0 if the job does not have the field.
static inline int64_t sfit_asked(const struct sfit_job *job, enum sfit_field field)
{
	return sfit_job_amount(job, field, 0);
}

// The job's distribution if that is plane or arbitrary, and else all 0. A list that does not have a
// host for each task tells nothing of the fullest node.
struct sfit_own_distribution sfit_distribution_of(const struct sfit_job *job);

// From --gpus-per-node or --gpus-per-socket.
int64_t sfit_gpus_on_each_node(const struct sfit_job *job);
// The node counts that Slurm could give the job.
struct sfit_node_counts sfit_node_counts(const struct sfit_job *job);

// Whether Slurm aims for the fewest nodes of that range and not for the most.
bool sfit_takes_fewest_nodes(const struct sfit_job *job);

bool sfit_wants_gpus(const struct sfit_job *job);
bool sfit_wants_all_memory(const struct sfit_job *job);

// Whether the job may get more sockets than --sockets-per-node, which is only a minimum, and so
// more GPUs from --gpus-per-socket.
bool sfit_has_open_sockets(const struct sfit_job *job);

// The layout of the request as it is; --mem=0 is unlimited. allocation.h has what Slurm allocates.
void sfit_lay_out(const struct sfit_job *job, int64_t nodes, struct sfit_layout *layout);

// One amount of the job. `layout` is not read for SFIT_PLAIN_AMOUNTS.
struct sfit_ratio sfit_quantity(const struct sfit_job *job, const struct sfit_layout *layout,
				enum sfit_field field);

// The options that can raise a quantity.
uint64_t sfit_inputs_of(enum sfit_field field);

// Removes the option that should be lowered first from `inputs`, and returns it.
enum sfit_field sfit_next_input(uint64_t *inputs, enum sfit_field field);
