// SPDX-License-Identifier: GPL-2.0-or-later
// Memory need, CPU and GPU use over a run, at a character for each step of time. The tally, the
// node's report and the record all have them as one word, which docs/record.md describes:
//
//	curves=LENGTH/NEAR_PEAK/UNIT:LEVELS/UNIT:LEVELS/UNIT:LEVELS
#pragma once

#include "common/util/span.h"
#include "common/util/text.h"

#include <stdint.h>

#define SFIT_CURVES_KEY "curves"
#define SFIT_CURVE_STEPS 36
#define SFIT_CURVE_SHORTEST 7 // seconds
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
		uint8_t doublings;		 // of the unit
		uint8_t level[SFIT_CURVE_STEPS]; // in units, plus one; 0 if unknown
	} of[SFIT_CURVE_KINDS];
};

// The seconds in each step of a run of that length. They double whenever the steps run out.
double sfit_curve_step(double length);

// The steps in use. The last may be shorter than the others.
size_t sfit_curves_count(const struct sfit_curves *curves);

// NAN if unknown.
double sfit_curve_at(const struct sfit_curves *curves, enum sfit_curve_kind kind, size_t step);
double sfit_curve_most(const struct sfit_curves *curves, enum sfit_curve_kind kind);

// Rounds to the curve's unit, need upwards. The unit doubles until the value fits.
void sfit_curve_set(struct sfit_curves *curves, enum sfit_curve_kind kind, size_t step,
		    double value);

// Adds the word, if there are curves and the line then has at most `end` bytes.
void sfit_curves_add(struct sfit_text *line, const struct sfit_curves *curves, size_t end);
bool sfit_curves_parse(struct sfit_span value, struct sfit_curves *curves);

// The curves of a job's nodes, on their way to being the job's.
struct sfit_curve_sum {
	double length, near_peak, most_need;
	double value[SFIT_CURVE_KINDS][SFIT_CURVE_STEPS], gpu_weight[SFIT_CURVE_STEPS];
};

// `length` reaches to the end of the last node's curves, and `most_need` is the highest of any.
void sfit_curve_sum_init(struct sfit_curve_sum *sum, double length, double most_need);

// `delay` is the whole seconds by which this node began after the first.
void sfit_curve_sum_add(struct sfit_curve_sum *sum, const struct sfit_curves *node, double delay,
			double gpus);
void sfit_curve_sum_finish(const struct sfit_curve_sum *sum, struct sfit_curves *curves);
