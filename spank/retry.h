// SPDX-License-Identifier: GPL-2.0-or-later
// The node's part in `retry`. It only decides whether an attempt's end is worth
// a relay, which asks the controller. docs/retry.md has the whole.
#pragma once

#include "spank/meter.h"
#include "spank/slurmd.h"

// For the batch step: takes the plan out of the job's environment, and notes in `step` what sfit
// has made of its memory. The next three do nothing for a step that has no plan.
void sfit_retry_begin(spank_t spank, struct sfit_step *step);

// In the script's process, which has the job's output open.
void sfit_retry_start_output(spank_t spank);

// Only now is it known whether the attempt was a further one.
struct sfit_sized sfit_retry_script_ended(spank_t spank);

// Slurm still takes the job to be running, so nobody sees it fail. `tally` may be NULL.
void sfit_retry_step_ends(const struct sfit_tally *tally);

// When the job leaves the node, for what the batch step could not see, such as a kill on another
// node.
void sfit_retry_job_ended(const struct sfit_node_report *report);
