// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit JOBID...` and `sfit [filters]`: a page for one job, a table for several.
#include "cli/commands.h"
#include "cli/report/job_columns.h"
#include "cli/report/json.h"
#include "cli/report/options.h"
#include "cli/output/export.h"
#include "cli/report/page.h"
#include "cli/report/selection.h"
#include "cli/report/site.h"

#include <argz.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum layout {
	LAYOUT_TABLE,
	LAYOUT_PAGE,
	LAYOUT_SUMMARY, // after a table
};

struct report {
	struct sfit_report_options options;
	struct sfit_jobid *ids;
	size_t id_count;
	struct sfit_columns columns;
	struct sfit_columns sort_keys;
	struct sfit_accounting *accounting;
	struct sfit_selection selection;
	enum layout layout;
	struct sfit_assessment assessment;
	struct sfit_text why;
};

static void print_help(void)
{
	puts("Usage: sfit [report] [JOB...] [OPTION...]\n\n"
	     "Shows what jobs asked for beside what they used: a page with advice for one job,\n"
	     "a table for several. A JOB is 123, 123_7, 123+1 or a file such as slurm-123.out.\n"
	     "With none, your jobs of the last week.\n");
	sfit_report_options_print_help(SFIT_COMMAND_REPORT);
	sfit_columns_print_help(sfit_job_columns());
}

static bool read_ids(struct report *report)
{
	const struct sfit_strings *jobs = &report->options.jobs;

	report->ids = calloc(argz_count(jobs->argz, jobs->length) + 1, sizeof(*report->ids));
	if (!report->ids)
		return sfit_fail(&report->why, "out of memory");
	for (char *word = NULL; (word = argz_next(jobs->argz, jobs->length, word));) {
		if (!*word || sfit_jobid_parse(word, &report->ids[report->id_count++]))
			continue;
		sfit_text_add(&report->why, "\"");
		sfit_text_add_escaped(&report->why, word);
		return sfit_fail(&report->why, "\" is not a command, a job ID such as 123, 123_7 "
					       "or 123+1, or a file such as slurm-123.out");
	}
	return true;
}

// As in sacct: one's own jobs, unless one is root or names jobs or users.
static bool choose_users(struct report *report)
{
	struct sfit_strings *uids = &report->options.filter.uids;
	char uid[16];

	if (report->options.all_users || uids->length || report->id_count || getuid() == 0)
		return true;
	snprintf(uid, sizeof(uid), "%u", getuid());
	return sfit_strings_add(uids, uid, &report->why);
}

static bool read_call(struct report *report)
{
	const struct sfit_report_options *options = &report->options;

	if (options->only_summary && options->output == SFIT_OUTPUT_CSV)
		return sfit_fail(&report->why, "CSV has no summary; --json has");
	return read_ids(report) && choose_users(report) &&
	       sfit_report_options_columns(options, sfit_job_columns(), "id", &report->columns,
					   &report->why) &&
	       (!options->sort || sfit_columns_add(&report->sort_keys, sfit_job_columns(),
						   options->sort, true, &report->why));
}

static bool has_gpu_figures(const struct sfit_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++) {
		if (strncmp(columns->column[i]->name, "gpu_", 4) == 0)
			return true;
	}
	return false;
}

static bool fetch(struct report *report)
{
	enum sfit_steps_wanted steps = SFIT_STEPS_UNRECORDED;

	if (has_gpu_figures(&report->columns) || has_gpu_figures(&report->sort_keys))
		steps = SFIT_STEPS_UNRECORDED_OR_GPU;
	// Advice on CPUs needs to know how many tasks ran.
	if (report->options.filter.names.length)
		steps = SFIT_STEPS_ALL;
	report->accounting = sfit_connect(&report->why);
	return report->accounting &&
	       sfit_select(&report->selection, report->accounting, &report->options.filter,
			   report->ids, report->id_count, steps, &report->why);
}

static bool all_share(const struct sfit_selection *selection,
		      bool (*same)(const struct sfit_attempt *, const struct sfit_attempt *))
{
	for (size_t i = 1; i < selection->count; i++) {
		if (!same(selection->job[0], selection->job[i]))
			return false;
	}
	return true;
}

static bool same_user(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return a->uid == b->uid;
}

static bool same_cluster(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return strcmp(a->cluster, b->cluster) == 0;
}

// The components of a heterogeneous job share a name, but not a request.
static bool same_work(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return same_user(a, b) && !b->het_id &&
	       ((a->array_id && a->array_id == b->array_id) || strcmp(a->name, b->name) == 0);
}

static enum layout layout_of(const struct report *report)
{
	const struct sfit_selection *selection = &report->selection;

	if (!selection->count)
		return LAYOUT_TABLE;
	if (report->options.only_summary)
		return LAYOUT_SUMMARY;
	if (report->options.columns || report->options.output == SFIT_OUTPUT_CSV)
		return LAYOUT_TABLE;
	if (all_share(selection, sfit_attempt_same_job))
		return report->id_count ? LAYOUT_PAGE : LAYOUT_TABLE;
	return all_share(selection, same_work) ? LAYOUT_SUMMARY : LAYOUT_TABLE;
}

static const struct sfit_attempt *const *jobs_of(const struct report *report)
{
	return (const struct sfit_attempt *const *)report->selection.job;
}

