// SPDX-License-Identifier: GPL-2.0-or-later
// A job's earlier runs: the runs of the same owner and kind, on the same cluster. A list that is
// called `runs` holds jobs that have ended, each once: by kind, and then the latest first.
#pragma once

#include "cli/report/selection.h"

#define SFIT_EARLIER_RUNS 50 // that advice is based on

// 0 if the two jobs count as runs of one kind. A job that has no kind is grouped with its other
// attempts, and with the other tasks of its array.
int sfit_earlier_compare(const struct sfit_attempt *a, const struct sfit_attempt *b);
bool sfit_same_kind(const struct sfit_attempt *a, const struct sfit_attempt *b);

// By their ends. 0 only for the same attempt.
int sfit_compare_ends(const struct sfit_attempt *a, const struct sfit_attempt *b);

// Adds those of the given jobs that have ended.
void sfit_earlier_add(struct sfit_jobs *runs, const struct sfit_jobs *given);

// Also searches accounting for the latest runs of their kinds, within the filter's times if it has
// any. The queries run with the caller's own rights, and read a bounded number of jobs.
bool sfit_earlier_find(struct sfit_jobs *runs, struct sfit_accounting *accounting,
		       const struct sfit_jobs *given, const struct sfit_filter *filter,
		       struct sfit_text *why);

// Adds the running jobs of the kinds in `runs`, with their figures so far.
bool sfit_earlier_find_running(struct sfit_jobs *running, struct sfit_accounting *accounting,
			       const struct sfit_jobs *runs, struct sfit_text *why);

// The part of the runs, from `first` on, that is of one kind.
struct sfit_jobs sfit_earlier_kind_at(const struct sfit_jobs *runs, size_t first);

// Advice on CPUs needs to know how many tasks ran, which only steps show, at a query for each job.
// So one run is looked up for each kind that seems serial, and its count is used for the rest.
bool sfit_earlier_learn_tasks(const struct sfit_jobs *runs, struct sfit_accounting *accounting,
			      struct sfit_text *why);

// Replaces `evidence` by what advice on the jobs is based on: the jobs, which must have ended, and
// the latest runs of their kind in `runs`, which may be NULL. They are in the order of their ends,
// except that the job to advise on, which is the one of `jobs` that ended last, comes last.
void sfit_evidence_gather(struct sfit_jobs *evidence, const struct sfit_jobs *jobs,
			  const struct sfit_jobs *runs);
