// SPDX-License-Identifier: GPL-2.0-or-later
// What a replay found, added up for all jobs or for groups of them.
#pragma once

#include "cli/output/columns.h"
#include "cli/replay/joblog.h"

enum sfit_grouping {
	SFIT_BY_USER,
	SFIT_BY_ACCOUNT,
	SFIT_BY_PARTITION,
	SFIT_BY_NAME,
	SFIT_BY_KIND,
	SFIT_BY_QOS,
	SFIT_BY_DAY,
	SFIT_GROUPINGS
};

struct sfit_totals {
	const char *key;		  // the parts, with slashes between them
	const char *part[SFIT_GROUPINGS]; // NULL for those that do not group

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

// The columns that --by can name, in the order of enum sfit_grouping. Their rows are totals.
extern const struct sfit_column sfit_replay_groupings[];

void sfit_add_to_totals(struct sfit_totals *totals, const struct sfit_logged_job *job);

// An array of `count` groups, in `pool`, which also tells whether memory ran out.
struct sfit_totals **sfit_group_jobs(const struct sfit_joblog *joblog,
				     const struct sfit_columns *by, struct sfit_pool *pool,
				     size_t *count);

// Whether the job has to run twice, or may have to where it is not placed on nodes.
static inline bool sfit_runs_twice(const struct sfit_logged_job *job)
{
	return job->partition ? job->is_evicted : sfit_needed_more(job);
}
