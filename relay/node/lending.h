// SPDX-License-Identifier: GPL-2.0-or-later
// The node agent's part in lending memory.
#pragma once

#include "common/measure/this_node.h"

#include <stdint.h>

// NULL if the node can lend. Needs slurm_init() first.
const char *sfit_why_node_cannot_lend(void);

// The child that runs the guard of common/lending/guard.h. It sleeps while no job is lowered.
void sfit_run_guard(const struct sfit_this_node *node, uint32_t unused);
