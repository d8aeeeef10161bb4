// SPDX-License-Identifier: GPL-2.0-or-later
// srun's options, which SPANK does not offer, and what a step learns of them on its nodes.
#pragma once

#include "spank/meter.h"
#include "spank/slurmd.h"

// In srun, once it has read its options. Sizes are MiB. 0 if the option is not set.
int64_t sfit_srun_option(const char *name);
void sfit_srun_set_option(const char *name, const char *value);

// Likewise, and before any option is changed: tells the step which amounts its command line names.
// A job with less could not start such a step, whereas an inherited amount follows the job's.
void sfit_srun_pass_on_named(void);

// In the init hook of a step that srun has started, once `step` has its limits and CPUs.
struct sfit_named_amounts sfit_srun_named(spank_t spank, const struct sfit_step *step);
