// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit JOBID...` and `sfit [filters]`: a page for one job, a table for several.
#include "cli/commands.h"
#include "cli/report/assessment.h"
#include "cli/report/job_columns.h"
#include "cli/report/kinds.h"
#include "cli/report/named.h"
#include "common/util/clock.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RECORD_WAIT_MS 10000
#define RECORD_POLL_MS 250

enum layout {
	LAYOUT_TABLE,
	LAYOUT_PAGE,
	LAYOUT_SUMMARY, // after a table
};

struct report {
	struct sfit_report_options options;
	struct sfit_named named;
	struct sfit_columns columns;
	struct sfit_columns sort_keys;
	struct sfit_site site;
	struct sfit_jobs jobs;
	struct sfit_jobs earlier_runs;
	enum layout layout;
	struct sfit_assessment assessment;
	struct sfit_text why;
};

static void print_help(bool of_kinds)
{
	puts("Usage: sfit [report] [JOB...] [OPTION...]\n\n"
	     "Shows what jobs asked for and what they used: a report with advice for one job,\n"
	     "a table for several. A JOB is 123, 123_7, 123_[1-5], 123+1, last, or a file such\n"
	     "as slurm-123.out; 123.0 is one step. The default is your last week's jobs.\n");
	sfit_report_options_print_help(SFIT_COMMAND_REPORT);
	sfit_columns_print_help(of_kinds ? sfit_kind_columns : sfit_job_columns());
	if (!of_kinds)
		puts("\n\"sfit --kinds --help\" lists the columns of kinds.");
}

// As in sacct: one's own jobs, unless one is root or names jobs or users.
static bool choose_users(struct report *report)
{
	struct sfit_filter *filter = &report->options.filter;

	return report->options.all_users || filter->uids.length || report->named.count ||
	       getuid() == 0 || sfit_filter_add_uid(filter, getuid(), &report->why);
}

static bool read_call(struct report *report)
{
	struct sfit_report_options *options = &report->options;
	const struct sfit_column *known = options->kinds ? sfit_kind_columns : sfit_job_columns();

	if (options->only_summary && options->output == SFIT_OUTPUT_CSV)
		return sfit_fail(&report->why, "CSV has no summary; --json has");
	if (options->only_summary && options->kinds)
		return sfit_fail(&report->why, "--summary is of jobs, so try it with --kind NAME");
	if (options->as && (options->output != SFIT_OUTPUT_TEXT || options->columns))
		return sfit_fail(&report->why,
				 "--as goes without --json, --csv, --html and --format");
	if (options->merge && options->as != SFIT_SNAKEMAKE)
		return sfit_fail(&report->why, "--merge goes with --as snakemake");
	options->filter.only_ended = options->kinds;
	return sfit_named_read(&report->named, &options->jobs, &report->why) &&
	       choose_users(report) &&
	       sfit_report_options_columns(options, known, known->name, &report->columns,
					   &report->why) &&
	       (!options->sort ||
		sfit_columns_add(&report->sort_keys, known, options->sort, true, &report->why));
}

// Whether a column whose name starts so is to be shown or sorted by.
static bool needs_column(const struct report *report, const char *start)
{
	const struct sfit_columns *choices[] = {&report->columns, &report->sort_keys};

	for (size_t choice = 0; choice < SFIT_COUNT(choices); choice++) {
		for (size_t i = 0; i < choices[choice]->count; i++) {
			if (sfit_after(choices[choice]->column[i]->name, start))
				return true;
		}
	}
	return false;
}

static bool lacks_a_record(const struct report *report)
{
	for (size_t i = 0; i < report->jobs.count; i++)
		if (!report->jobs.job[i]->end || sfit_record_is_due(report->jobs.job[i]))
			return true;
	return report->jobs.count < report->named.count;
}

static bool fetch_named(struct report *report)
{
	const int64_t deadline = sfit_clock_ms() + (report->options.waits ? RECORD_WAIT_MS : 0);

	while (sfit_named_select(&report->named, &report->jobs, report->site.accounting,
				 &report->options.filter, &report->why)) {
		if (!sfit_clock_until(deadline) || !lacks_a_record(report))
			return true;
		report->jobs.count = 0;
		sfit_clock_pause(RECORD_POLL_MS);
		// Until its transaction ends, a connection sees the same snapshot of the database.
		sfit_database_commit(&report->site.accounting->database, false);
	}
	return false;
}

