// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/kinds.h"

#include "cli/commands.h"
#include "cli/report/evidence.h"
#include "cli/report/job_columns.h"
#include "cli/report/workflows.h"

#include <stdlib.h>

// Converts core-hours to GiB-hours, only for sorting. About the ratio of a common node.
#define GIB_PER_CORE 4

struct kind {
	const struct sfit_attempt *last;
	size_t runs, kills, timeouts;
	double hours, billing_hours;
	double need, elapsed; // the largest
	bool need_is_floor;
	struct sfit_advice advice;
	struct sfit_advised_options options;
	double saved_core_hours, saved_gib_hours, saved_billing_hours;
};

#define CELL(name, ...)                                                                            \
	static struct sfit_cell get_##name(const void *row)                                        \
	{                                                                                          \
		const struct kind *kind = row;                                                     \
		return (struct sfit_cell){__VA_ARGS__};                                            \
	}
#define FAULTS(count) .number = (double)kind->count, .tone = kind->count ? SFIT_BAD : SFIT_PLAIN
#define TONE_OF(resource) .tone = sfit_tone_of(kind->advice.resource.fit)
#define ASK(resource, unit) .number = sfit_positive((double)kind->advice.resource.amount * (unit))

// clang-format off
CELL(kind, .text = kind->last->kind.name)
CELL(user, .text = kind->last->user)
CELL(cluster, .text = kind->last->cluster)
CELL(last_job, .text = kind->last->id)
CELL(runs, .number = (double)kind->runs)
CELL(kills, FAULTS(kills))
CELL(timeouts, FAULTS(timeouts))
CELL(nodes, .number = sfit_positive(kind->last->run.nodes))
CELL(cpus, .number = sfit_positive(kind->last->run.cpus), TONE_OF(cpus))
CELL(limit, .number = kind->last->run.mem_allocated / sfit_positive(kind->last->run.nodes), TONE_OF(mem))
CELL(need, .number = kind->need, .floor = kind->need_is_floor)
CELL(time_limit, .number = kind->last->run.time_limit, TONE_OF(time))
CELL(elapsed, .number = kind->elapsed)
CELL(advice, .text = kind->options.text)
CELL(advice_runs, .number = (double)kind->advice.runs)
CELL(ask_cpus, ASK(cpus, 1))
CELL(ask_mem, ASK(mem, 1))
CELL(mem_option, .text = sfit_mem_option_name(kind->advice.mem_option))
CELL(ask_time, ASK(time, 60))
CELL(billing_hours, .number = kind->billing_hours)
CELL(saved_core_hours, .number = kind->saved_core_hours)
CELL(saved_gib_hours, .number = kind->saved_gib_hours)
CELL(saved_billing_hours, .number = kind->saved_billing_hours)

const struct sfit_column sfit_kind_columns[] = {
	SFIT_COLUMN(kind, "KIND", LONG_TEXT, "what the runs share"),
	SFIT_COLUMN(user, "USER", WORD, "their owner"),
	SFIT_COLUMN(cluster, "CLUSTER", WORD, "cluster"),
	SFIT_COLUMN(last_job, "LAST", WORD, "the run that ended last, whose request is shown"),
	SFIT_COLUMN(runs, "RUNS", COUNT, "runs that ended in the period"),
	SFIT_COLUMN(kills, "OOM", COUNT, "of those, ran out of memory"),
	SFIT_COLUMN(timeouts, "TO", COUNT, "of those, ran out of time"),
	SFIT_COLUMN(nodes, "NODES", COUNT, "nodes allocated"),
	SFIT_COLUMN(cpus, "CPUS", COUNT, "CPUs allocated"),
	SFIT_COLUMN(limit, "LIMIT", MIB, "memory allocated on a node"),
	SFIT_COLUMN(need, "NEED", MIB, "the largest need on a node, of the runs with a record"),
	SFIT_COLUMN(time_limit, "TIME", SECONDS, "time limit"),
	SFIT_COLUMN(elapsed, "TOOK", SECONDS, "the longest run time"),
	SFIT_COLUMN(advice, "ADVICE", OPTIONS, "what to ask for"),
	SFIT_COLUMN(advice_runs, "BASIS", COUNT, "how many runs that rests on"),
	SFIT_COLUMN(ask_cpus, "ASK_CPUS", COUNT, "the CPUs in the advice"),
	SFIT_COLUMN(ask_mem, "ASK_MEM", MIB, "the memory in the advice"),
	SFIT_COLUMN(mem_option, "MEM_OPTION", WORD, "its option: mem, mem-per-cpu or mem-per-gpu"),
	SFIT_COLUMN(ask_time, "ASK_TIME", SECONDS, "the time in the advice"),
	SFIT_COLUMN(billing_hours, "BILLING_H", NUMBER, "billing hours that the runs were charged"),
	SFIT_COLUMN(saved_core_hours, "SAVED_CORE_H", NUMBER, "core-hours that the advice saves on as many runs"),
	SFIT_COLUMN(saved_gib_hours, "SAVED_GIB_H", NUMBER, "GiB-hours, likewise"),
	SFIT_COLUMN(saved_billing_hours, "SAVED_BILLING_H", NUMBER, "billing hours, where the partition has weights"),
	{0},
};
// clang-format on

