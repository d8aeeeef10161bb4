// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/table.h"

#include "cli/report/job_columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_owners(const void *a, const void *b)
{
	return sfit_earlier_compare(*(struct sfit_attempt *const *)a,
				    *(struct sfit_attempt *const *)b);
}

static bool advise_on(struct sfit_attempt *job, const struct sfit_earlier *earlier,
		      struct sfit_site *site, struct sfit_evidence *evidence)
{
	const struct sfit_attempt *subject = job;

	if (!sfit_evidence_gather(evidence, &subject, 1, earlier))
		return false;

	struct sfit_advice advice = sfit_evidence_advise(evidence, site);
	job->advice_runs = (unsigned)advice.runs;
	job->advice = strdup(sfit_say_options(&advice).text);
	return job->advice;
}

bool sfit_advise_each(const struct sfit_selection *selection, const struct sfit_earlier *earlier,
		      struct sfit_site *site)
{
	struct sfit_attempt **jobs = calloc(selection->count + 1, sizeof(struct sfit_attempt *));
	struct sfit_evidence evidence = {0};
	bool ok = true;

	if (!jobs)
		return false;
	// In this order each owner is looked up once.
	for (size_t i = 0; i < selection->count; i++)
		jobs[i] = selection->job[i];
	qsort(jobs, selection->count, sizeof(struct sfit_attempt *), compare_owners);
	for (size_t i = 0; ok && i < selection->count; i++)
		ok = !sfit_run_ended(&jobs[i]->run) || advise_on(jobs[i], earlier, site, &evidence);
	sfit_evidence_free(&evidence);
	free(jobs);
	return ok;
}

static bool any_run(const struct sfit_selection *selection,
		    bool (*applies)(const struct sfit_run *))
{
	for (size_t i = 0; i < selection->count; i++) {
		if (applies(&selection->job[i]->run))
			return true;
	}
	return false;
}

static bool has_threads(const struct sfit_run *run)
{
	return sfit_run_threads_per_core(run) > 1;
}

static bool has_slurms_figures(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_SLURM &&
	       (sfit_known(run->cpu_share) || sfit_known(run->need));
}

static bool has_floor(const struct sfit_run *run)
{
	return sfit_need_is_floor(run) && sfit_known(run->need);
}

static void print_footnotes(const struct sfit_selection *selection)
{
	size_t damaged = 0;
	size_t newer = 0;

	for (size_t i = 0; i < selection->count; i++) {
		damaged += selection->job[i]->record_status == SFIT_LINE_DAMAGED;
		newer += selection->job[i]->record_status == SFIT_LINE_NEWER;
	}
	if (any_run(selection, has_slurms_figures))
		puts("~ Slurm's own figure, for lack of a record");
	if (any_run(selection, has_floor))
		puts("+ At least this much: the job was killed, or not all of it was measured");
	if (any_run(selection, sfit_run_was_cut) || any_run(selection, sfit_run_was_raised))
		puts("sfit changed the memory of some; -o +asked,given shows how");
	if (damaged || newer)
		printf("Unreadable records: %zu damaged, %zu from a newer sfit; -o +record shows "
		       "which\n",
		       damaged, newer);
}

bool sfit_table_has_footnotes(const struct sfit_report_options *options)
{
	return !options->no_header && (!options->columns || *options->columns == '+');
}

static bool is_live(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_LIVE;
}

static bool has_live_gpus(const struct sfit_run *run)
{
	return is_live(run) && sfit_known(run->gpu_idle_for);
}

static bool has_gpu_use(const struct sfit_run *run)
{
	return sfit_known(run->recorded.gpu);
}

bool sfit_print_jobs(const struct sfit_selection *selection,
		     const struct sfit_report_options *options)
{
	struct sfit_columns columns;
	bool one_user = sfit_selection_shares(selection, sfit_same_user);
	char usual[128];

	// At 80 columns there is room for the limit or for the user.
	snprintf(usual, sizeof(usual), "id,%s%sname,state,elapsed,time,cpus,%s,need,%smem%s%s%s",
		 sfit_selection_shares(selection, sfit_same_cluster) ? "" : "cluster,",
		 one_user ? "" : "user,", any_run(selection, has_threads) ? "core" : "cpu",
		 one_user ? "limit," : "", any_run(selection, has_gpu_use) ? ",gpu" : "",
		 any_run(selection, has_live_gpus) ? ",gpu_idle_for" : "",
		 any_run(selection, is_live) ? ",age" : "");
	if (!sfit_report_options_columns(options, sfit_job_columns(), usual, &columns, NULL) ||
	    !sfit_print_table(&columns, (const void *const *)selection->job, selection->count))
		return false;
	if (sfit_table_has_footnotes(options))
		print_footnotes(selection);
	return true;
}
