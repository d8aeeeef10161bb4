// SPDX-License-Identifier: GPL-2.0-or-later
// Lists of jobs, and how a report reads its jobs from slurmdbd and from the controller.
#pragma once

#include "cli/accounting/query.h"
#include "cli/output/memory.h"

// Start from {0}. The list and its jobs last until the command exits.
struct sfit_jobs {
	struct sfit_attempt **job;
	size_t count;
	size_t capacity;
};

void sfit_jobs_add(struct sfit_jobs *jobs, struct sfit_attempt *job);

// Adds a copy to a struct sfit_jobs, and returns true, as a visitor does.
bool sfit_jobs_add_copy(const struct sfit_attempt *job, void *jobs);

// Of several copies of one attempt, only the last is kept.
void sfit_jobs_sort(struct sfit_jobs *jobs,
		    int (*order)(const struct sfit_attempt *, const struct sfit_attempt *));

// Whether each job has that in common with the next.
bool sfit_jobs_share(const struct sfit_jobs *jobs,
		     bool (*same)(const struct sfit_attempt *, const struct sfit_attempt *));
bool sfit_same_user(const struct sfit_attempt *a, const struct sfit_attempt *b);
bool sfit_same_cluster(const struct sfit_attempt *a, const struct sfit_attempt *b);

bool sfit_any_run(const struct sfit_jobs *jobs, bool (*applies)(const struct sfit_run *));
bool sfit_ran_here(const struct sfit_attempt *job); // on this cluster

// sfit_accounting_open() and sfit_accounting_walk(), which show progress if slurmdbd is slow.
struct sfit_accounting *sfit_connect(struct sfit_text *why);
bool sfit_visit_jobs(struct sfit_accounting *accounting, const struct sfit_filter *filter,
		     enum sfit_steps_wanted steps, struct sfit_visitor visitor,
		     struct sfit_text *why);

// Gives the running jobs of this cluster their figures so far, as far as the caller may see them.
// If the controller does not answer, the jobs stay as they are.
void sfit_running_fetch(const struct sfit_jobs *jobs);
