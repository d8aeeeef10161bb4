// SPDX-License-Identifier: GPL-2.0-or-later
// What a replay found, added up for all jobs or for groups of them.
#pragma once

#include "cli/replay/joblog.h"
#include "cli/report/grouping.h"

struct sfit_totals {
	struct sfit_group group;

	size_t jobs, refused, changed;
	size_t judged;	   // that ended, and have a figure for memory
	size_t unrecorded; // of those, the ones whose figure is Slurm's
	size_t cut;	   // that would have had a lower reservation
	size_t not_judged; // of those, the ones without a figure
	size_t retried;	   // and the ones that needed more than the reservation
	size_t placed;	   // on nodes

	// Without nodes, a job that needed more counts as requeued just before its end.
	size_t requeued;
	double core_hours, core_hours_lost;
	double gib_hours_before, gib_hours_after; // the second includes both attempts
	double hours_gained;			  // by which the jobs would have ended sooner
};

void sfit_add_to_totals(struct sfit_totals *totals, const struct sfit_logged_job *job);

// The rows are totals.
struct sfit_groups sfit_group_jobs(const struct sfit_joblog *joblog, const struct sfit_columns *by);

// Whether the job has to run twice, or may have to where it is not placed on nodes.
static inline bool sfit_runs_twice(const struct sfit_logged_job *job)
{
	return job->partition ? job->is_evicted : sfit_needed_more(job);
}
