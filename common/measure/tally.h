// SPDX-License-Identifier: GPL-2.0-or-later
// The totals and maxima so far of one attempt of a job on one node. All its steps add their samples
// to the same tally, which does not grow. It is stored as one line: "sfit-tally1 steps=2 ...".
// Figures are NAN when unknown; sizes are bytes, and durations seconds.
#pragma once

#include "common/measure/need.h"
#include "common/measure/trace.h"
#include "common/record/node_report.h"

#define SFIT_TALLY_MAX_LENGTH 2048

// Durations come from the monotonic clock, since the wall clock may be set while a job runs.
struct sfit_moment {
	double unix_time;
	double monotonic;
};

struct sfit_tally {
	double boot;  // sfit_this_boot(). The monotonic times are valid only in that boot
	double owner; // the job's uid
	struct sfit_moment began;
	double sampled;	    // monotonic: the last sample
	double batch_began; // monotonic; unknown unless the batch script is running
	double steps;
	double open_steps; // steps that have not ended, without the extern step
	double gaps;	   // times that sampling was late or failed; unknown if never
	double has_extern; // known once the extern step has been counted
	bool extern_has_ended;
	double interval;     // after which the next sample is due
	double sampler_rank; // of the step that sampled last: extern 2, batch 1, others 0

	// The figures so far. `limit`, `cpus` and `cores` are the job's part of the node by Slurm,
	// `runtime` is the batch step's, and `need` is worked out only for the report.
	SFIT_FIGURE_MEMBERS;
	double cpuset_threads; // the hardware that the job is confined to
	double cpuset_cores;

	// The mean use of the job's GPUs at the last sample, 0 to 100. `gpu` is the run's mean.
	double gpu_now;

	// Known if the cgroup was in use before the first step, as when an earlier attempt left it.
	double inherited_peak;
	double inherited_held;

	struct sfit_sample last;
	double stat_lags_since; // monotonic; known while memory.stat lags the usage
	struct sfit_need memory;

	double busy_since; // monotonic: the start of the window that `busiest` is next taken over
	double busy_cputime;

	struct sfit_trace trace;

	struct sfit_steps step_list; // of the steps that have ended
	double held_before_srun; // the most that a sample saw; known once srun has started a step
	double named_now;	 // the memory that srun's options have named for running steps
	double open_oom;	 // OOM kills that `oom` gets only when their steps end

	// File I/O of the steps that have ended. A sample adds that of the running processes.
	double steps_read, steps_written;
	double walk_called, walked; // monotonic: see walker.h
};

struct sfit_moment sfit_moment_now(void);

// Makes an empty tally.
void sfit_tally_init(struct sfit_tally *tally, struct sfit_moment began);

// Takes a sample from before any task of this attempt has run. That usage is not counted.
void sfit_tally_set_baseline(struct sfit_tally *tally, const struct sfit_sample *sample);

// `tasks_gone` says that the job has no task left on this node.
void sfit_tally_add_sample(struct sfit_tally *tally, const struct sfit_sample *sample,
			   double monotonic, bool tasks_gone);

// Adds OOM kills that samples do not count, as on cgroup v1. An unknown number changes nothing.
void sfit_tally_add_oom(struct sfit_tally *tally, double kills);

// Adds the file traffic of a step that has ended.
void sfit_tally_add_traffic(struct sfit_tally *tally, double read, double written);

// Fills in what was measured, and leaves the report's job, node, job_start and ended alone.
// If the report already has `cpus`, that is kept.
void sfit_tally_report(const struct sfit_tally *tally, struct sfit_node_report *report);

// The line has a newline at its end; whatever follows that is ignored.
void sfit_tally_format(const struct sfit_tally *tally, struct sfit_text *line);
bool sfit_tally_parse(const char *text, size_t length, struct sfit_tally *tally,
		      struct sfit_text *why);