static bool assess(struct report *report)
{
	const struct sfit_attempt *const *jobs = jobs_of(report);
	size_t count = report->selection.count;
	struct sfit_loaded_site site;

	report->layout = layout_of(report);
	if (report->layout == LAYOUT_TABLE)
		return true;

	sfit_site_load(&site, report->accounting, jobs[count - 1]);
	bool ok = report->layout == LAYOUT_PAGE
			  ? sfit_assess_job(&report->assessment, jobs[count - 1], &site.site)
			  : sfit_assess_runs(&report->assessment, jobs, count, &site.site);
	sfit_site_unload(&site);
	return ok;
}

static bool any_run(const struct report *report, bool (*applies)(const struct sfit_run *))
{
	for (size_t i = 0; i < report->selection.count; i++) {
		if (applies(&report->selection.job[i]->run))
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

static void print_footnotes(const struct report *report)
{
	size_t damaged = 0;
	size_t newer = 0;

	for (size_t i = 0; i < report->selection.count; i++) {
		damaged += report->selection.job[i]->record_status == SFIT_RECORD_DAMAGED;
		newer += report->selection.job[i]->record_status == SFIT_RECORD_NEWER;
	}
	if (any_run(report, has_slurms_figures))
		puts("~ Slurm's own figure, for lack of a record");
	if (damaged || newer)
		printf("Unreadable records: %zu damaged, %zu from a newer sfit; -o +record shows "
		       "which\n",
		       damaged, newer);
}

static bool print_table(struct report *report)
{
	const struct sfit_selection *selection = &report->selection;
	const char *chosen = report->options.columns;
	bool one_user = all_share(selection, same_user);
	char usual[128];

	// At 80 columns there is room for the limit or for the user.
	snprintf(usual, sizeof(usual), "id,%s%sname,state,elapsed,time,cpus,%s,need,%smem",
		 all_share(selection, same_cluster) ? "" : "cluster,", one_user ? "" : "user,",
		 any_run(report, has_threads) ? "core" : "cpu", one_user ? "limit," : "");
	if (!sfit_report_options_columns(&report->options, sfit_job_columns(), usual,
					 &report->columns, NULL) ||
	    !sfit_print_table(&report->columns, (const void *const *)selection->job,
			      selection->count))
		return false;
	if (!chosen || *chosen == '+')
		print_footnotes(report);
	return true;
}

static bool print_text(struct report *report)
{
	bool with_table = !report->options.only_summary;

	if (!report->selection.count)
		return true;
	if (report->layout == LAYOUT_PAGE)
		return sfit_print_page(jobs_of(report), report->selection.count,
				       &report->assessment);
	if (with_table && !print_table(report))
		return false;
	if (!report->assessment.summary.count)
		return with_table ||
		       puts("None of these jobs has ended, so there is nothing to sum up.");
	if (with_table)
		putchar('\n');
	return sfit_print_summary(&report->assessment);
}

static bool print(struct report *report)
{
	const void **rows = (const void **)report->selection.job;
	size_t count = report->selection.count;

	if (report->sort_keys.count && report->layout != LAYOUT_PAGE) {
		if (!sfit_columns_add(&report->sort_keys, sfit_job_columns(), "id", true, NULL))
			return false;
		sfit_sort_rows(&report->sort_keys, rows, count);
	}
	switch (report->options.output) {
	case SFIT_OUTPUT_JSON:
		return sfit_print_json("jobs", &report->columns, rows,
				       report->options.only_summary ? 0 : count,
				       sfit_assessment_json(&report->assessment));
	case SFIT_OUTPUT_CSV:
		return sfit_print_csv(&report->columns, rows, count);
	default:
		return print_text(report);
	}
}

// Names the jobs that were asked for and not found. False if there are any, or none was found.
static bool found_all(struct report *report)
{
	const struct sfit_filter *filter = &report->options.filter;
	size_t missing = 0;

	for (size_t i = 0; i < report->id_count; i++) {
		if (sfit_selection_find(&report->selection, &report->ids[i]))
			continue;
		sfit_text_add(&report->why, missing++ ? ", " : "job ");
		sfit_jobid_format(&report->ids[i], &report->why);
	}
	if (missing)
		return sfit_fail(&report->why, " not found in accounting, or not recorded yet");
	if (!report->selection.count)
		return sfit_fail(&report->why, "no such jobs %s", sfit_say_period(filter).text);
	return true;
}

static int run(struct report *report, int argc, char **argv)
{
	if (!sfit_report_options_parse(&report->options, SFIT_COMMAND_REPORT, argc, argv,
				       &report->why))
		return SFIT_EXIT_TROUBLE;
	if (report->options.help) {
		print_help();
		return SFIT_EXIT_OK;
	}
	if (!read_call(report) || !fetch(report))
		return SFIT_EXIT_TROUBLE;

	int status = found_all(report) ? SFIT_EXIT_OK : SFIT_EXIT_NO;
	if (assess(report) && print(report))
		return status;
	sfit_text_truncate(&report->why, 0);
	sfit_fail(&report->why, "out of memory");
	return SFIT_EXIT_TROUBLE;
}

int sfit_report_main(int argc, char **argv)
{
	struct report report = {0};
	int status = run(&report, argc, argv);

	sfit_assessment_free(&report.assessment);
	sfit_selection_free(&report.selection);
	sfit_accounting_close(report.accounting);
	free(report.ids);
	sfit_report_options_free(&report.options);
	return sfit_report_exit(status, &report.why);
}
