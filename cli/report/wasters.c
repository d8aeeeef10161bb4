// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/wasters.h"

#include "cli/output/columns.h"
#include "cli/report/notes.h"
#include "cli/report/site.h"
#include "cli/report/usage.h"

#include <search.h>
#include <stdlib.h>

#define MOST_ROWS 10

struct sfit_waster {
	struct sfit_attempt *last;
	struct sfit_usage usage;
	const char *advice;
	struct sfit_waster *next;
};

static const char *say_request(const struct sfit_run *run)
{
	return sfit_string("%s, %s%s%s, %s", sfit_say_count(run->cpus, "CPU").text,
			   run->gpus ? sfit_say_count(run->gpus, "GPU").text : "",
			   run->gpus ? ", " : "", sfit_say_mib(sfit_run_mem_granted(run)).text,
			   sfit_say_seconds(run->time_limit).text);
}

static double waste_of(const struct sfit_usage *usage)
{
	return fmax(sfit_usage_waste(usage), 0) + usage->gib.unused / SFIT_GIB_PER_CORE;
}

#define SFIT_ROW struct sfit_waster

// clang-format off
SFIT_CELL(kind, .text = row->last->kind.name)
SFIT_CELL(user, .text = row->last->user)
SFIT_CELL(runs, .number = (double)row->usage.jobs)
SFIT_CELL(cores, .number = sfit_hours_unused(&row->usage.cores))
SFIT_CELL(gib, .number = sfit_hours_unused(&row->usage.gib))
SFIT_CELL(gpus, .number = sfit_hours_unused(&row->usage.gpus))
SFIT_CELL(last_job, .text = row->last->id)
SFIT_CELL(request, .text = say_request(&row->last->run))
SFIT_CELL(advice, .text = row->advice)
SFIT_CELL(waste, .number = waste_of(&row->usage))

static const struct sfit_column columns[] = {
	SFIT_COLUMN(kind, "KIND", LONG_TEXT, "what the runs share"),
	SFIT_COLUMN(user, "USER", WORD, "their owner"),
	SFIT_COLUMN(runs, "RUNS", COUNT, "runs that ended in the period"),
	SFIT_COLUMN(cores, "UNUSED_CORE_H", NUMBER, "allocated and not used"),
	SFIT_COLUMN(gib, "UNUSED_GIB_H", NUMBER, "asked for and not needed"),
	SFIT_COLUMN(gpus, "UNUSED_GPU_H", NUMBER, "measured and not used"),
	SFIT_COLUMN(last_job, "LAST_JOB", WORD, "the run that ended last"),
	SFIT_COLUMN(request, "ITS_REQUEST", WORD, "on all its nodes together"),
	SFIT_COLUMN(advice, "ASK_FOR", OPTIONS, "from the latest runs of the kind"),
	SFIT_COLUMN(waste, "WASTE", NUMBER, "the order of the rows"),
	{0},
};
// clang-format on

static int compare_kinds(const void *left, const void *right)
{
	const struct sfit_waster *a = left, *b = right;

	return sfit_earlier_compare(a->last, b->last);
}

void sfit_wasters_add(struct sfit_wasters *wasters, const struct sfit_attempt *job)
{
	if (!*job->kind.name) {
		wasters->unnamed++;
		return;
	}

	const struct sfit_waster model = {.last = (struct sfit_attempt *)job};
	struct sfit_waster **found = tfind(&model, &wasters->tree, compare_kinds);
	struct sfit_waster *kind = found ? *found : sfit_alloc(1, sizeof(*kind));

	if (!found || sfit_compare_ends(kind->last, job) < 0) {
		free(kind->last);
		kind->last = sfit_attempt_copy(job);
		sfit_check_memory(kind->last);
	}
	if (!found) {
		sfit_check_memory(tsearch(kind, &wasters->tree, compare_kinds));
		kind->next = wasters->kinds;
		wasters->kinds = kind;
		wasters->kind_count++;
	}
	sfit_usage_add(&kind->usage, job);
}

