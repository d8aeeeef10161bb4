// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit top`: where the unused core-hours and GiB-hours are. Only the sums are kept.
#include "cli/commands.h"
#include "cli/report/options.h"
#include "cli/output/export.h"
#include "cli/output/progress.h"
#include "cli/report/selection.h"
#include "common/units/units.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS_IN_A_TABLE 20

// Over the jobs for which the use is known, so that an unknown one is neither waste nor use.
struct hours {
	size_t jobs;
	double allocated;
	double unused;
};

struct group {
	const char *key;
	size_t jobs;
	size_t unrecorded;
	struct hours cores;
	struct hours gib;
	struct group *next;
};

enum grouping { BY_USER, BY_ACCOUNT, BY_PARTITION, BY_NAME };

static const struct {
	const char *name, *heading;
} groupings[] = {
	[BY_USER] = {"user", "USER"},
	[BY_ACCOUNT] = {"account", "ACCOUNT"},
	[BY_PARTITION] = {"partition", "PARTITION"},
	[BY_NAME] = {"name", "NAME"},
};

#define CELL(name, ...)                                                                            \
	static struct sfit_cell get_##name(const void *row)                                        \
	{                                                                                          \
		const struct group *group = row;                                                   \
		return (struct sfit_cell){__VA_ARGS__};                                            \
	}
#define SUM(of, figure) .number = group->of.jobs ? group->of.figure : NAN
#define USED(of) (1 - group->of.unused / group->of.allocated)

// clang-format off
CELL(key, .text = group->key)
CELL(jobs, .number = (double)group->jobs)
CELL(core_hours, SUM(cores, allocated))
CELL(unused_core_hours, SUM(cores, unused))
CELL(cpu, .number = USED(cores))
CELL(gib_hours, SUM(gib, allocated))
CELL(unused_gib_hours, SUM(gib, unused))
CELL(mem, .number = USED(gib))
CELL(unrecorded, .number = (double)group->unrecorded)

static struct sfit_column columns[] = {
	SFIT_COLUMN(key, "KEY", LONG_TEXT, "the user, account, partition or job name"),
	SFIT_COLUMN(jobs, "JOBS", COUNT, "attempts that ended in the period"),
	SFIT_COLUMN(core_hours, "CORE_H", NUMBER, "core-hours allocated"),
	SFIT_COLUMN(unused_core_hours, "UNUSED_CORE_H", NUMBER, "of those, not used"),
	SFIT_COLUMN(cpu, "CPU%", SHARE, "the share that was used"),
	SFIT_COLUMN(gib_hours, "GIB_H", NUMBER, "GiB-hours allocated"),
	SFIT_COLUMN(unused_gib_hours, "UNUSED_GIB_H", NUMBER, "of those, not needed"),
	SFIT_COLUMN(mem, "MEM%", SHARE, "the share that was needed"),
	SFIT_COLUMN(unrecorded, "UNRECORDED", COUNT, "jobs counted by Slurm's own figures, or by none"),
	{0},
};
// clang-format on

struct top {
	struct sfit_report_options options;
	enum grouping by;
	size_t limit; // 0 for none
	struct sfit_columns shown;
	struct sfit_columns sort_keys;
	void *tree; // of the groups, by key
	struct group *groups;
	size_t group_count;
	struct group total;
	struct sfit_text why;
};

static void print_help(void)
{
	puts("Usage: sfit top [OPTION...]\n\n"
	     "Shows who or what left the most core-hours and GiB-hours unused, over all users'\n"
	     "jobs that ended in the period.\n");
	sfit_report_options_print_help(SFIT_COMMAND_TOP);
	sfit_columns_print_help(columns);
}

static bool read_grouping(struct top *top)
{
	const char *name = top->options.by ? top->options.by : "user";

	for (top->by = 0; top->by < SFIT_COUNT(groupings); top->by++) {
		if (strcasecmp(name, groupings[top->by].name) == 0) {
			columns[0].heading = groupings[top->by].heading;
			return true;
		}
	}
	return sfit_fail(&top->why, "--by takes user, account, partition or name");
}

static bool read_limit(struct top *top)
{
	int64_t limit = top->options.output == SFIT_OUTPUT_TEXT ? ROWS_IN_A_TABLE : 0;

	if (top->options.limit && (sfit_parse_integer(top->options.limit, &limit) || limit < 0))
		return sfit_fail(&top->why, "--limit takes a number of rows, or 0 for all");
	top->limit = (size_t)limit;
	return true;
}

static bool read_call(struct top *top)
{
	const struct sfit_report_options *options = &top->options;

	top->options.filter.only_ended = true;
	return read_grouping(top) && read_limit(top) &&
	       sfit_report_options_columns(
		       options, columns,
		       "key,jobs,core_hours,unused_core_hours,cpu,gib_hours,unused_gib_hours,mem",
		       &top->shown, &top->why) &&
	       sfit_columns_add(&top->sort_keys, columns,
				options->sort ? options->sort : "-unused_core_hours", true,
				&top->why) &&
	       sfit_columns_add(&top->sort_keys, columns, "key", true, &top->why);
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct group *)a)->key, ((const struct group *)b)->key);
}

