// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit top`: where the unused core-hours, GiB-hours and GPU-hours are. Only the sums are kept.
#include "cli/commands.h"
#include "cli/report/grouping.h"
#include "cli/report/period.h"
#include "cli/report/usage.h"
#include "common/util/units.h"

#include <stdio.h>
#include <string.h>

#define ROWS_IN_A_TABLE 20

struct group {
	struct sfit_group by;
	struct sfit_usage usage;
};

#define SFIT_ROW struct group
#define ALLOCATED(of) .number = sfit_hours_allocated(&row->usage.of)
#define UNUSED(of) .number = sfit_hours_unused(&row->usage.of)
#define USED(of) .number = sfit_hours_share_used(&row->usage.of)
#define LOWER(figure) (row->usage.loans.figure + row->usage.cuts.figure)
#define LOST(hours) (LOWER(hours##_lost) + row->usage.retries.hours##_lost)

// clang-format off
SFIT_CELL(key, .text = row->by.key)
SFIT_CELL(jobs, .number = (double)row->usage.jobs)
SFIT_CELL(core_hours, ALLOCATED(cores))
SFIT_CELL(unused_core_hours, UNUSED(cores))
SFIT_CELL(cpu, USED(cores))
SFIT_CELL(gib_hours, ALLOCATED(gib))
SFIT_CELL(unused_gib_hours, UNUSED(gib))
SFIT_CELL(mem, USED(gib))
SFIT_CELL(unrecorded, .number = (double)row->usage.unrecorded)
SFIT_CELL(billing_hours, .number = row->usage.billed_jobs ? row->usage.billing_hours : NAN)
SFIT_CELL(cut, .number = (double)LOWER(attempts))
SFIT_CELL(ran_again, .number = (double)LOWER(failed))
SFIT_CELL(saved_gib_hours, .number = LOWER(gib_hours_saved))
SFIT_CELL(raised, .number = (double)row->usage.retries.attempts)
SFIT_CELL(rescued, .number = (double)row->usage.retries.completed)
SFIT_CELL(lost_core_hours, .number = LOST(core_hours))
SFIT_CELL(lost_gib_hours, .number = LOST(gib_hours))
SFIT_CELL(gpu_hours, ALLOCATED(gpus))
SFIT_CELL(unused_gpu_hours, UNUSED(gpus))
SFIT_CELL(gpu, USED(gpus))
SFIT_CELL(waste, .number = sfit_usage_waste(&row->usage))
SFIT_CELL(evicted, .number = (double)row->usage.loans.failed)
SFIT_CELL(net_gib_hours, .number = sfit_usage_net_gib_hours(&row->usage))

static struct sfit_column columns[SFIT_MAX_COLUMNS] = {
	SFIT_COLUMN(key, "KEY", LONG_TEXT, "what --by names; several also get a column each"),
	SFIT_COLUMN(jobs, "JOBS", COUNT, "attempts that ended in the period"),
	SFIT_COLUMN(core_hours, "CORE_H", NUMBER, "core-hours allocated"),
	SFIT_COLUMN(unused_core_hours, "UNUSED_CORE_H", NUMBER, "of those, not used"),
	SFIT_COLUMN(cpu, "CPU%", SHARE, "the share that was used"),
	SFIT_COLUMN(gib_hours, "GIB_H", NUMBER, "GiB-hours asked for"),
	SFIT_COLUMN(unused_gib_hours, "UNUSED_GIB_H", NUMBER, "of those, not needed"),
	SFIT_COLUMN(mem, "MEM%", SHARE, "the share that was needed"),
	SFIT_COLUMN(unrecorded, "UNRECORDED", COUNT, "jobs counted by Slurm's own figures, or by none"),
	SFIT_COLUMN(billing_hours, "BILLING_H", NUMBER, "billing hours that Slurm charged"),
	SFIT_COLUMN(cut, "CUT", COUNT, "attempts for which sizing reserved less than was asked for"),
	SFIT_COLUMN(ran_again, "RAN_AGAIN", COUNT, "of those, had to run again for that reason"),
	SFIT_COLUMN(saved_gib_hours, "SAVED_GIB_H", NUMBER, "GiB-hours that the others did not reserve"),
	SFIT_COLUMN(raised, "RAISED", COUNT, "attempts that a retry gave more memory"),
	SFIT_COLUMN(rescued, "RESCUED", COUNT, "of those, completed"),
	SFIT_COLUMN(lost_core_hours, "LOST_CORE_H", NUMBER, "core-hours of ran_again, and of retries that failed"),
	SFIT_COLUMN(lost_gib_hours, "LOST_GIB_H", NUMBER, "GiB-hours of the same attempts"),
	SFIT_COLUMN(gpu_hours, "GPU_H", NUMBER, "GPU-hours that were measured"),
	SFIT_COLUMN(unused_gpu_hours, "UNUSED_GPU_H", NUMBER, "of those, not used"),
	SFIT_COLUMN(gpu, "GPU%", SHARE, "the share that was used"),
	SFIT_COLUMN(waste, "WASTE", NUMBER, "the usual order: unused core-hours, and 16 for a GPU-hour"),
	// Scripts count the columns of CSV, so those of --by go before these.
	SFIT_COLUMN(evicted, "EVICTED", COUNT, "attempts that were evicted when their node ran short"),
	SFIT_COLUMN(net_gib_hours, "NET_GIB_H", NUMBER, "GiB-hours that lending saved, less those of evicted attempts"),
};
#define COLUMNS_AFTER_GROUPINGS 2
// clang-format on

