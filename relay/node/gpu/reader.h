// SPDX-License-Identifier: GPL-2.0-or-later
// The child of the node agent that reads one job's GPUs. common/measure/gpu_files.h has its files.
#pragma once

#include "common/measure/this_node.h"

#include <stdint.h>

// Returns when the job has left the node, or at once if it has no GPUs that can be measured.
void sfit_read_gpus(const struct sfit_this_node *node, uint32_t job_id);
