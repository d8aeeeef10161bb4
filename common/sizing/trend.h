// SPDX-License-Identifier: GPL-2.0-or-later
// What a run's curves show that its totals do not.
#pragma once

#include "common/sizing/notes.h"

// The seconds that a running job has left at the rate at which its memory has been climbing. NAN if
// it has not been, or if its time will run out first.
double sfit_seconds_to_limit(const struct sfit_run *run, const struct sfit_curves *curves);

// For how long the GPUs had done nothing when the means end; NAN if they were not measured then.
double sfit_gpu_idle_seconds(const struct sfit_curves *curves);

// That is a notable part of its run so far.
bool sfit_gpus_are_idle(const struct sfit_run *run);

// Adds notes on a run, which may be running still.
void sfit_note_trends(struct sfit_notes *notes, const struct sfit_run *run,
		      const struct sfit_curves *curves);
