// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit top`: where the unused core-hours, GiB-hours and GPU-hours are. Only the sums are kept.
#include "cli/commands.h"
#include "cli/report/options.h"
#include "cli/output/progress.h"
#include "cli/report/savings.h"
#include "cli/report/selection.h"
#include "common/util/span.h"
#include "common/util/units.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS_IN_A_TABLE 20
#define CORES_PER_GPU 16 // only for the order of the rows

// Over the jobs for which the use is known, so that an unknown one is neither waste nor use.
struct hours {
	size_t jobs;
	double allocated;
	double unused;
};

enum grouping { BY_USER, BY_ACCOUNT, BY_PARTITION, BY_NAME, BY_KIND, BY_QOS, BY_DAY, GROUPINGS };

struct group {
	const char *key;	     // its parts, with slashes between them
	const char *part[GROUPINGS]; // "" for those that do not group
	size_t jobs;
	size_t unrecorded;
	struct hours cores;
	struct hours gib;
	struct hours gpus;
	size_t gpu_jobs;
	double billing_hours; // NAN if no job has any
	struct sfit_savings savings;
	struct group *next;
};

#define CELL(name, ...)                                                                            \
	static struct sfit_cell get_##name(const void *row)                                        \
	{                                                                                          \
		const struct group *group = row;                                                   \
		return (struct sfit_cell){__VA_ARGS__};                                            \
	}
#define SUM(of, figure) .number = group->of.jobs ? group->of.figure : NAN
#define LOST(hours) (group->savings.by_cuts.hours + group->savings.by_retries.hours)
#define USED(of) (1 - group->of.unused / group->of.allocated)

static double waste_of(const struct group *group)
{
	return group->cores.jobs || group->gpus.jobs
		       ? group->cores.unused + CORES_PER_GPU * group->gpus.unused
		       : NAN;
}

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
CELL(billing_hours, .number = group->billing_hours)
CELL(cut, .number = (double)group->savings.cut)
CELL(ran_again, .number = (double)group->savings.ran_again)
CELL(saved_gib_hours, .number = group->savings.gib_hours)
CELL(raised, .number = (double)group->savings.raised)
CELL(rescued, .number = (double)group->savings.rescued)
CELL(lost_core_hours, .number = LOST(core_hours))
CELL(lost_gib_hours, .number = LOST(gib_hours))
CELL(gpu_hours, SUM(gpus, allocated))
CELL(unused_gpu_hours, SUM(gpus, unused))
CELL(gpu, .number = USED(gpus))
CELL(waste, .number = waste_of(group))
CELL(user, .text = group->part[BY_USER])
CELL(account, .text = group->part[BY_ACCOUNT])
CELL(partition, .text = group->part[BY_PARTITION])
CELL(name, .text = group->part[BY_NAME])
CELL(kind, .text = group->part[BY_KIND])
CELL(qos, .text = group->part[BY_QOS])
CELL(day, .text = group->part[BY_DAY])

// With several keys, theirs are added to the other columns.
static const struct sfit_column groupings[GROUPINGS] = {
	[BY_USER] = SFIT_COLUMN(user, "USER", WORD, ""),
	[BY_ACCOUNT] = SFIT_COLUMN(account, "ACCOUNT", LONG_TEXT, ""),
	[BY_PARTITION] = SFIT_COLUMN(partition, "PARTITION", LONG_TEXT, ""),
	[BY_NAME] = SFIT_COLUMN(name, "NAME", LONG_TEXT, ""),
	[BY_KIND] = SFIT_COLUMN(kind, "KIND", LONG_TEXT, ""),
	[BY_QOS] = SFIT_COLUMN(qos, "QOS", LONG_TEXT, ""),
	[BY_DAY] = SFIT_COLUMN(day, "DAY", WORD, ""),
};

static struct sfit_column columns[SFIT_MAX_COLUMNS] = {
	SFIT_COLUMN(key, "KEY", LONG_TEXT, "what --by names; several also get a column each"),
	SFIT_COLUMN(jobs, "JOBS", COUNT, "attempts that ended in the period"),
	SFIT_COLUMN(core_hours, "CORE_H", NUMBER, "core-hours allocated"),
	SFIT_COLUMN(unused_core_hours, "UNUSED_CORE_H", NUMBER, "of those, not used"),
	SFIT_COLUMN(cpu, "CPU%", SHARE, "the share that was used"),
	SFIT_COLUMN(gib_hours, "GIB_H", NUMBER, "GiB-hours allocated"),
	SFIT_COLUMN(unused_gib_hours, "UNUSED_GIB_H", NUMBER, "of those, not needed"),
	SFIT_COLUMN(mem, "MEM%", SHARE, "the share that was needed"),
	SFIT_COLUMN(unrecorded, "UNRECORDED", COUNT, "jobs counted by Slurm's own figures, or by none"),
	SFIT_COLUMN(billing_hours, "BILLING_H", NUMBER, "billing hours that Slurm charged"),
	SFIT_COLUMN(cut, "CUT", COUNT, "attempts that sizing gave less memory than was asked for"),
	SFIT_COLUMN(ran_again, "RAN_AGAIN", COUNT, "of those, failed and were run again"),
	SFIT_COLUMN(saved_gib_hours, "SAVED_GIB_H", NUMBER, "GiB-hours that the other cuts saved"),
	SFIT_COLUMN(raised, "RAISED", COUNT, "attempts that a retry gave more memory"),
	SFIT_COLUMN(rescued, "RESCUED", COUNT, "of those, completed"),
	SFIT_COLUMN(lost_core_hours, "LOST_CORE_H", NUMBER, "of cuts that ran again, and retries that failed"),
	SFIT_COLUMN(lost_gib_hours, "LOST_GIB_H", NUMBER, "GiB-hours, likewise"),
	SFIT_COLUMN(gpu_hours, "GPU_H", NUMBER, "GPU-hours that were measured"),
	SFIT_COLUMN(unused_gpu_hours, "UNUSED_GPU_H", NUMBER, "of those, not used"),
	SFIT_COLUMN(gpu, "GPU%", SHARE, "the share that was used"),
	SFIT_COLUMN(waste, "WASTE", NUMBER, "the usual order: unused core-hours, and 16 for a GPU-hour"),
};
// clang-format on

