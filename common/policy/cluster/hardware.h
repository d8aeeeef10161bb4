// SPDX-License-Identifier: GPL-2.0-or-later
// The node shapes of a partition, and how a job fits on them.
#pragma once

#include "common/policy/cluster/allocation.h"
#include "common/policy/job/verdict.h"

#define SFIT_FEATURES_BYTES_MAX 256 // a longer constraint counts as met by any shape
#define SFIT_SHAPES_MAX 256

struct sfit_gpus {
	const char *type; // NULL if the policy does not say, which suits any request
	int64_t count;
};

struct sfit_shape {
	int64_t count, cpus, mem, gpus;
	int64_t threads, sockets; // for each core, and each node; 0 if unknown
	const char *features;	  // that any of the nodes has, as a comma list; NULL if unknown
	const char *hosts; // all of the cluster's with this shape, as a host list; may be NULL
	struct sfit_gpus *gpu_types;
	size_t gpu_type_count;
};

struct sfit_hardware {
	struct sfit_shape *shapes;
	size_t count;
	int line;
};

// `types` is a comma list, or NULL for any.
int64_t sfit_shape_gpus(const struct sfit_shape *shape, const char *types);

// The sum of the node counts, and the most CPUs, memory and GPUs of those types on any node.
struct sfit_shape sfit_hardware_extent(const struct sfit_hardware *hardware, const char *types);

bool sfit_hardware_has_types(const struct sfit_hardware *hardware, const char *types);

// What it costs to hold the job against each shape once; see pattern.h.
int64_t sfit_fit_effort(const struct sfit_hardware *hardware, const struct sfit_job *job);

// Whether a node of this shape can take any part of the job.
bool sfit_shape_serves(const struct sfit_shape *shape, const struct sfit_job *job);

// False if no node of this shape can meet the constraint, which may be NULL.
bool sfit_shape_may_meet(const struct sfit_shape *shape, const char *constraint);

// From the fewest nodes that hold the job, filled as unevenly as Slurm may fill them, to all that
// could serve it. Empty (low above high) if none do.
struct sfit_node_counts sfit_hardware_range(const struct sfit_hardware *hardware,
					    const struct sfit_job *job);

// Fills in all but the partition's name.
void sfit_hardware_pack(const struct sfit_hardware *hardware,
			const struct sfit_slurm_settings *slurm, const struct sfit_job *job,
			int64_t nodes, struct sfit_packing *packing);

// "8 x 32 CPUs, 352G, 6 rtx4090"
void sfit_describe_hardware(struct sfit_text *text, const struct sfit_hardware *hardware);
