// SPDX-License-Identifier: GPL-2.0-or-later
// Draws a tally's curves, a sample at a time.
#pragma once

#include "common/record/curve.h"

// Of the curves' last step, while it is not over.
struct sfit_open_mean {
	double sum, seconds; // NAN until something is known
};

struct sfit_trace {
	double until; // seconds into the run; NAN in a tally that an earlier release has written
	struct sfit_open_mean cpu, gpu;
	struct sfit_curves curves;
};

// What a sample shows of the time since the one before. Sizes are bytes; unknown is NAN.
struct sfit_stretch {
	double end; // seconds into the run
	double held;
	double need_before, need; // of the whole run. A rise is a spike, unless `held` explains it
	double cputime;
	double gpu; // percent
};

void sfit_trace_add(struct sfit_trace *trace, const struct sfit_stretch *stretch);

// The curves for a report with this need, which may since have been corrected either way. A run of
// a few seconds gets none. `interval` is that of the samples.
void sfit_trace_report(const struct sfit_trace *trace, double need, double interval,
		       struct sfit_curves *curves);
