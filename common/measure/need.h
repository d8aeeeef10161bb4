// SPDX-License-Identifier: GPL-2.0-or-later
// Works out the most memory that a job needed from samples too far apart to see every spike.
// docs/record.md explains the rules. Sizes are bytes, and NAN until something is known.
#pragma once

#include "common/record/record.h"
#include "common/measure/cgroup.h"

// What slurmstepd learns of a step's processes once they have ended.
struct sfit_step_totals {
	double largest_rss;  // of any one process, with the files that it mapped
	double file_traffic; // read from or written to files on disk
	double discarded;    // written, but deleted before it reached the disk
};

struct sfit_need {
	// The largest so far of:
	double polled;	 // what a sample saw held
	double inferred; // the peak between two samples, less the cache at either
	double faulted;	 // the part of such a peak that page faults account for
	double room;	 // the peak between two samples, less the cache at the second
	double upper;	 // what could have been held unseen
	double ceiling;	 // the same without a kernel peak: what page faults could have added
	double in_rss;

	double cache_growth; // summed over the samples
	struct sfit_step_totals steps;
};

void sfit_need_add_poll(struct sfit_need *need, const struct sfit_sample *now);

// Takes the interval between two samples of one life of the cgroup. For the first sample of a life,
// `before` is all zeros. `now->recent_peak` must be unknown unless it covers just this interval.
void sfit_need_add_interval(struct sfit_need *need, const struct sfit_sample *before,
			    const struct sfit_sample *now);

void sfit_need_add_step(struct sfit_need *need, const struct sfit_step_totals *step);

double sfit_need_estimate(const struct sfit_need *need, enum sfit_accuracy *accuracy);

bool sfit_need_near_limit(const struct sfit_sample *sample);