static bool fetch(struct report *report)
{
	const struct sfit_filter *filter = &report->options.filter;
	struct sfit_accounting *accounting = sfit_connect(&report->why);

	report->site =
		(struct sfit_site){.accounting = accounting, .margin = report->options.margin};
	if (!accounting ||
	    (report->options.sub_accounts &&
	     !sfit_add_sub_accounts(accounting, &report->options.filter, &report->why)))
		return false;
	if (report->named.count)
		return fetch_named(report);

	const struct sfit_visitor visitor = {.visit = sfit_jobs_add_copy, .context = &report->jobs};
	const bool ok = sfit_visit_jobs(accounting, filter,
					needs_column(report, "gpu_") ? SFIT_STEPS_UNRECORDED_OR_GPU
								     : SFIT_STEPS_UNRECORDED,
					visitor, &report->why);
	sfit_jobs_sort(&report->jobs, sfit_attempt_compare);
	return ok;
}

// The components of a heterogeneous job share a name, but not a request.
static bool same_work(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return sfit_same_user(a, b) && !b->het_id &&
	       (sfit_same_kind(a, b) || (a->array_id && a->array_id == b->array_id) ||
		strcmp(a->name, b->name) == 0);
}

static enum layout layout_of(const struct report *report)
{
	const struct sfit_report_options *options = &report->options;
	const struct sfit_jobs *jobs = &report->jobs;

	if (!jobs->count)
		return LAYOUT_TABLE;
	if (options->only_summary)
		return LAYOUT_SUMMARY;
	if (options->columns || options->output == SFIT_OUTPUT_CSV ||
	    (options->no_header && options->output == SFIT_OUTPUT_TEXT))
		return LAYOUT_TABLE;
	if (sfit_jobs_share(jobs, sfit_attempt_same_job))
		return report->named.count || options->filter.kinds.length ? LAYOUT_PAGE
									   : LAYOUT_TABLE;
	return sfit_jobs_share(jobs, same_work) ? LAYOUT_SUMMARY : LAYOUT_TABLE;
}

static bool find_earlier_runs(struct report *report)
{
	struct sfit_accounting *accounting = report->site.accounting;

	report->layout = layout_of(report);
	if (report->layout == LAYOUT_TABLE && !needs_column(report, "advice"))
		return true;
	return sfit_earlier_find(&report->earlier_runs, accounting, &report->jobs,
				 &report->options.filter, &report->why) &&
	       sfit_earlier_find_running(&report->site.running, accounting, &report->earlier_runs,
					 &report->why) &&
	       sfit_earlier_learn_tasks(&report->earlier_runs, accounting, &report->why);
}

// Fills in the advice columns, with what each job's own page would say.
static void advise_each(const struct report *report)
{
	struct sfit_jobs ended = {0}, evidence = {0};

	// In this order each owner is looked up once.
	sfit_earlier_add(&ended, &report->jobs);
	for (size_t i = 0; i < ended.count; i++) {
		sfit_evidence_gather(&evidence, &(struct sfit_jobs){&ended.job[i], 1, 1},
				     &report->earlier_runs);

		const struct sfit_advice advice = sfit_site_advise(&report->site, &evidence);
		ended.job[i]->advice_runs = (unsigned)advice.runs;
		ended.job[i]->advice = sfit_say_options(&advice);
	}
}

static void assess(struct report *report)
{
	const struct sfit_jobs *jobs = &report->jobs, *runs = &report->earlier_runs;
	struct sfit_assessment *assessment = &report->assessment;

	sfit_running_fetch(jobs);
	if (needs_column(report, "advice"))
		advise_each(report);
	if (report->layout == LAYOUT_PAGE)
		sfit_assess_job(assessment, jobs, runs, &report->site);
	else
		sfit_remark_on_running(&assessment->notes, jobs);
	if (report->layout == LAYOUT_SUMMARY)
		sfit_assess_runs(assessment, jobs,
				 sfit_jobs_share(jobs, sfit_same_kind) ? runs : NULL,
				 &report->site);
}

static bool find_steps(struct report *report)
{
	const struct sfit_jobs *jobs = &report->jobs;
	const struct sfit_named *named = &report->named;
	struct sfit_job_steps *steps = &report->assessment.steps;
	const bool is_page = report->layout == LAYOUT_PAGE;
	bool lacks_step = false;

	if (is_page && !sfit_job_steps_read(steps, &report->assessment.nodes.record.step_list,
					    jobs->job[jobs->count - 1], named,
					    report->site.accounting, &report->why))
		return false;
	for (size_t i = 0; i < named->count; i++)
		lacks_step |= named->id[i].step && jobs->count && !steps->were_named;
	if (lacks_step)
		sfit_text_printf(&report->why, "this is the whole job: %s\n",
				 !is_page ? "a table has no steps"
				 : jobs->job[jobs->count - 1]->end
					 ? "its record has no figures for that step alone"
					 : "its steps get their figures when it has ended");
	return true;
}

