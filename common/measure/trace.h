// SPDX-License-Identifier: GPL-2.0-or-later
// Builds the curves in a tally (see curve.h), one sample at a time.
#pragma once

#include "common/record/curve.h"

// The running mean for the curve's current, unfinished step.
struct sfit_open_mean {
	double sum, seconds; // NAN until something is known
};

struct sfit_trace {
	double until; // seconds into the run; NAN in a tally that an earlier release has written
	struct sfit_open_mean cpu, gpu;
	struct sfit_curves curves;
};

// What happened between the previous sample and this one. Sizes are bytes; unknown is NAN.
struct sfit_stretch {
	double end; // seconds into the run
	double held;
	double need_before, need; // the whole run's need, before and after this sample
	double cputime;
	double gpu; // percent
};

void sfit_trace_add(struct sfit_trace *trace, const struct sfit_stretch *stretch);

// Makes the curves for a node report. `need` is the final estimate, which may differ from what the
// samples showed, and caps the need curve. `interval` is the time between samples.
void sfit_trace_report(const struct sfit_trace *trace, double need, double interval,
		       struct sfit_curves *curves);
