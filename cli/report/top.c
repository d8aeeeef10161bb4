// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit top`: where the unused core-hours, GiB-hours and GPU-hours are. Only the sums are kept.
#include "cli/commands.h"
#include "cli/report/options.h"
#include "cli/report/selection.h"
#include "common/util/units.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

#define ROWS_IN_A_TABLE 20
#define CORES_PER_GPU 16 // only for the order of the rows

// Over the jobs for which the use is known, so that an unknown one is neither waste nor use.
struct hours {
	size_t jobs;
	double allocated;
	double unused;
};

// What `sizing: auto` or `retry` did.
struct sized {
	size_t attempts, failed, completed;
	double core_hours_lost, gib_hours_lost; // by those that failed
	double gib_hours_saved;			// by the others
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
	double billing_hours;		   // NAN if no job has any
	struct sized loans, cuts, retries; // the cuts are release 1.1's lower limits
	struct group *next;
};

#define SFIT_ROW struct group
#define SUM(of, figure) .number = row->of.jobs ? row->of.figure : NAN
#define LOWER(figure) (row->loans.figure + row->cuts.figure)
#define LOST(hours) (LOWER(hours##_lost) + row->retries.hours##_lost)
#define USED(of) (1 - row->of.unused / row->of.allocated)

static double waste_of(const struct group *group)
{
	return group->cores.jobs || group->gpus.jobs
		       ? group->cores.unused + CORES_PER_GPU * group->gpus.unused
		       : NAN;
}

// clang-format off
SFIT_CELL(key, .text = row->key)
SFIT_CELL(jobs, .number = (double)row->jobs)
SFIT_CELL(core_hours, SUM(cores, allocated))
SFIT_CELL(unused_core_hours, SUM(cores, unused))
SFIT_CELL(cpu, .number = USED(cores))
SFIT_CELL(gib_hours, SUM(gib, allocated))
SFIT_CELL(unused_gib_hours, SUM(gib, unused))
SFIT_CELL(mem, .number = USED(gib))
SFIT_CELL(unrecorded, .number = (double)row->unrecorded)
SFIT_CELL(billing_hours, .number = row->billing_hours)
SFIT_CELL(cut, .number = (double)LOWER(attempts))
SFIT_CELL(ran_again, .number = (double)LOWER(failed))
SFIT_CELL(saved_gib_hours, .number = LOWER(gib_hours_saved))
SFIT_CELL(raised, .number = (double)row->retries.attempts)
SFIT_CELL(rescued, .number = (double)row->retries.completed)
SFIT_CELL(lost_core_hours, .number = LOST(core_hours))
SFIT_CELL(lost_gib_hours, .number = LOST(gib_hours))
SFIT_CELL(gpu_hours, SUM(gpus, allocated))
SFIT_CELL(unused_gpu_hours, SUM(gpus, unused))
SFIT_CELL(gpu, .number = USED(gpus))
SFIT_CELL(waste, .number = waste_of(row))
SFIT_CELL(evicted, .number = (double)row->loans.failed)
SFIT_CELL(net_gib_hours, .number = row->loans.gib_hours_saved - row->loans.gib_hours_lost)
SFIT_CELL(user, .text = row->part[BY_USER])
SFIT_CELL(account, .text = row->part[BY_ACCOUNT])
SFIT_CELL(partition, .text = row->part[BY_PARTITION])
SFIT_CELL(name, .text = row->part[BY_NAME])
SFIT_CELL(kind, .text = row->part[BY_KIND])
SFIT_CELL(qos, .text = row->part[BY_QOS])
SFIT_CELL(day, .text = row->part[BY_DAY])