static void print_table_and_summary(const struct report *report)
{
	const bool with_table = !report->options.only_summary;

	if (with_table)
		sfit_print_jobs(&report->jobs, &report->options);
	if (report->assessment.summary.ended.count) {
		fputs(with_table ? "\n" : "", stdout);
		sfit_print_summary(&report->assessment);
		return;
	}
	if (sfit_wants_footnotes(&report->options))
		sfit_print_notes(&report->assessment.notes);
	if (!with_table)
		sfit_print_line("None of these jobs has ended, so there is nothing to sum up.");
}

// A terminal shows the end of the output, and a browser its start.
static void print_summary_and_table(const struct report *report)
{
	sfit_print_summary(&report->assessment);
	if (report->options.only_summary)
		return;
	sfit_print_heading("Each %s", report->assessment.summary.noun);
	sfit_print_jobs(&report->jobs, &report->options);
}

static const char *title_of(const struct report *report)
{
	const struct sfit_attempt *job = report->jobs.job[report->jobs.count - 1];

	if (report->layout == LAYOUT_PAGE)
		return sfit_string("Job %s (%s)", job->id, job->name);
	if (report->assessment.summary.is_array)
		return sfit_string("Array %u (%s)", job->array_id, job->name);
	return sfit_string("%s", sfit_say_count(report->jobs.count, "job").text);
}

static void print(struct report *report)
{
	const struct sfit_report_options *options = &report->options;
	const void **rows = (const void **)report->jobs.job;
	const size_t count = report->jobs.count;

	if (report->sort_keys.count && report->layout != LAYOUT_PAGE) {
		sfit_columns_add(&report->sort_keys, sfit_job_columns(), "id", true, NULL);
		sfit_sort_rows(&report->sort_keys, rows, count);
	}
	if (count)
		sfit_open_page(options, title_of(report));
	if (options->output == SFIT_OUTPUT_JSON)
		sfit_print_json("jobs", &report->columns, rows, options->only_summary ? 0 : count,
				sfit_assessment_json(&report->assessment));
	else if (options->output == SFIT_OUTPUT_CSV)
		sfit_print_csv(&report->columns, rows, count);
	else if (report->layout == LAYOUT_PAGE)
		sfit_print_page(&report->jobs, &report->assessment);
	else if (options->output == SFIT_OUTPUT_HTML && report->assessment.summary.ended.count)
		print_summary_and_table(report);
	else if (count)
		print_table_and_summary(report);
}

static bool found_all(struct report *report)
{
	const struct sfit_filter *filter = &report->options.filter;

	if (!sfit_named_check(&report->named, &report->jobs, &report->why))
		return false;
	return report->jobs.count ||
	       sfit_fail(&report->why, "no such jobs %s%s", sfit_say_period(filter).text,
			 filter->kinds.length ? "; \"sfit --kinds\" lists the kinds" : "");
}

static int run(struct report *report, int argc, char **argv)
{
	if (!sfit_report_options_parse(&report->options, SFIT_COMMAND_REPORT, argc, argv,
				       &report->why))
		return SFIT_EXIT_TROUBLE;
	if (report->options.help) {
		print_help(report->options.kinds);
		return SFIT_EXIT_OK;
	}
	if (!read_call(report) || !fetch(report))
		return SFIT_EXIT_TROUBLE;

	int status = found_all(report) ? SFIT_EXIT_OK : SFIT_EXIT_NO;
	if (report->options.kinds) {
		int of_kinds = sfit_report_kinds(&report->jobs, &report->options,
						 &report->sort_keys, &report->site, &report->why);

		return of_kinds > status ? of_kinds : status;
	}
	if (!find_earlier_runs(report))
		return SFIT_EXIT_TROUBLE;
	assess(report);
	if (!find_steps(report))
		return SFIT_EXIT_TROUBLE;
	print(report);
	return status;
}

int sfit_report_main(int argc, char **argv)
{
	static struct report report;
	int status = run(&report, argc, argv);

	sfit_accounting_close(report.site.accounting);
	return sfit_report_exit(status, &report.why);
}
