// SPDX-License-Identifier: GPL-2.0-or-later
// The thread in slurmstepd that does all of a step's measuring. A SPANK hook only tells the thread
// the step's phase, and waits a bounded time for the sample. There are two reasons:
// - With SlurmdParameters=contain_spank a hook runs in a cloned child, in the job's namespaces.
//   Files that it opens are lost when it returns.
// - A spool that hangs must not hold up a job.
#pragma once

#include "spank/meter.h"
#include "common/measure/options.h"

// Starts the thread, which opens nothing yet, so that no task inherits a descriptor of ours.
// If that fails it is logged, and the other functions do nothing.
void sfit_sampler_start(const struct sfit_step *step, const struct sfit_spank_options *options);

// A task has been forked, and has not yet run. The extern step has none, and gives 0.
void sfit_sampler_task_forked(pid_t pid);

void sfit_sampler_tasks_ended(struct sfit_sized sized);

// Ends the thread. Returns the job's tally as this step left it, or NULL if there is none.
const struct sfit_tally *sfit_sampler_stop(void);

// Whether a hook's wait for the thread has timed out, as happens when the spool hangs.
bool sfit_sampler_has_stalled(void);