static void choose_rows(struct sfit_wasters *wasters)
{
	struct sfit_columns keys = {0};
	size_t count = 0;

	wasters->rows = sfit_alloc(wasters->kind_count, sizeof(*wasters->rows));
	for (const struct sfit_waster *kind = wasters->kinds; kind; kind = kind->next)
		if (waste_of(&kind->usage) > 0)
			wasters->rows[count++] = kind;
	sfit_columns_add(&keys, columns, "-waste,last_job", true, NULL);
	sfit_sort_rows(&keys, wasters->rows, count);
	wasters->row_count = count < MOST_ROWS ? count : MOST_ROWS;
}

// One search serves most kinds. It reads a bounded number of jobs, so the others get their own.
static bool find_runs(struct sfit_jobs *runs, const struct sfit_wasters *wasters,
		      struct sfit_accounting *accounting, const struct sfit_filter *filter,
		      struct sfit_text *why)
{
	struct sfit_waster **rows = (struct sfit_waster **)wasters->rows;
	struct sfit_jobs lasts = {0}, evidence = {0};

	for (size_t i = 0; i < wasters->row_count; i++)
		sfit_jobs_add(&lasts, rows[i]->last);
	if (!sfit_earlier_find(runs, accounting, &lasts, filter, why))
		return false;
	for (size_t i = 0; i < wasters->row_count; i++) {
		const struct sfit_jobs last = {&rows[i]->last, 1, 1};
		struct sfit_jobs found = {0};

		sfit_evidence_gather(&evidence, &last, runs);
		if (evidence.count >= SFIT_EARLIER_RUNS || evidence.count >= rows[i]->usage.jobs)
			continue;
		if (!sfit_earlier_find(&found, accounting, &last, filter, why))
			return false;
		sfit_earlier_add(runs, &found);
	}
	return true;
}

bool sfit_wasters_advise(struct sfit_wasters *wasters, struct sfit_accounting *accounting,
			 const struct sfit_filter *filter, struct sfit_text *why)
{
	struct sfit_site site = {.accounting = accounting, .margin = SFIT_USUAL_MARGIN};
	struct sfit_jobs runs = {0}, evidence = {0};

	choose_rows(wasters);
	if (!find_runs(&runs, wasters, accounting, filter, why) ||
	    !sfit_earlier_find_running(&site.running, accounting, &runs, why) ||
	    !sfit_earlier_learn_tasks(&runs, accounting, why))
		return false;
	for (size_t i = 0; i < wasters->row_count; i++) {
		struct sfit_waster *kind = (struct sfit_waster *)wasters->rows[i];

		sfit_evidence_gather(&evidence, &(struct sfit_jobs){&kind->last, 1, 1}, &runs);

		const struct sfit_advice advice = sfit_site_advise(&site, &evidence);
		kind->advice = sfit_say_options(&advice);
	}
	return true;
}

void sfit_print_wasters(const struct sfit_wasters *wasters)
{
	struct sfit_columns shown = {0};
	bool has_gpus = false;

	if (!wasters->row_count)
		return;
	for (size_t i = 0; i < wasters->row_count; i++)
		has_gpus |= sfit_known(get_gpus(wasters->rows[i]).number);
	sfit_columns_add(&shown, columns,
			 sfit_string("kind,user,runs,cores,gib,%slast_job,request,advice",
				     has_gpus ? "gpus," : ""),
			 false, NULL);
	sfit_print_heading("The kinds of job that left the most unused");
	sfit_print_table(&shown, wasters->rows, wasters->row_count);
	sfit_print_line(
		"For the order, %d GiB count as a core, and a GPU as %d cores. \"sfit JOB\" "
		"gives the reasons for a row's advice, or for its lack.",
		SFIT_GIB_PER_CORE, SFIT_CORES_PER_GPU);
	if (wasters->unnamed)
		sfit_print_line("Left out for lack of a kind: %s.",
				sfit_say_count(wasters->unnamed, "job").text);
}