static struct group *group_for(struct top *top, const char *key)
{
	struct group **found = tfind(&(struct group){.key = key}, &top->tree, compare_keys);

	if (found)
		return *found;

	size_t key_size = strlen(key) + 1;
	struct group *group = malloc(sizeof(*group) + key_size);
	if (!group)
		return NULL;
	*group = (struct group){.key = memcpy(group + 1, key, key_size), .next = top->groups};
	if (!tsearch(group, &top->tree, compare_keys)) {
		free(group);
		return NULL;
	}
	top->group_count++;
	return top->groups = group;
}

static void add_hours(struct hours *hours, double allocated, double unused)
{
	if (!sfit_known(unused))
		return;
	hours->jobs++;
	hours->allocated += allocated;
	hours->unused += unused;
}

static void add_run(struct group *group, const struct sfit_run *run)
{
	double hours = run->elapsed / 3600;

	group->jobs++;
	group->unrecorded += !sfit_run_was_measured(run);
	add_hours(&group->cores, run->cpus * hours, sfit_run_unused_cpu_hours(run));
	add_hours(&group->gib, run->mem_allocated / 1024 * hours, sfit_run_unused_gib_hours(run));
}

static bool add_job(const struct sfit_attempt *job, void *context)
{
	struct top *top = context;
	const char *const keys[] = {
		[BY_USER] = job->user,
		[BY_ACCOUNT] = job->account,
		[BY_PARTITION] = job->partition,
		[BY_NAME] = job->name,
	};

	if (!sfit_run_ended(&job->run))
		return true;

	struct group *group = group_for(top, keys[top->by]);
	if (!group)
		return false;
	add_run(group, &job->run);
	add_run(&top->total, &job->run);
	return true;
}

static bool add_up(struct top *top)
{
	const struct sfit_visitor visitor = {add_job, top, sfit_progress_set};
	struct sfit_accounting *accounting = sfit_connect(&top->why);

	if (!accounting)
		return false;
	sfit_progress_start();
	bool ok = sfit_accounting_walk(accounting, &top->options.filter, SFIT_STEPS_UNRECORDED,
				       &visitor, &top->why);
	sfit_progress_stop();
	sfit_accounting_close(accounting);
	return ok;
}

// `rows` has room for one more.
static bool print_text(const struct top *top, const void **rows, size_t count)
{
	const struct group *total = &top->total;

	if (!count)
		return true;
	printf("Jobs that ended %s\n\n", sfit_say_period(&top->options.filter).text);
	rows[count] = total;
	if (!sfit_print_table(&top->shown, rows, count + (top->group_count > 1)))
		return false;
	if (count < top->group_count)
		printf("The total includes %zu more rows, which --limit 0 shows.\n",
		       top->group_count - count);
	if (total->unrecorded)
		printf("Slurm's own figures stand in for %s without a record.\n",
		       sfit_say_count(total->unrecorded, "job").text);
	if (total->cores.jobs < total->jobs || total->gib.jobs < total->jobs)
		printf("Left out for lack of a figure: %s from core-hours, %zu from GiB-hours.\n",
		       sfit_say_count(total->jobs - total->cores.jobs, "job").text,
		       total->jobs - total->gib.jobs);
	return true;
}

static bool print_json(const struct top *top, const void **rows, size_t count)
{
	const struct sfit_filter *filter = &top->options.filter;

	return sfit_print_json(
		"groups", &top->shown, rows, count,
		json_pack("{s:s, s:o, s:o}", "by", groupings[top->by].name, "start",
			  sfit_json_figure(SFIT_COLUMN_DATE, (double)sfit_filter_start(filter)),
			  "end",
			  sfit_json_figure(SFIT_COLUMN_DATE, (double)sfit_filter_end(filter))));
}

static bool print(const struct top *top)
{
	const void **rows = calloc(top->group_count + 1, sizeof(*rows));
	size_t count = 0;
	bool ok;

	if (!rows)
		return false;
	for (const struct group *group = top->groups; group; group = group->next)
		rows[count++] = group;
	sfit_sort_rows(&top->sort_keys, rows, count);
	if (top->limit && top->limit < count)
		count = top->limit;

	if (top->options.output == SFIT_OUTPUT_JSON)
		ok = print_json(top, rows, count);
	else if (top->options.output == SFIT_OUTPUT_CSV)
		ok = sfit_print_csv(&top->shown, rows, count);
	else
		ok = print_text(top, rows, count);
	free(rows);
	return ok;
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
	if (!print(top)) {
		sfit_fail(&top->why, "out of memory");
		return SFIT_EXIT_TROUBLE;
	}
	if (top->group_count)
		return SFIT_EXIT_OK;
	sfit_fail(&top->why, "no such jobs ended %s", sfit_say_period(&top->options.filter).text);
	return SFIT_EXIT_NO;
}

int sfit_top_main(int argc, char **argv)
{
	struct top top = {.total.key = "(total)"};
	int status = run(&top, argc, argv);

	tdestroy(top.tree, free);
	sfit_report_options_free(&top.options);
	return sfit_report_exit(status, &top.why);
}
