// SPDX-License-Identifier: GPL-2.0-or-later
// Runs past jobs on nodes, under a simple scheduler and the guard.
// docs/internals/replay.md has the rules.
#pragma once

#include "cli/replay/joblog.h"
#include "cli/replay/nodes.h"
#include "cli/report/waits.h"

// Shares are from 0 to 1, and times are seconds. NAN if there is nothing to divide by.
struct sfit_queue_result {
	double cpu_busy;     // with work that was not lost
	double waiting;	     // the share of the time in which some job waited
	double memory_bound; // and that in which one lacked nothing but memory
	struct sfit_waits waits;
	double duration; // from the first arrival to the last end
	size_t requeued;
	double core_hours_lost;
};

// Start from {0}, with `nodes` started.
struct sfit_replay_queue {
	struct sfit_replay_nodes nodes;
	bool is_full; // all jobs arrive at once
	struct sfit_logged_job **jobs;
	size_t count;
	size_t left_out; // jobs that ran, but fit no known nodes
	int64_t cpus;
	struct sfit_waits real_waits; // as accounting has them
	struct sfit_queue_result result[SFIT_PASSES];
};

// Takes the job if it ran to its end and its request fits the partition.
void sfit_queue_admit(struct sfit_replay_queue *queue, struct sfit_logged_job *job,
		      const char *partition);

// Fills in `result`, and each job's waits and loss.
void sfit_queue_simulate(struct sfit_replay_queue *queue);
