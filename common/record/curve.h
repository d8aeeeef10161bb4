// SPDX-License-Identifier: GPL-2.0-or-later
// Memory need, CPU use and GPU use over time. A run is divided into equal steps of time (these are
// not Slurm's job steps), and each value is stored as one character. The tally, the node report and
// the record share this form, which docs/internals/record-format.md describes:
//
//	curves=LENGTH/NEAR_PEAK/UNIT:LEVELS/UNIT:LEVELS/UNIT:LEVELS
#pragma once

#include "common/record/figure.h"

#define SFIT_CURVES_KEY "curves"
#define SFIT_CURVE_STEPS 36
#define SFIT_CURVE_SHORTEST 7 // seconds; a shorter run gets no curves
#define SFIT_CURVE_LONGEST 1e9
#define SFIT_NEAR_PEAK 0.8

enum sfit_curve_kind {
	SFIT_CURVE_NEED, // MiB: the most in the step, on any one node
	SFIT_CURVE_CPU,	 // percent of one CPU: the step's mean, all nodes together
	SFIT_CURVE_GPU,	 // percent: the mean of the step and of the job's GPUs
	SFIT_CURVE_KINDS,
};

// All zeros is a run without curves.
struct sfit_curves {
	double length;	  // whole seconds
	double near_peak; // seconds with over SFIT_NEAR_PEAK of the highest need; may be NAN
	struct {
		uint8_t doublings;		 // the unit is 2 to this power
		uint8_t level[SFIT_CURVE_STEPS]; // in units, plus one; 0 if unknown
	} of[SFIT_CURVE_KINDS];
};

// The width of a step, in seconds: 2, doubled until the run fits in SFIT_CURVE_STEPS steps.
double sfit_curve_step(double length);

// The steps in use. The last may be shorter than the others.
size_t sfit_curves_count(const struct sfit_curves *curves);

// NAN if unknown.
double sfit_curve_at(const struct sfit_curves *curves, enum sfit_curve_kind kind, size_t step);
double sfit_curve_most(const struct sfit_curves *curves, enum sfit_curve_kind kind);

// Rounds `value` to the curve's unit; need is rounded up. The unit doubles until the value fits.
void sfit_curve_set(struct sfit_curves *curves, enum sfit_curve_kind kind, size_t step,
		    double value);

// Adds " curves=...", unless there are no curves or the line would grow beyond `end` bytes.
void sfit_curves_add(struct sfit_text *line, const struct sfit_curves *curves, size_t end);
bool sfit_curves_parse(struct sfit_span value, struct sfit_curves *curves);

// Combines the curves of a job's nodes into the curves of the job.
struct sfit_curve_sum {
	double length, near_peak, most_need;
	double value[SFIT_CURVE_KINDS][SFIT_CURVE_STEPS], gpu_weight[SFIT_CURVE_STEPS];
};

// `length` runs to the end of the last node's curves. `most_need` is the highest need of any node.
void sfit_curve_sum_init(struct sfit_curve_sum *sum, double length, double most_need);

// `delay` is the whole seconds by which this node began after the first.
void sfit_curve_sum_add(struct sfit_curve_sum *sum, const struct sfit_curves *node, double delay,
			double gpus);
void sfit_curve_sum_finish(const struct sfit_curve_sum *sum, struct sfit_curves *curves);
