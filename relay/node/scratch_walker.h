// SPDX-License-Identifier: GPL-2.0-or-later
// The child of the node agent that measures one job's scratch directory. It is outside the job, so
// its time and memory are not counted as the job's, and if it hangs, Slurm can still end the job.
// common/measure/walker.h says how a step calls it.
#pragma once

#include "common/measure/this_node.h"

#include <stdint.h>

// Returns when the job has left the node, or cannot be measured.
void sfit_walk_scratch(const struct sfit_this_node *node, uint32_t job_id);
