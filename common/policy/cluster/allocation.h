// SPDX-License-Identifier: GPL-2.0-or-later
// What Slurm allocates for a request: whole cores or nodes, with the partition's own defaults, and
// more CPUs under MaxMemPerCPU.
#pragma once

#include "common/policy/job/quantity.h"

enum sfit_allocation_unit { SFIT_UNIT_CORE, SFIT_UNIT_CPU, SFIT_UNIT_SOCKET, SFIT_UNIT_NODE };

// The settings of a partition that decide the size of its jobs. 0 means not set.
struct sfit_slurm_settings {
	int64_t unit; // of allocation: an sfit_allocation_unit
	int64_t one_task_per_core;
	int64_t default_time;	     // or MaxTime, if there is no DefaultTime
	int64_t default_mem;	     // SFIT_UNLIMITED for all of a node's
	int64_t default_mem_per_gpu; // likewise
	int64_t default_mem_per_cpu, default_cpus_per_gpu;
	int64_t max_mem_per_cpu;
	int64_t raises_each_task; // MaxMemPerCPU also raises -c for --mem with --ntasks
};

// One kind of node that a job may land on. 0 is a size that is unknown.
struct sfit_node_kind {
	const struct sfit_slurm_settings *slurm; // never NULL
	int64_t cpus, gpus, mem, threads, sockets;
	int64_t most_cpus, most_gpus, most_mem; // of any node that the job may land on
	bool is_whole;				// the job takes the whole node
};

// Adds to `slurm` the defaults that a job may keep from its other partitions.
void sfit_add_carried(struct sfit_slurm_settings *slurm, const struct sfit_slurm_settings *carried);

// The memory option that Slurm fills in for a job without one, or SFIT_NO_FIELD.
enum sfit_field sfit_default_memory(const struct sfit_slurm_settings *slurm,
				    const struct sfit_job *job, int64_t *amount);

// DefCpuPerGPU, if it applies to the job; else 0.
int64_t sfit_default_cpus_per_gpu(const struct sfit_slurm_settings *slurm,
				  const struct sfit_job *job);

// The most that the job can get on that many nodes of this kind. `max` is checked against this.
void sfit_lay_out_most(const struct sfit_job *job, int64_t nodes, const struct sfit_node_kind *kind,
		       struct sfit_layout *layout);

// The same if Slurm spreads the job as unevenly as it may. Only SFIT_NODE_AMOUNTS are valid.
void sfit_lay_out_fullest(const struct sfit_job *job, int64_t nodes,
			  const struct sfit_node_kind *kind, struct sfit_layout *layout);

// The least that the job gets: its request with Slurm's defaults, and the CPUs of whole nodes. GPUs
// that the job did not ask for do not count. `min` is checked against this.
void sfit_lay_out_least(const struct sfit_job *job, int64_t nodes,
			const struct sfit_node_kind *kind, struct sfit_layout *layout);
