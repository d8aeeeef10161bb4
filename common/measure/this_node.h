// SPDX-License-Identifier: GPL-2.0-or-later
// What the node agent and its children know of their node.
#pragma once

#include "common/measure/options.h"

struct sfit_this_node {
	const char *name; // Slurm's NodeName
	const char *spool_path;
	struct sfit_spank_options options;
	struct sfit_text gpu_devices; // a device file on each line; empty on a node without GPUs
};