struct top {
	struct sfit_report_options options;
	struct sfit_accounting *accounting;
	struct sfit_groups groups;
	struct sfit_text by_names; // with commas between them
	bool is_weighted;	   // some job was not billed by its CPUs
	int64_t limit;		   // 0 for none
	struct sfit_columns shown;
	struct sfit_columns sort_keys;
	struct group total;
	struct sfit_period *period; // only for a page of HTML
	struct sfit_text why;
};

static void print_help(void)
{
	puts("Usage: sfit top [OPTION...]\n\n"
	     "Shows who or what left the most core-hours, GiB-hours and GPU-hours unused. It\n"
	     "covers all users' jobs that ended in the period. It also shows what sizing and\n"
	     "retries saved and cost.\n");
	sfit_report_options_print_help(SFIT_COMMAND_TOP);
	sfit_columns_print_help(columns);
}

// If --by names several, they are added to the other columns.
static bool read_groupings(struct top *top)
{
	const struct sfit_columns *by = &top->groups.by;
	const char *list = top->options.by ? top->options.by : "user";
	struct sfit_column *next = columns;

	if (!sfit_groupings_read(&top->groups.by, list, &top->why))
		return false;
	while (next->name)
		next++;
	next -= COLUMNS_AFTER_GROUPINGS;
	if (by->count > 1)
		memmove(next + by->count, next, COLUMNS_AFTER_GROUPINGS * sizeof(*next));
	for (size_t i = 0; i < by->count; i++) {
		sfit_text_printf(&top->by_names, "%s%s", i ? "," : "", by->column[i]->name);
		if (by->count == 1) {
			columns[0].heading = by->column[i]->heading;
			continue;
		}
		*next = *by->column[i];
		if (by->column[i] == &sfit_groupings[SFIT_BY_USER])
			next->kind = SFIT_COLUMN_WORD; // as in the table of jobs
		next++;
	}
	return true;
}

// Without weights, billing hours only repeat the core-hours.
static bool choose_columns(struct top *top)
{
	const char *usual = sfit_string(
		"%s,jobs,core_hours,unused_core_hours,cpu,gib_hours,unused_gib_hours,mem%s%s",
		top->groups.by.count > 1 ? sfit_text_str(&top->by_names) : "key",
		top->total.usage.gpus.jobs ? ",gpu_hours,unused_gpu_hours,gpu" : "",
		top->is_weighted ? ",billing_hours" : "");

	return sfit_report_options_columns(&top->options, columns, usual, &top->shown, &top->why);
}

static bool read_call(struct top *top)
{
	const struct sfit_report_options *options = &top->options;

	top->limit = sfit_is_for_programs(options) ? 0 : ROWS_IN_A_TABLE;
	if (options->limit && (sfit_parse_integer(options->limit, &top->limit) || top->limit < 0))
		return sfit_fail(&top->why, "--limit takes a number of rows, or 0 for all");
	top->options.filter.only_ended = true;
	top->options.filter.is_for_kinds |= options->output == SFIT_OUTPUT_HTML;
	return read_groupings(top) && choose_columns(top) &&
	       sfit_columns_add(&top->sort_keys, columns, options->sort ? options->sort : "-waste",
				true, &top->why) &&
	       sfit_columns_add(&top->sort_keys, columns, "key", true, &top->why);
}

