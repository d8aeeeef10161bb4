// SPDX-License-Identifier: GPL-2.0-or-later
// How a job fits on a partition's nodes. A shape is a group of nodes with the same hardware.
#pragma once

#include "common/policy/cluster/allocation.h"
#include "common/policy/job/verdict.h"

#define SFIT_FEATURES_BYTES_MAX 256 // a longer constraint counts as met by any shape
#define SFIT_SHAPES_MAX 256

struct sfit_gpus {
	const char *type; // NULL if unknown, which matches any type
	int64_t count;
};

struct sfit_shape {
	int64_t count, cpus, mem, gpus;
	int64_t threads, sockets; // for each core, and each node; 0 if unknown
	const char *features;	  // a comma list of those that any node has; NULL if unknown
	const char *hosts;	  // the cluster's nodes of this shape, as a host list; may be NULL
	struct sfit_gpus *gpu_types;
	size_t gpu_type_count;
};

struct sfit_hardware {
	struct sfit_shape *shapes;
	size_t count;
	int line;
};

// A node's GPUs of these types. `types` is a comma list, or NULL for any type.
int64_t sfit_shape_gpus(const struct sfit_shape *shape, const char *types);

// The sum of the node counts, and the most CPUs, memory and GPUs of those types on any node.
struct sfit_shape sfit_hardware_extent(const struct sfit_hardware *hardware, const char *types);

bool sfit_hardware_has_types(const struct sfit_hardware *hardware, const char *types);

// The effort of fitting the job on each shape once; see pattern.h.
int64_t sfit_fit_effort(const struct sfit_hardware *hardware, const struct sfit_job *job);

// Whether a node of this shape can take any part of the job.
bool sfit_shape_serves(const struct sfit_shape *shape, const struct sfit_job *job);

// False if no node of this shape can meet the constraint, which may be NULL.
bool sfit_shape_may_meet(const struct sfit_shape *shape, const char *constraint);

// The node counts on which the job fits: from the fewest, with nodes filled unevenly as Slurm may
// do, to all usable nodes. `low` is above `high` if the job does not fit.
struct sfit_node_counts sfit_hardware_range(const struct sfit_hardware *hardware,
					    const struct sfit_job *job);

// Counts how many such jobs run at once. Leaves packing->partition alone.
void sfit_hardware_pack(const struct sfit_hardware *hardware,
			const struct sfit_slurm_settings *slurm, const struct sfit_job *job,
			int64_t nodes, struct sfit_packing *packing);

// Adds "8 x (32 CPUs, 352G, 6 rtx4090 GPUs)".
void sfit_describe_hardware(struct sfit_text *text, const struct sfit_hardware *hardware);
