// SPDX-License-Identifier: GPL-2.0-or-later
// What single job steps used. A job can have any number of steps, so a list keeps those that matter
// most. The tally, the node report and the record share this form, which
// docs/internals/record-format.md describes:
//
//	step.ID=NEED/CPUTIME/CPUS/START/SECONDS/OOM/FLOOR
#pragma once

#include "common/record/figure.h"

#define SFIT_MOST_STEPS 12
#define SFIT_STEP_PARTS 8
#define SFIT_BATCH_STEP "batch"

// Unknown figures are NAN.
struct sfit_step_use {
	char id[12]; // as sacct has it after the dot: a number, "batch" or "interactive"
	union {
		struct {
			double need; // MiB, on the node with most
			double cputime, cpus;
			double start, seconds; // `start` counts from the start of the curves
			double oom;	       // processes killed for lack of memory
			double is_floor;       // 1 if `need` is a lower bound
			double nodes_missing;  // of the step's, until their reports are merged
		};
		double part[SFIT_STEP_PARTS];
	};
};

// In no order. Start from {0}.
struct sfit_steps {
	size_t count;
	struct sfit_step_use step[SFIT_MOST_STEPS + 1]; // the last is room for choosing
};

// Adds a step, or another node's part of one. A full list drops the step that matters least.
void sfit_steps_put(struct sfit_steps *steps, const struct sfit_step_use *use);

// Adds a word for each step, without those that matter least if the line would pass `end` bytes.
void sfit_steps_add(struct sfit_text *line, const struct sfit_steps *steps, size_t end);

// Whether the word is a step's; and reading such a word, which is false for a bad value.
bool sfit_is_step_key(struct sfit_span key);
bool sfit_steps_parse(struct sfit_span key, struct sfit_span value, struct sfit_steps *steps);
