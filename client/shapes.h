// SPDX-License-Identifier: GPL-2.0-or-later
// Groups nodes with the same CPUs, memory and GPUs into shapes, for the description of the cluster.
#pragma once

#include "client/compat.h"
#include "common/util/text.h"

#define SFIT_NO_SHAPE UINT32_MAX

// Start from {0}.
struct sfit_node_shapes {
	struct sfit_text lines; // the description's "shape" lines
	size_t shape_count, node_count;
	struct sfit_sorted_node {
		uint32_t shape; // SFIT_NO_SHAPE for a node that Slurm hides
		bool shares_gpus;
	} * nodes; // in Slurm's order
};

// Replaces what `shapes` holds. False if memory ran out.
bool sfit_sort_nodes(const node_info_msg_t *nodes, struct sfit_node_shapes *shapes);
void sfit_node_shapes_free(struct sfit_node_shapes *shapes);

// These add "\tKEY=VALUE" to a line of a description, unless the value is NULL or 0.
void sfit_add_item(struct sfit_text *line, const char *key, const char *value);
void sfit_add_number(struct sfit_text *line, const char *key, int64_t value);
