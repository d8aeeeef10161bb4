// SPDX-License-Identifier: GPL-2.0-or-later
// How a step finds out that its job has GPUs, and asks the node agent to read them.
#pragma once

#include "common/measure/gpu_files.h"

// For a step that is `age` seconds old, and in its devices cgroup. `names_gpus` is what its
// environment says, which decides only how soon it asks. Returns the age at which to call again.
double sfit_ask_for_gpus(int directory, uint32_t job_id, bool names_gpus, double age);