static const char *part_of(const struct top *top, enum sfit_grouping by,
			   const struct sfit_attempt *job, struct sfit_phrase *day)
{
	const char *const parts[] = {
		[SFIT_BY_USER] = job->user,	      [SFIT_BY_ACCOUNT] = job->account,
		[SFIT_BY_PARTITION] = job->partition, [SFIT_BY_NAME] = job->name,
		[SFIT_BY_KIND] = job->kind.name,
	};

	if (by == SFIT_BY_QOS)
		return sfit_accounting_qos_name(top->accounting, job->qos_id);
	if (by != SFIT_BY_DAY)
		return parts[by];
	*day = sfit_say("%.10s", sfit_say_date(job->end).text);
	return day->text;
}

static bool add_job(const struct sfit_attempt *job, void *context)
{
	struct top *top = context;
	struct sfit_group model = {0};
	struct sfit_phrase day;

	if (!sfit_run_ended(&job->run))
		return true;
	for (size_t i = 0; i < top->groups.by.count; i++) {
		const enum sfit_grouping by = top->groups.by.column[i] - sfit_groupings;

		model.part[by] = part_of(top, by, job, &day);
	}

	struct group *group = sfit_group_for(&top->groups, &model, sizeof(*group));

	sfit_usage_add(&group->usage, job);
	sfit_usage_add(&top->total.usage, job);
	if (top->period)
		sfit_period_add(top->period, job);
	top->is_weighted |= sfit_known(job->billing) && job->billing != job->run.cpus;
	return true;
}

static bool add_up(struct top *top)
{
	const struct sfit_visitor visitor = {.visit = add_job, .context = top};

	top->total.by.key = top->total.by.part[top->groups.by.column[0] - sfit_groupings] =
		"(total)";
	if (top->options.output == SFIT_OUTPUT_HTML &&
	    !(top->period = sfit_period_begin(&top->options, &top->why)))
		return false;
	if (!(top->accounting = sfit_connect(&top->why)))
		return false;

	bool ok = (!top->options.sub_accounts ||
		   sfit_add_sub_accounts(top->accounting, &top->options.filter, &top->why)) &&
		  sfit_visit_jobs(top->accounting, &top->options.filter, SFIT_STEPS_UNRECORDED,
				  visitor, &top->why) &&
		  (!top->period || sfit_period_finish(top->period, top->accounting, &top->why));
	sfit_accounting_close(top->accounting);
	return ok && choose_columns(top);
}

// `rows` has room for one more.
static void print_text(const struct top *top, const void **rows, size_t count)
{
	const struct group *total = &top->total;

	if (top->options.no_header) {
		sfit_print_table(&top->shown, rows, count);
		return;
	}
	if (top->period) {
		sfit_print_period(top->period);
		sfit_print_heading("By %s", sfit_text_str(&top->by_names));
	} else {
		printf("Jobs that ended %s\n\n", sfit_say_period(&top->options.filter).text);
	}
	rows[count] = total;
	sfit_print_table(&top->shown, rows, count + (top->groups.count > 1));
	if (count < top->groups.count)
		sfit_print_line("The total includes %zu more rows, which --limit 0 shows.",
				top->groups.count - count);
	if (!top->period)
		sfit_print_sizing(&total->usage);
	sfit_print_gaps(&total->usage);
}

static void print(const struct top *top)
{
	const void **rows = sfit_alloc(top->groups.count + 1, sizeof(*rows));
	json_t *rest = json_pack("{s:s}", "by", sfit_text_str(&top->by_names));
	size_t count = top->groups.count;

	for (size_t i = 0; i < count; i++)
		rows[i] = top->groups.rows[i];
	sfit_sort_rows(&top->sort_keys, rows, count);
	if (top->limit && (size_t)top->limit < count)
		count = (size_t)top->limit;
	if (!sfit_export_period(&top->options, "groups", &top->shown, rows, count, rest) && count)
		print_text(top, rows, count);
}

static int run(struct top *top, int argc, char **argv)
{
	if (!sfit_report_options_parse(&top->options, SFIT_COMMAND_TOP, argc, argv, &top->why))
		return SFIT_EXIT_TROUBLE;
	if (top->options.help) {
		print_help();
		return SFIT_EXIT_OK;
	}
	if (!read_call(top) || !add_up(top))
		return SFIT_EXIT_TROUBLE;
	print(top);
	if (top->groups.count)
		return SFIT_EXIT_OK;
	sfit_fail(&top->why, "no such jobs ended %s", sfit_say_period(&top->options.filter).text);
	return SFIT_EXIT_NO;
}

int sfit_top_main(int argc, char **argv)
{
	static struct top top;

	return sfit_report_exit(run(&top, argc, argv), &top.why);
}
