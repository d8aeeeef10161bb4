// SPDX-License-Identifier: GPL-2.0-or-later
// The hours that a set of jobs was given and left unused, and what sizing and retries did to them.
#pragma once

#include "client/attempt.h"

#define SFIT_CORES_PER_GPU 16 // only for the order of rows
#define SFIT_GIB_PER_CORE 4   // likewise; about the ratio of a common node

// Over the jobs for which the use is known, so that an unknown one is neither waste nor use.
struct sfit_hours {
	size_t jobs;
	double allocated;
	double unused;
};

// What `sizing: auto` or `retry` did.
struct sfit_sized_runs {
	size_t attempts, failed, completed;
	double core_hours_lost, gib_hours_lost; // by those that failed
	double gib_hours_saved;			// by the others
};

// Start from {0}.
struct sfit_usage {
	size_t jobs;
	size_t unrecorded;
	struct sfit_hours cores, gib, gpus;
	size_t gpu_jobs;
	size_t billed_jobs;
	double billing_hours;
	struct sfit_sized_runs loans, cuts, retries; // the cuts are release 1.1's lower limits
};

// The job must have ended.
void sfit_usage_add(struct sfit_usage *usage, const struct sfit_attempt *job);

// Each is NAN if no job has the figure.
double sfit_hours_allocated(const struct sfit_hours *hours);
double sfit_hours_unused(const struct sfit_hours *hours);
double sfit_hours_share_used(const struct sfit_hours *hours);
double sfit_usage_waste(const struct sfit_usage *usage); // in core-hours, with GPUs but not memory

// The GiB-hours that lending saved, less those of evicted attempts.
double sfit_usage_net_gib_hours(const struct sfit_usage *usage);

// A sentence each for lending, cuts and retries, if there were any.
void sfit_print_sizing(const struct sfit_usage *usage);

// A line for each way in which the sums are not complete.
void sfit_print_gaps(const struct sfit_usage *usage);
