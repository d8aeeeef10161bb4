// SPDX-License-Identifier: GPL-2.0-or-later
// Gives a job whose reservation is lowered the memory limit that it asked for, in each of its
// steps. See docs/internals/lending.md.
#pragma once

#include "common/lending/watched.h"
#include "spank/slurmd.h"

// In the init hook of a step of a lowered job. False if the step keeps the reservation as its
// limit.
bool sfit_limit_raise(spank_t spank, const struct sfit_watched_job *job, bool is_batch,
		      const char *cgroup_root);

// After Slurm has set the batch step's limits: gives the extern step, which started earlier, the
// job's limits.
void sfit_limit_raise_extern_step(const struct sfit_watched_job *job);

// In a task, as root: makes the kernel kill it before any task of a job that is not lowered.
void sfit_limit_prefer_for_oom_kill(void);

// In srun, once it has read its options. slurmctld holds a step to the job's reservation, so this
// scales the step's memory down as the job's was. sfit_limit_raise() scales it up again.
void sfit_limit_scale_srun_options(void);