// If --by names several, these are added to the other columns.
static const struct sfit_column groupings[GROUPINGS + 1] = {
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
	SFIT_COLUMN(lost_core_hours, "LOST_CORE_H", NUMBER, "of those that ran again, and retries that failed"),
	SFIT_COLUMN(lost_gib_hours, "LOST_GIB_H", NUMBER, "GiB-hours, likewise"),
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
	struct sfit_columns by;	   // of `groupings`
	struct sfit_text by_names; // with commas between them
	bool is_weighted;	   // some job was not billed by its CPUs
	int64_t limit;		   // 0 for none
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

static bool read_groupings(struct top *top)
{
	const char *list = top->options.by ? top->options.by : "user";
	struct sfit_column *next = columns;

	if (!sfit_columns_add(&top->by, groupings, list, false, &top->why)) {
		sfit_text_truncate(&top->why, 0);
		return sfit_fail(&top->why, "--by takes user, account, partition, name, kind, qos "
					    "or day, or several with commas");
	}
	while (next->name)
		next++;
	next -= COLUMNS_AFTER_GROUPINGS;
	if (top->by.count > 1)
		memmove(next + top->by.count, next, COLUMNS_AFTER_GROUPINGS * sizeof(*next));
	for (size_t i = 0; i < top->by.count; i++) {
		sfit_text_printf(&top->by_names, "%s%s", i ? "," : "", top->by.column[i]->name);
		if (top->by.count > 1)
			*next++ = *top->by.column[i];
		else
			columns[0].heading = top->by.column[i]->heading;
	}
	return true;
}

// Without weights, billing hours only repeat the core-hours.
static bool choose_columns(struct top *top)
{
	const char *usual = sfit_string(
		"%s,jobs,core_hours,unused_core_hours,cpu,gib_hours,unused_gib_hours,mem%s%s",
		top->by.count > 1 ? sfit_text_str(&top->by_names) : "key",
		top->total.gpus.jobs ? ",gpu_hours,unused_gpu_hours,gpu" : "",
		top->is_weighted ? ",billing_hours" : "");

	return sfit_report_options_columns(&top->options, columns, usual, &top->shown, &top->why);
}

static bool read_call(struct top *top)
{
	const struct sfit_report_options *options = &top->options;

	top->limit = options->output == SFIT_OUTPUT_TEXT ? ROWS_IN_A_TABLE : 0;
	if (options->limit && (sfit_parse_integer(options->limit, &top->limit) || top->limit < 0))
		return sfit_fail(&top->why, "--limit takes a number of rows, or 0 for all");
	top->options.filter.only_ended = true;
	return read_groupings(top) && choose_columns(top) &&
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

static struct group *group_for(struct top *top, const struct group *model)
{
	struct group **found = tfind(model, &top->tree, compare_keys);

	if (found)
		return *found;

	struct group *group = sfit_alloc(1, sizeof(*group));
	*group = *model;
	group->next = top->groups;
	for (size_t i = 0; i < top->by.count; i++) {
		const char **part = &group->part[top->by.column[i] - groupings];

		*part = sfit_string("%s", *part);
		group->key = i ? sfit_string("%s/%s", group->key, *part) : *part;
	}
	sfit_check_memory(tsearch(group, &top->tree, compare_keys));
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

static void add_sized(struct sized *sized, const struct sfit_run *run, bool failed)
{
	const double gib_hours = fmax(run->mem_allocated / 1024 * (run->elapsed / 3600), 0);

	sized->attempts++;
	sized->completed += run->outcome == SFIT_COMPLETED;
	if (!failed) {
		sized->gib_hours_saved += fmax(
			gib_hours * (run->recorded.asked / sfit_positive(run->recorded.given) - 1),
			0);
		return;
	}
	sized->failed++;
	sized->core_hours_lost += fmax(run->cpus * run->elapsed / 3600, 0);
	sized->gib_hours_lost += gib_hours;
}

static void add_run(struct group *group, const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	const double hours = run->elapsed / 3600,
		     gib_hours = sfit_run_mem_granted(run) / 1024 * hours;

	if (sfit_known(job->billing))
		group->billing_hours =
			fmax(group->billing_hours, 0) + sfit_attempt_billing_hours(job);
	// The row's state does not show a rerun: from 25.11, a requeue after the job's end keeps
	// it.
	if (run->was_lowered)
		add_sized(&group->loans, run, sfit_run_was_evicted(run));
	else if (sfit_run_was_cut(run) || sfit_run_was_raised(run))
		add_sized(sfit_run_was_cut(run) ? &group->cuts : &group->retries, run,
			  sfit_run_failed(run));
	group->jobs++;
	group->unrecorded += !sfit_run_was_measured(run);
	add_hours(&group->cores, run->cpus * hours, sfit_run_unused_cpu_hours(run));
	add_hours(&group->gib, gib_hours, sfit_run_unused_gib_hours(run));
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
	*day = sfit_say("%.10s", sfit_say_date(job->end).text);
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
	for (size_t i = 0; i < top->by.count; i++) {
		const enum grouping by = (enum grouping)(top->by.column[i] - groupings);

		model.part[by] = part_of(top, by, job, &day);
	}
	add_run(group_for(top, &model), job);
	add_run(&top->total, job);
	top->is_weighted |= sfit_known(job->billing) && job->billing != job->run.cpus;
	return true;
}

static bool add_up(struct top *top)
{
	const struct sfit_visitor visitor = {.visit = add_job, .context = top};

	top->total = empty_group();
	top->total.key = top->total.part[top->by.column[0] - groupings] = "(total)";
	if (!(top->accounting = sfit_connect(&top->why)))
		return false;

	bool ok = (!top->options.sub_accounts ||
		   sfit_add_sub_accounts(top->accounting, &top->options.filter, &top->why)) &&
		  sfit_visit_jobs(top->accounting, &top->options.filter, SFIT_STEPS_UNRECORDED,
				  visitor, &top->why);
	sfit_accounting_close(top->accounting);
	return ok && choose_columns(top);
}

// Ends the line with what the failed attempts cost, and prints it.
static void print_sized(struct sfit_text *line, const char *which, const struct sized *sized)
{
	if (sized->core_hours_lost > 0)
		sfit_text_printf(line, "%s took %s core-hours and %s GiB-hours", which,
				 sfit_say_number(sized->core_hours_lost).text,
				 sfit_say_number(sized->gib_hours_lost).text);
	sfit_text_add(line, ".");
	if (sized->attempts)
		sfit_print_wrapped("", sfit_text_str(line), SFIT_PLAIN);
	sfit_text_free(line);
}

static void print_lending(const struct group *total)
{
	const struct sized *loans = &total->loans;
	const char *line =
		sfit_string("Lending gained a net %s GiB-hours on %s; %s lost %s core-hours.",
			    sfit_say_number(get_net_gib_hours(total).number).text,
			    sfit_say_count(loans->attempts, "lowered reservation").text,
			    sfit_say_count(loans->failed, "eviction").text,
			    sfit_say_number(loans->core_hours_lost).text);

	sfit_print_wrapped("", line, SFIT_PLAIN);
}

// `rows` has room for one more.
static void print_text(const struct top *top, const void **rows, size_t count)
{
	const struct group *total = &top->total;
	struct sfit_text line = {0};

	if (top->options.no_header) {
		sfit_print_table(&top->shown, rows, count);
		return;
	}
	printf("Jobs that ended %s\n\n", sfit_say_period(&top->options.filter).text);
	rows[count] = total;
	sfit_print_table(&top->shown, rows, count + (top->group_count > 1));
	if (count < top->group_count)
		printf("The total includes %zu more rows, which --limit 0 shows.\n",
		       top->group_count - count);
	if (total->loans.attempts)
		print_lending(total);
	sfit_text_printf(&line, "Sizing cut %s and saved %s GiB-hours; %zu had to run again",
			 sfit_say_count(total->cuts.attempts, "attempt").text,
			 sfit_say_number(total->cuts.gib_hours_saved).text, total->cuts.failed);
	print_sized(&line, ", which", &total->cuts);
	sfit_text_printf(&line, "Retries gave %s more memory, and %zu completed",
			 sfit_say_count(total->retries.attempts, "attempt").text,
			 total->retries.completed);
	print_sized(&line, "; those that failed", &total->retries);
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
}

static void print(const struct top *top)
{
	const void **rows = sfit_alloc(top->group_count + 1, sizeof(*rows));
	json_t *rest = json_pack("{s:s}", "by", sfit_text_str(&top->by_names));
	size_t count = 0;

	for (const struct group *group = top->groups; group; group = group->next)
		rows[count++] = group;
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
	if (top->group_count)
		return SFIT_EXIT_OK;
	sfit_fail(&top->why, "no such jobs ended %s", sfit_say_period(&top->options.filter).text);
	return SFIT_EXIT_NO;
}

int sfit_top_main(int argc, char **argv)
{
	static struct top top;

	return sfit_report_exit(run(&top, argc, argv), &top.why);
}
