// SPDX-License-Identifier: GPL-2.0-or-later
// Running totals for a job's GPUs on one node. The GPU reader stores them as one line, "sfit-gpus1
// ...". Unknown figures are NAN. Sizes are bytes, durations seconds and energy joules.
#pragma once

#include "common/record/node_report.h"

#define SFIT_MOST_GPUS 64 // on a node, counting MIG instances
#define SFIT_GPU_TALLY_MAX_LENGTH 8192

// What a GPU did since its last reading. `use` and `idle` are percent.
struct sfit_gpu_reading {
	double use, idle;
	double held, total;
	double energy;
	bool is_instant; // `use` is a snapshot, not a mean since the last reading
};

#define SFIT_NO_GPU_READING ((struct sfit_gpu_reading){NAN, NAN, NAN, NAN, NAN, false})
#define SFIT_GPU_ACCOUNT_PARTS 9

struct sfit_gpu_account {
	struct sfit_gpu_id id;
	union {
		struct {
			double seen;	   // seconds for which the GPU gave readings
			double timed;	   // the part of `seen` in which its use was known
			double busy, idle; // parts of `timed`
			double held, total;
			double energy;
			double use_now;
			double by_snapshots; // the part of `timed` that only snapshots cover
		};
		double part[SFIT_GPU_ACCOUNT_PARTS];
	};
};

struct sfit_gpu_tally {
	double sampled; // monotonic
	double pause;	// until the next reading
	size_t count;
	struct sfit_gpu_account account[SFIT_MOST_GPUS];
};

void sfit_gpu_tally_init(struct sfit_gpu_tally *tally);

// `seconds` is the time that the reading covers, 0 for a GPU's first.
void sfit_gpu_tally_add(struct sfit_gpu_tally *tally, struct sfit_gpu_id id,
			const struct sfit_gpu_reading *reading, double seconds);

// The mean use over the GPUs at the last reading, or NAN if that is overdue at `monotonic`.
double sfit_gpu_tally_use_now(const struct sfit_gpu_tally *tally, double monotonic);

// Both set the GPU figures of a job that has been on the node for `span` seconds. A GPU that was
// read for too little of that time is left out. A GPU's use is unknown if it may have worked
// between readings. _sum() is for a running job. _report() follows the last reading, and also lists
// each GPU.
void sfit_gpu_tally_sum(const struct sfit_gpu_tally *tally, double span,
			double figure[SFIT_FIGURE_COUNT]);
void sfit_gpu_tally_report(const struct sfit_gpu_tally *tally, double span,
			   struct sfit_node_report *report);

// The line ends with a newline. Parsing anything else gives an empty tally.
void sfit_gpu_tally_format(const struct sfit_gpu_tally *tally, struct sfit_text *line);
void sfit_gpu_tally_parse(struct sfit_span text, struct sfit_gpu_tally *tally);
