// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/selection.h"

#include "cli/output/progress.h"
#include "client/session.h"

#include <stdlib.h>
#include <string.h>

struct sfit_accounting *sfit_connect(struct sfit_text *why)
{
	// This has to come before the first thread.
	if (!sfit_client_init(why))
		return NULL;

	sfit_progress_start();
	struct sfit_accounting *accounting = sfit_accounting_open(why);
	sfit_progress_stop();
	return accounting;
}

bool sfit_visit_jobs(struct sfit_accounting *accounting, const struct sfit_filter *filter,
		     enum sfit_steps_wanted steps, struct sfit_visitor visitor,
		     struct sfit_text *why)
{
	visitor.progress = sfit_progress_set;
	sfit_progress_start();
	bool ok = sfit_accounting_walk(accounting, filter, steps, &visitor, why);
	sfit_progress_stop();
	return ok;
}

void sfit_jobs_add(struct sfit_jobs *jobs, struct sfit_attempt *job)
{
	if (jobs->count == jobs->capacity) {
		jobs->capacity = jobs->capacity * 2 + 16;

		void *grown = sfit_alloc(jobs->capacity, sizeof(struct sfit_attempt *));
		jobs->job = jobs->count ? memcpy(grown, jobs->job,
						 jobs->count * sizeof(struct sfit_attempt *))
					: grown;
	}
	jobs->job[jobs->count++] = job;
}

bool sfit_jobs_add_copy(const struct sfit_attempt *job, void *jobs)
{
	struct sfit_attempt *copy = sfit_attempt_copy(job);

	sfit_check_memory(copy);
	sfit_jobs_add(jobs, copy);
	return true;
}

static int compare(const void *a, const void *b, void *context)
{
	int (**order)(const struct sfit_attempt *, const struct sfit_attempt *) = context;

	return (*order)(*(struct sfit_attempt *const *)a, *(struct sfit_attempt *const *)b);
}

void sfit_jobs_sort(struct sfit_jobs *jobs,
		    int (*order)(const struct sfit_attempt *, const struct sfit_attempt *))
{
	size_t kept = 0;

	if (jobs->count)
		qsort_r(jobs->job, jobs->count, sizeof(struct sfit_attempt *), compare, &order);
	for (size_t i = 0; i < jobs->count; i++) {
		if (i + 1 == jobs->count || sfit_attempt_compare(jobs->job[i], jobs->job[i + 1]))
			jobs->job[kept++] = jobs->job[i];
	}
	jobs->count = kept;
}

bool sfit_jobs_share(const struct sfit_jobs *jobs,
		     bool (*same)(const struct sfit_attempt *, const struct sfit_attempt *))
{
	for (size_t i = 1; i < jobs->count; i++) {
		if (!same(jobs->job[i - 1], jobs->job[i]))
			return false;
	}
	return true;
}

bool sfit_same_user(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return a->uid == b->uid;
}

bool sfit_same_cluster(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return strcmp(a->cluster, b->cluster) == 0;
}

bool sfit_any_run(const struct sfit_jobs *jobs, bool (*applies)(const struct sfit_run *))
{
	for (size_t i = 0; i < jobs->count; i++) {
		if (applies(&jobs->job[i]->run))
			return true;
	}
	return false;
}

bool sfit_ran_here(const struct sfit_attempt *job)
{
	return strcmp(job->cluster, slurm_conf.cluster_name) == 0;
}