struct top {
	struct sfit_report_options options;
	struct sfit_accounting *accounting;
	enum grouping by[GROUPINGS];
	size_t by_count;
	struct sfit_text by_names; // with commas between them
	bool is_weighted;	   // some job was not billed by its CPUs
	size_t limit;		   // 0 for none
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
	     "Shows who or what left the most core-hours, GiB-hours and GPU-hours unused, over\n"
	     "all users' jobs that ended in the period, and what sizing and retries saved and\n"
	     "cost.\n");
	sfit_report_options_print_help(SFIT_COMMAND_TOP);
	sfit_columns_print_help(columns);
}

static bool add_grouping(struct top *top, struct sfit_span name)
{
	enum grouping by = 0;

	while (by < GROUPINGS && !(strlen(groupings[by].name) == name.length &&
				   strncasecmp(name.start, groupings[by].name, name.length) == 0))
		by++;
	if (by == GROUPINGS)
		return sfit_fail(&top->why,
				 "--by takes user, account, partition, name, kind, qos or "
				 "day, or several with commas");
	for (size_t i = 0; i < top->by_count; i++) {
		if (top->by[i] == by)
			return true;
	}
	sfit_text_printf(&top->by_names, "%s%s", top->by_count ? "," : "", groupings[by].name);
	top->by[top->by_count++] = by;
	return true;
}

static bool read_groupings(struct top *top)
{
	const char *list = top->options.by ? top->options.by : "user";
	struct sfit_span rest = {list, strlen(list)};
	struct sfit_column *next = columns;

	do {
		if (!add_grouping(top, sfit_span_cut(&rest, ',')))
			return false;
	} while (rest.length);

	if (top->by_count == 1) {
		columns[0].heading = groupings[top->by[0]].heading;
		return true;
	}
	while (next->name)
		next++;
	for (size_t i = 0; i < top->by_count; i++)
		*next++ = groupings[top->by[i]];
	return true;
}

// Without weights, billing hours only repeat the core-hours.
static bool choose_columns(struct top *top)
{
	char usual[256];

	snprintf(usual, sizeof(usual),
		 "%s,jobs,core_hours,unused_core_hours,cpu,gib_hours,unused_gib_hours,mem%s%s",
		 top->by_count > 1 ? sfit_text_str(&top->by_names) : "key",
		 top->total.gpus.jobs ? ",gpu_hours,unused_gpu_hours,gpu" : "",
		 top->is_weighted ? ",billing_hours" : "");
	return sfit_report_options_columns(&top->options, columns, usual, &top->shown, &top->why);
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
	return read_groupings(top) && read_limit(top) && choose_columns(top) &&
	       sfit_columns_add(&top->sort_keys, columns, options->sort ? options->sort : "-waste",
				true, &top->why) &&
	       sfit_columns_add(&top->sort_keys, columns, "key", true, &top->why);
}

static int compare_keys(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; i < GROUPINGS && !order; i++)
		order = a->part[i] == b->part[i] ? 0 : strcmp(a->part[i], b->part[i]);
	return order;
}

// The group and its strings are one block.
static struct group *new_group(const struct top *top, const struct group *model)
{
	size_t size = 0;

	for (size_t i = 0; i < top->by_count; i++)
		size += strlen(model->part[top->by[i]]) + 1;

	struct group *group = malloc(sizeof(*group) + 2 * size);
	if (!group)
		return NULL;

	char *part = (char *)(group + 1), *key = part + size;
	*group = *model;
	group->key = key;
	for (size_t i = 0; i < top->by_count; i++) {
		const char *text = model->part[top->by[i]];

		group->part[top->by[i]] = part;
		part = stpcpy(part, text) + 1;
		key = stpcpy(i ? stpcpy(key, "/") : key, text);
	}
	return group;
}