static int compare_savings(const void *left, const void *right)
{
	const struct kind *a = left, *b = right;
	const double differences[] = {
		(a->saved_core_hours - b->saved_core_hours) * GIB_PER_CORE +
			(a->saved_gib_hours - b->saved_gib_hours),
		(double)(a->kills + a->timeouts) - (double)(b->kills + b->timeouts),
		a->hours - b->hours,
	};

	for (size_t i = 0; i < SFIT_COUNT(differences); i++) {
		if (differences[i] < 0 || differences[i] > 0)
			return differences[i] > 0 ? -1 : 1;
	}
	return sfit_earlier_compare(a->last, b->last);
}

static void add_run(struct kind *kind, const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	double billing_hours = sfit_attempt_billing_hours(job);

	kind->runs++;
	kind->kills += sfit_run_lacked_memory(run);
	kind->timeouts += run->outcome == SFIT_TIMED_OUT;
	kind->hours += run->elapsed / 3600;
	kind->elapsed = fmax(kind->elapsed, run->elapsed);
	if (sfit_known(billing_hours))
		kind->billing_hours = fmax(kind->billing_hours, 0) + billing_hours;
	if (sfit_run_was_measured(run) && sfit_known(run->most_need) &&
	    !(run->most_need < kind->need)) {
		kind->need = run->most_need;
		kind->need_is_floor = sfit_need_is_floor(run);
	}
}

// Against the last request, so a kind whose request is already fixed has nothing more to save.
static void add_savings(struct kind *kind, struct sfit_site *site)
{
	struct sfit_holding before = sfit_holding_of(kind->last);
	struct sfit_holding after = sfit_holding_advised(kind->last, &kind->advice);
	struct sfit_charge charge = sfit_site_charge(site, kind->last, &kind->advice);

	kind->saved_core_hours = fmax(before.cpus - after.cpus, 0) * kind->hours;
	kind->saved_gib_hours = fmax(before.mib - after.mib, 0) / 1024 * kind->hours;
	kind->saved_billing_hours =
		isnan(charge.before) ? NAN : fmax(charge.before - charge.after, 0) * kind->hours;
}

struct kinds {
	struct kind *kind;
	const void **rows;
	size_t count;
	size_t unnamed; // jobs of no kind
};

static void add_kind(struct kinds *kinds, const struct sfit_evidence *runs, struct sfit_site *site)
{
	struct kind *kind = &kinds->kind[kinds->count];

	kinds->rows[kinds->count++] = kind;
	*kind = (struct kind){.last = sfit_evidence_subject(runs),
			      .billing_hours = NAN,
			      .need = NAN,
			      .advice = sfit_evidence_advise(runs, site)};
	for (size_t i = 0; i < runs->count; i++)
		add_run(kind, runs->job[i]);
	add_savings(kind, site);
	kind->options = sfit_say_options(&kind->advice);
}

static bool add_up(struct kinds *kinds, const struct sfit_earlier *earlier, struct sfit_site *site)
{
	struct sfit_evidence runs = {0};
	size_t most = 1;

	for (size_t at = 0; at < earlier->count; at += sfit_earlier_span(earlier, at))
		most++;
	kinds->kind = calloc(most, sizeof(*kinds->kind));
	kinds->rows = calloc(most, sizeof(*kinds->rows));

	bool ok = kinds->kind && kinds->rows;
	for (size_t at = 0, span; ok && at < earlier->count; at += span) {
		const struct sfit_attempt *const *jobs =
			(const struct sfit_attempt *const *)earlier->job + at;

		span = sfit_earlier_span(earlier, at);
		if (!*jobs[0]->kind.name)
			kinds->unnamed += span;
		else if ((ok = sfit_evidence_gather(&runs, jobs, span, NULL)))
			add_kind(kinds, &runs, site);
	}
	sfit_evidence_free(&runs);
	return ok;
}

static void sort(struct kinds *kinds, struct sfit_columns keys)
{
	static const struct sfit_column savings = {.compare = compare_savings};

	keys.column[keys.count++] = &savings;
	sfit_sort_rows(&keys, kinds->rows, kinds->count);
}

static bool advice_rests_on_all_runs(const struct kinds *kinds)
{
	for (size_t i = 0; i < kinds->count; i++) {
		if (kinds->kind[i].advice.runs != kinds->kind[i].runs)
			return false;
	}
	return true;
}

