// SPDX-License-Identifier: GPL-2.0-or-later
// A job's earlier runs: the runs of the same owner and kind, on the same cluster.
#pragma once

#include "cli/report/selection.h"

#define SFIT_EARLIER_RUNS 50

// 0 if the two jobs count as runs of one kind. A job that has no kind is grouped with its other
// attempts, and with the other tasks of its array.
int sfit_earlier_compare(const struct sfit_attempt *a, const struct sfit_attempt *b);

// Below 0 if `a` ended first. 0 only for the same attempt.
int sfit_compare_ends(const struct sfit_attempt *a, const struct sfit_attempt *b);

// Start from {0}.
struct sfit_earlier {
	struct sfit_attempt **job; // that have ended, each once: by kind, then the latest first
	size_t count;
	struct sfit_selection found; // from accounting
};

// Only sorts the given jobs, which must outlive the result. False if memory ran out.
bool sfit_earlier_among(struct sfit_earlier *runs, const struct sfit_selection *given);

// Also searches accounting for the latest runs of their kinds, within the filter's times if it has
// any. The queries run with the caller's own rights, and read a bounded number of jobs.
bool sfit_earlier_find(struct sfit_earlier *runs, struct sfit_accounting *accounting,
		       const struct sfit_selection *given, const struct sfit_filter *filter,
		       struct sfit_text *why);

// How many jobs from `first` on are of one kind.
size_t sfit_earlier_span(const struct sfit_earlier *runs, size_t first);

// Finds the latest runs of the job's kind, from `*first` on, and returns their number. They are
// SFIT_EARLIER_RUNS that completed, timed out or had an OOM kill, and any others in between.
size_t sfit_earlier_latest(const struct sfit_earlier *runs, const struct sfit_attempt *job,
			   size_t *first);

// Advice on CPUs needs to know how many tasks ran, which only steps show, at a query for each job.
// So one run is looked up for each kind that seems serial, and its count is used for the rest.
bool sfit_earlier_learn_tasks(struct sfit_earlier *runs, struct sfit_accounting *accounting,
			      struct sfit_text *why);

void sfit_earlier_free(struct sfit_earlier *runs);