static struct group *group_for(struct top *top, const struct group *model)
{
	struct group **found = tfind(model, &top->tree, compare_keys);

	if (found)
		return *found;

	struct group *group = new_group(top, model);
	if (!group)
		return NULL;
	group->next = top->groups;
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

static void add_run(struct group *group, const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	double hours = run->elapsed / 3600;

	if (sfit_known(job->billing))
		group->billing_hours =
			fmax(group->billing_hours, 0) + sfit_attempt_billing_hours(job);
	sfit_savings_add(&group->savings, job);
	group->jobs++;
	group->unrecorded += !sfit_run_was_measured(run);
	add_hours(&group->cores, run->cpus * hours, sfit_run_unused_cpu_hours(run));
	add_hours(&group->gib, run->mem_allocated / 1024 * hours, sfit_run_unused_gib_hours(run));
	add_hours(&group->gpus, run->recorded.gpus_measured * hours,
		  sfit_run_unused_gpu_hours(run));
	group->gpu_jobs += run->gpus || sfit_known(run->recorded.gpu);
}

static const char *part_of(const struct top *top, enum grouping by, const struct sfit_attempt *job,
			   struct sfit_phrase *day)
{
	const char *const parts[] = {
		[BY_USER] = job->user, [BY_ACCOUNT] = job->account, [BY_PARTITION] = job->partition,
		[BY_NAME] = job->name, [BY_KIND] = job->kind.name,
	};

	if (by == BY_QOS)
		return sfit_accounting_qos_name(top->accounting, job->qos_id);
	if (by != BY_DAY)
		return parts[by];
	*day = sfit_say_figure(SFIT_COLUMN_DATE, (double)job->end);
	day->text[strcspn(day->text, " ")] = '\0';
	return day->text;
}

static struct group empty_group(void)
{
	struct group group = {.billing_hours = NAN};

	for (size_t i = 0; i < GROUPINGS; i++)
		group.part[i] = "";
	return group;
}

static bool add_job(const struct sfit_attempt *job, void *context)
{
	struct top *top = context;
	struct group model = empty_group();
	struct sfit_phrase day;

	if (!sfit_run_ended(&job->run))
		return true;
	for (size_t i = 0; i < top->by_count; i++)
		model.part[top->by[i]] = part_of(top, top->by[i], job, &day);

	struct group *group = group_for(top, &model);
	if (!group)
		return false;
	add_run(group, job);
	add_run(&top->total, job);
	top->is_weighted |= sfit_known(job->billing) && job->billing != job->run.cpus;
	return true;
}

static bool add_up(struct top *top)
{
	const struct sfit_visitor visitor = {
		.visit = add_job, .context = top, .progress = sfit_progress_set};

	top->total = empty_group();
	top->total.key = top->total.part[top->by[0]] = "(total)";
	if (!(top->accounting = sfit_connect(&top->why)))
		return false;
	sfit_progress_start();
	bool ok = sfit_accounting_walk(top->accounting, &top->options.filter, SFIT_STEPS_UNRECORDED,
				       &visitor, &top->why);
	sfit_progress_stop();
	sfit_accounting_close(top->accounting);
	return ok && choose_columns(top);
}

// `rows` has room for one more.
static bool print_text(const struct top *top, const void **rows, size_t count)
{
	const struct group *total = &top->total;

	if (!count)
		return true;
	if (top->options.no_header)
		return sfit_print_table(&top->shown, rows, count);
	printf("Jobs that ended %s\n\n", sfit_say_period(&top->options.filter).text);
	rows[count] = total;
	if (!sfit_print_table(&top->shown, rows, count + (top->group_count > 1)))
		return false;
	if (count < top->group_count)
		printf("The total includes %zu more rows, which --limit 0 shows.\n",
		       top->group_count - count);
	sfit_savings_print(&total->savings);
	if (total->unrecorded)
		printf("Slurm's own figures stand in for %s without a record.\n",
		       sfit_say_count(total->unrecorded, "job").text);
	if (total->cores.jobs < total->jobs || total->gib.jobs < total->jobs)
		printf("Left out for lack of a figure: %s from core-hours, %zu from GiB-hours.\n",
		       sfit_say_count(total->jobs - total->cores.jobs, "job").text,
		       total->jobs - total->gib.jobs);
	if (total->gpus.jobs < total->gpu_jobs)
		printf("GPU use was not measured in %s with GPUs, so the waste may be higher.\n",
		       sfit_say_count(total->gpu_jobs - total->gpus.jobs, "job").text);
	return true;
}

static bool print_json(const struct top *top, const void **rows, size_t count)
{
	return sfit_print_json(
		"groups", &top->shown, rows, count,
		sfit_period_json(json_pack("{s:s}", "by", sfit_text_str(&top->by_names)),
				 &top->options.filter));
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
	struct top top = {0};
	int status = run(&top, argc, argv);

	tdestroy(top.tree, free);
	sfit_text_free(&top.by_names);
	sfit_report_options_free(&top.options);
	return sfit_report_exit(status, &top.why);
}
