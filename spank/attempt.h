// SPDX-License-Identifier: GPL-2.0-or-later
// A step's part in `sizing: auto` and `retry`: it acts on the job's plan, and has an attempt that
// sfit has stopped requeued. See lending.md and retry.md in docs/internals. Each function is for
// one hook, and does nothing for a job without a plan.
#pragma once

#include "common/measure/options.h"
#include "spank/meter.h"
#include "spank/slurmd.h"

// In init, before anything reads the step's memory. The batch step takes the plan out of the job's
// environment. For a lowered job it waits for slurmctld to confirm that plan.
void sfit_attempt_begin(spank_t spank, struct sfit_step *step,
			const struct sfit_spank_options *options);

// `pid` is 0 in a step without tasks.
void sfit_attempt_task_forked(pid_t pid);

// In a task: first as root, then as the job's owner with the job's output open.
void sfit_attempt_task_privileged(void);
void sfit_attempt_task_starts(spank_t spank);

// When the step's last task has ended. Returns what the record is to say.
struct sfit_sized sfit_attempt_tasks_ended(spank_t spank);

// Slurm still takes the job to be running, so nobody sees it fail. `tally` may be NULL.
void sfit_attempt_step_ends(const struct sfit_tally *tally);
