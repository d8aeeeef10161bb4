// SPDX-License-Identifier: GPL-2.0-or-later
// Estimates a job's memory need: the most memory it ever held that the kernel could not reclaim.
//
// A sample splits the cgroup's usage into held memory and reclaimable cache, but misses a spike
// between two samples. The kernel's peak catches every spike, but includes cache. So the need is
// the largest of four estimates, numbered as in docs/internals/measuring.md:
// 1. The most held memory that a sample saw.
// 2. The kernel's peak between two samples, minus the larger of the two samples' caches.
// 3. If usage reached the limit and the cache shrank: the peak minus the cache that is left.
// 4. The peak RSS of the largest process, minus the file and shared pages that were mapped.
//
// Sizes are bytes, and NAN until something is known.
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
	// Each is the maximum so far.
	double polled;	 // rule 1
	double inferred; // rule 2
	double faulted;	 // rules 2 and 3, but only as far as page faults confirm the spike
	double room;	 // the peak between two samples, minus the later cache; caps rule 4
	double upper;	 // upper bound on the need, from the kernel's peak
	double ceiling;	 // upper bound where the kernel has no peak: held memory plus page faults
	double in_rss;	 // mapped file and shared pages; subtracted in rule 4

	double cache_growth; // the sum of all increases in cache from one sample to the next
	struct sfit_step_totals steps;
};

void sfit_need_add_poll(struct sfit_need *need, const struct sfit_sample *now);

// Adds the interval between two consecutive samples. If the cgroup is new or Slurm has recreated
// it, `before` is all zeros. `now->recent_peak` must be NAN unless it covers exactly this interval.
void sfit_need_add_interval(struct sfit_need *need, const struct sfit_sample *before,
			    const struct sfit_sample *now);

void sfit_need_add_step(struct sfit_need *need, const struct sfit_step_totals *step);

double sfit_need_estimate(const struct sfit_need *need, enum sfit_accuracy *accuracy);