static void print_footnotes(const struct kinds *kinds)
{
	double cores = 0, gib = 0, billing = 0;

	for (size_t i = 0; i < kinds->count; i++) {
		cores += kinds->kind[i].saved_core_hours;
		gib += kinds->kind[i].saved_gib_hours;
		billing += fmax(kinds->kind[i].saved_billing_hours, 0);
	}
	puts("\nCPUS, LIMIT and TIME are the last request. NEED and TOOK are the most of any run.");
	if (!advice_rests_on_all_runs(kinds))
		puts("The advice rests on BASIS runs: not on those that failed or were cancelled.");
	if (cores > 0 || gib > 0) {
		printf("On as many runs, the advice saves %s GiB-hours", sfit_say_number(gib).text);
		if (cores > 0)
			printf(", %s core-hours", sfit_say_number(cores).text);
		if (billing > 0)
			printf(", %s billing hours", sfit_say_number(billing).text);
		puts(".");
	}
	if (kinds->unnamed)
		printf("Left out for lack of a kind: %s. A --job-name gives a job one.\n",
		       sfit_say_count(kinds->unnamed, "job").text);
}

static bool print(const struct kinds *kinds, const struct sfit_selection *selection,
		  const struct sfit_report_options *options)
{
	bool is_usual = !options->no_header && (!options->columns || *options->columns == '+');
	struct sfit_columns columns;
	char usual[128];

	snprintf(usual, sizeof(usual),
		 "kind,%s%sruns,kills,timeouts,cpus,limit,need,time_limit,elapsed,%sadvice",
		 sfit_selection_shares(selection, sfit_same_cluster) ? "" : "cluster,",
		 sfit_selection_shares(selection, sfit_same_user) ? "" : "user,",
		 advice_rests_on_all_runs(kinds) ? "" : "advice_runs,");
	if (!sfit_report_options_columns(options, sfit_kind_columns, usual, &columns, NULL))
		return false;
	if (options->output == SFIT_OUTPUT_JSON)
		return sfit_print_json("kinds", &columns, kinds->rows, kinds->count,
				       sfit_period_json(json_pack("{s:I}", "without_kind",
								  (json_int_t)kinds->unnamed),
							&options->filter));
	if (options->output == SFIT_OUTPUT_CSV)
		return sfit_print_csv(&columns, kinds->rows, kinds->count);
	if (!kinds->count)
		return true;
	if (is_usual && !options->jobs.length)
		printf("Jobs that ended %s\n\n", sfit_say_period(&options->filter).text);
	if (!sfit_print_table(&columns, kinds->rows, kinds->count))
		return false;
	if (is_usual)
		print_footnotes(kinds);
	return true;
}

static int fail(int status, struct sfit_text *why, const char *reason)
{
	sfit_text_truncate(why, 0);
	sfit_text_add(why, reason);
	return status;
}

static int print_settings(const struct kinds *kinds, enum sfit_workflow workflow,
			  struct sfit_text *why)
{
	struct sfit_advised_kind *advised = calloc(kinds->count + 1, sizeof(*advised));
	const struct sfit_attempt *first = NULL;
	size_t count = 0;
	int status = SFIT_EXIT_OK;

	if (!advised)
		return fail(SFIT_EXIT_TROUBLE, why, "out of memory");
	for (const struct kind *kind = kinds->kind; kind < kinds->kind + kinds->count; kind++) {
		if (kind->last->kind.workflow != workflow)
			continue;
		first = first ? first : kind->last;
		if (!sfit_same_user(first, kind->last) || !sfit_same_cluster(first, kind->last))
			status = fail(SFIT_EXIT_TROUBLE, why,
				      "--as is for one user on one cluster: choose with -u and -M");
		advised[count++] = (struct sfit_advised_kind){&kind->last->kind, &kind->advice,
							      &kind->last->run};
	}
	if (status == SFIT_EXIT_OK &&
	    !sfit_print_workflow_settings(stdout, workflow, advised, count))
		status = fail(SFIT_EXIT_NO, why,
			      "none of the jobs is that workflow manager's; -S looks further back");
	free(advised);
	return status;
}

int sfit_report_kinds(const struct sfit_selection *selection,
		      const struct sfit_report_options *options,
		      const struct sfit_columns *sort_keys, struct sfit_site *site,
		      struct sfit_text *why)
{
	struct sfit_earlier earlier = {0};
	struct kinds kinds = {0};
	bool has_room = sfit_earlier_among(&earlier, selection);
	int status = SFIT_EXIT_TROUBLE;

	if (has_room && sfit_earlier_learn_tasks(&earlier, site->accounting, why) &&
	    (has_room = add_up(&kinds, &earlier, site))) {
		sort(&kinds, *sort_keys);
		if (options->as)
			status = print_settings(&kinds, options->as, why);
		else if ((has_room = print(&kinds, selection, options)))
			status = kinds.count ? SFIT_EXIT_OK : SFIT_EXIT_NO;
	}
	if (!has_room)
		fail(status, why, "out of memory");
	else if (status == SFIT_EXIT_NO && !why->length)
		fail(status, why,
		     "none of the jobs has ended and has a kind, which comes from --job-name");
	free(kinds.kind);
	free(kinds.rows);
	sfit_earlier_free(&earlier);
	return status;
}
