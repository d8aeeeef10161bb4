// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/kinds.h"

#include "cli/commands.h"
#include "cli/output/html.h"
#include "cli/report/job_columns.h"
#include "cli/report/notes.h"
#include "cli/report/usage.h"
#include "cli/report/workflows.h"

#define MOST_KINDS_DRAWN 10

struct kind {
	const struct sfit_attempt *last;
	size_t runs, kills, timeouts;
	double hours, billing_hours;
	double need, with_mapped, elapsed; // the largest
	bool need_is_floor;
	struct sfit_advice advice;
	double saved_core_hours, saved_gib_hours, saved_billing_hours;
};

#define SFIT_ROW struct kind
#define FAULTS(count) .number = (double)row->count, .tone = row->count ? SFIT_BAD : SFIT_PLAIN
#define TONE_OF(resource) .tone = sfit_tone_of(row->advice.resource.fit)
#define ASK(resource, unit) .number = sfit_positive((double)row->advice.resource.amount * (unit))

// clang-format off
SFIT_CELL(kind, .text = row->last->kind.name)
SFIT_CELL(user, .text = row->last->user)
SFIT_CELL(cluster, .text = row->last->cluster)
SFIT_CELL(last_job, .text = row->last->id)
SFIT_CELL(runs, .number = (double)row->runs)
SFIT_CELL(kills, FAULTS(kills))
SFIT_CELL(timeouts, FAULTS(timeouts))
SFIT_CELL(nodes, .number = sfit_positive(row->last->run.nodes))
SFIT_CELL(cpus, .number = sfit_positive(row->last->run.cpus), TONE_OF(cpus))
SFIT_CELL(limit, .number = sfit_run_mem_granted(&row->last->run) / sfit_positive(row->last->run.nodes), TONE_OF(mem))
SFIT_CELL(need, .number = row->need, .floor = row->need_is_floor)
SFIT_CELL(time_limit, .number = row->last->run.time_limit, TONE_OF(time))
SFIT_CELL(elapsed, .number = row->elapsed)
SFIT_CELL(advice, .text = sfit_say_options(&row->advice))
SFIT_CELL(advice_runs, .number = (double)row->advice.runs)
SFIT_CELL(ask_cpus, ASK(cpus, 1))
SFIT_CELL(ask_mem, ASK(mem, 1))
SFIT_CELL(mem_option, .text = sfit_mem_option_name(row->advice.mem_option))
SFIT_CELL(ask_time, ASK(time, 60))
SFIT_CELL(billing_hours, .number = row->billing_hours)
SFIT_CELL(saved_core_hours, .number = row->saved_core_hours)
SFIT_CELL(saved_gib_hours, .number = row->saved_gib_hours)
SFIT_CELL(saved_billing_hours, .number = row->saved_billing_hours)
SFIT_CELL(with_mapped, .number = row->with_mapped)

const struct sfit_column sfit_kind_columns[] = {
	SFIT_COLUMN(kind, "KIND", LONG_TEXT, "the kind of job"),
	SFIT_COLUMN(user, "USER", WORD, "their owner"),
	SFIT_COLUMN(cluster, "CLUSTER", WORD, "cluster"),
	SFIT_COLUMN(last_job, "LAST", WORD, "the run that ended last, whose request is shown"),
	SFIT_COLUMN(runs, "RUNS", COUNT, "runs that ended in the period"),
	SFIT_COLUMN(kills, "OOM", COUNT, "of those, ran out of memory"),
	SFIT_COLUMN(timeouts, "TO", COUNT, "of those, ran out of time"),
	SFIT_COLUMN(nodes, "NODES", COUNT, "nodes allocated"),
	SFIT_COLUMN(cpus, "CPUS", COUNT, "CPUs allocated"),
	SFIT_COLUMN(limit, "LIMIT", MIB, "memory limit on a node"),
	SFIT_COLUMN(need, "NEED", MIB, "the largest need on a node, of the runs with a record"),
	SFIT_COLUMN(time_limit, "TIME", SECONDS, "time limit"),
	SFIT_COLUMN(elapsed, "TOOK", SECONDS, "the longest run time"),
	SFIT_COLUMN(advice, "ADVICE", OPTIONS, "what to ask for"),
	SFIT_COLUMN(advice_runs, "BASIS", COUNT, "runs that the advice is based on"),
	SFIT_COLUMN(ask_cpus, "ASK_CPUS", COUNT, "the CPUs in the advice"),
	SFIT_COLUMN(ask_mem, "ASK_MEM", MIB, "the memory in the advice"),
	SFIT_COLUMN(mem_option, "MEM_OPTION", WORD, "its option: mem, mem-per-cpu or mem-per-gpu"),
	SFIT_COLUMN(ask_time, "ASK_TIME", SECONDS, "the time in the advice"),
	SFIT_COLUMN(billing_hours, "BILLING_H", NUMBER, "billing hours that the runs were charged"),
	SFIT_COLUMN(saved_core_hours, "SAVED_CORE_H", NUMBER, "core-hours that the advice would have saved on these runs"),
	SFIT_COLUMN(saved_gib_hours, "SAVED_GIB_H", NUMBER, "GiB-hours saved in the same way"),
	SFIT_COLUMN(saved_billing_hours, "SAVED_BILLING_H", NUMBER, "billing hours, where the partition has weights"),
	SFIT_COLUMN(with_mapped, "+MAPPED", MIB, "the largest need with the run's mapped files, as sbatch gives it"),
	{0},
};
// clang-format on

static int compare_savings(const void *left, const void *right)
{
	const struct kind *a = left, *b = right;
	const double differences[] = {
		(a->saved_core_hours - b->saved_core_hours) * SFIT_GIB_PER_CORE +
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
	if (sfit_run_was_measured(run))
		kind->with_mapped =
			fmax(kind->with_mapped, run->most_need + fmax(run->recorded.mapped, 0));
	if (sfit_known(billing_hours))
		kind->billing_hours = fmax(kind->billing_hours, 0) + billing_hours;
	if (sfit_run_was_measured(run) && sfit_known(run->most_need) &&
	    !(run->most_need < kind->need)) {
		kind->need = run->most_need;
		kind->need_is_floor = sfit_need_is_floor(run);
	}
}

static void add_up_kind(struct kind *kind, const struct sfit_jobs *runs,
			const struct sfit_site *site)
{
	*kind = (struct kind){.last = runs->job[runs->count - 1],
			      .billing_hours = NAN,
			      .need = NAN,
			      .with_mapped = NAN,
			      .advice = sfit_site_advise(site, runs)};
	for (size_t i = 0; i < runs->count; i++)
		add_run(kind, runs->job[i]);

	// Against the last request, so a kind whose request is already fixed has nothing more to
	// save.
	const struct sfit_saving saving = sfit_saving_of(site, kind->last, &kind->advice);
	const struct sfit_holding before = saving.before, after = saving.after;

	kind->saved_core_hours = fmax(before.cpus - after.cpus, 0) * kind->hours;
	kind->saved_gib_hours = fmax(before.mib - after.mib, 0) / 1024 * kind->hours;
	kind->saved_billing_hours =
		isnan(before.billing) ? NAN : fmax(before.billing - after.billing, 0) * kind->hours;
}

struct kinds {
	struct kind *kind;
	size_t count;
	size_t unnamed; // jobs of no kind
};

static struct kinds add_up(const struct sfit_jobs *runs, const struct sfit_site *site)
{
	struct sfit_jobs of_kind, evidence = {0};
	size_t most = 0;

	for (size_t at = 0; at < runs->count; at += sfit_earlier_kind_at(runs, at).count)
		most++;

	struct kinds kinds = {.kind = sfit_alloc(most, sizeof(*kinds.kind))};
	for (size_t at = 0; at < runs->count; at += of_kind.count) {
		of_kind = sfit_earlier_kind_at(runs, at);
		if (*of_kind.job[0]->kind.name) {
			sfit_evidence_gather(&evidence, &of_kind, NULL);
			add_up_kind(&kinds.kind[kinds.count++], &evidence, site);
		} else {
			kinds.unnamed += of_kind.count;
		}
	}
	return kinds;
}

static const void **sorted_rows(const struct kinds *kinds, struct sfit_columns keys)
{
	static const struct sfit_column savings = {.compare = compare_savings};
	const void **rows = sfit_alloc(kinds->count, sizeof(*rows));

	for (size_t i = 0; i < kinds->count; i++)
		rows[i] = &kinds->kind[i];
	keys.column[keys.count++] = &savings;
	sfit_sort_rows(&keys, rows, kinds->count);
	return rows;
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
	size_t changed = 0;

	for (size_t i = 0; i < kinds->count; i++) {
		changed += sfit_run_share_asked(&kinds->kind[i].last->run) != 1;
		cores += kinds->kind[i].saved_core_hours;
		gib += kinds->kind[i].saved_gib_hours;
		billing += fmax(kinds->kind[i].saved_billing_hours, 0);
	}
	putchar('\n');
	sfit_print_line("CPUS, LIMIT and TIME are the last request. NEED and TOOK are the most of "
			"any run.");
	sfit_print_line("+MAPPED is NEED with mapped files. The advice is based on that.");
	if (changed)
		sfit_print_line("For %s, LIMIT is what sfit changed the last request to.",
				sfit_say_count(changed, "kind").text);
	if (!advice_rests_on_all_runs(kinds))
		sfit_print_line(
			"The advice is based on BASIS runs: not on those that failed or were "
			"cancelled.");
	if (cores > 0 || gib > 0)
		sfit_print_line(
			"For the same number of runs, the advice saves %s GiB-hours%s%s.",
			sfit_say_number(gib).text,
			cores > 0 ? sfit_say(", %s core-hours", sfit_say_number(cores).text).text
				  : "",
			billing > 0
				? sfit_say(", %s billing hours", sfit_say_number(billing).text).text
				: "");
	if (kinds->unnamed)
		sfit_print_line("Left out for lack of a kind: %s. A --job-name gives a job one.",
				sfit_say_count(kinds->unnamed, "job").text);
}

// The first rows, with the share of its limits that each kind used at most.
static void draw_shares(const void *const *rows, size_t count, bool with_users)
{
	struct sfit_grid grid = {0};

	sfit_print_heading("The most that a run used of the last request");
	sfit_grid_column(&grid, "Kind", SCOLS_FL_TRUNC);
	for (int i = 0; i < 2; i++) {
		sfit_grid_column(&grid, i ? "Time" : "Memory", 0);
		sfit_grid_column(&grid, "", SCOLS_FL_RIGHT);
	}
	for (size_t i = 0; i < count && i < MOST_KINDS_DRAWN; i++) {
		const struct kind *kind = rows[i];
		const struct sfit_cell limit = get_limit(kind), time = get_time_limit(kind);

		sfit_grid_cell(
			&grid,
			with_users ? sfit_string("%s (%s)", kind->last->kind.name, kind->last->user)
				   : kind->last->kind.name,
			SFIT_PLAIN);
		sfit_grid_gauge(&grid, kind->with_mapped / sfit_positive(limit.number), "-",
				limit.tone);
		sfit_grid_gauge(&grid,
				isfinite(time.number) ? kind->elapsed / sfit_positive(time.number)
						      : NAN,
				"-", time.tone);
	}
	sfit_grid_print(&grid);
	sfit_print_heading("Every kind");
}

static void print(const struct kinds *kinds, const void *const *rows, const struct sfit_jobs *jobs,
		  const struct sfit_report_options *options)
{
	const char *usual = sfit_string("kind,%s%sruns,kills,timeouts,cpus,limit,need,with_mapped,"
					"time_limit,elapsed,%sadvice",
					sfit_jobs_share(jobs, sfit_same_cluster) ? "" : "cluster,",
					sfit_jobs_share(jobs, sfit_same_user) ? "" : "user,",
					advice_rests_on_all_runs(kinds) ? "" : "advice_runs,");
	json_t *rest = json_pack("{s:I}", "without_kind", (json_int_t)kinds->unnamed);
	struct sfit_columns columns;

	sfit_report_options_columns(options, sfit_kind_columns, usual, &columns, NULL);
	if (sfit_export_period(options, "kinds", &columns, rows, kinds->count, rest) ||
	    !kinds->count)
		return;
	sfit_open_page(options, "What to ask for each kind of job");
	if (sfit_wants_footnotes(options) && !options->jobs.length) {
		sfit_print_line("Jobs that ended %s", sfit_say_period(&options->filter).text);
		putchar('\n');
	}
	if (sfit_html_is_open() && sfit_wants_footnotes(options))
		draw_shares(rows, kinds->count, !sfit_jobs_share(jobs, sfit_same_user));
	sfit_print_table(&columns, rows, kinds->count);
	if (sfit_wants_footnotes(options))
		print_footnotes(kinds);
}

static int fail(int status, struct sfit_text *why, const char *reason)
{
	sfit_text_truncate(why, 0);
	sfit_text_add(why, reason);
	return status;
}

static int print_settings(const struct kinds *kinds, const struct sfit_report_options *options,
			  struct sfit_text *why)
{
	struct sfit_advised_kind *advised = sfit_alloc(kinds->count, sizeof(*advised));
	const struct sfit_attempt *first = NULL;
	size_t count = 0;

	for (const struct kind *kind = kinds->kind; kind < kinds->kind + kinds->count; kind++) {
		// A label hides the name of the rule or process.
		if (kind->last->kind.workflow != options->as || kind->last->kind.is_label)
			continue;
		first = first ? first : kind->last;
		if (!sfit_same_user(first, kind->last) || !sfit_same_cluster(first, kind->last))
			return fail(SFIT_EXIT_TROUBLE, why,
				    "--as is for one user on one cluster: choose with -u and -M");
		advised[count++] = (struct sfit_advised_kind){&kind->last->kind, &kind->advice,
							      &kind->last->run};
	}
	if (!count)
		return fail(SFIT_EXIT_NO, why,
			    "none of the jobs is that workflow manager's; -S looks further back");
	if (options->merge)
		return sfit_print_merged_profile(stdout, options->merge, advised, count, why)
			       ? SFIT_EXIT_OK
			       : SFIT_EXIT_TROUBLE;
	sfit_print_workflow_settings(stdout, options->as, advised, count);
	return SFIT_EXIT_OK;
}

int sfit_report_kinds(const struct sfit_jobs *jobs, const struct sfit_report_options *options,
		      const struct sfit_columns *sort_keys, struct sfit_site *site,
		      struct sfit_text *why)
{
	struct sfit_jobs runs = {0};

	sfit_earlier_add(&runs, jobs);
	if (!sfit_earlier_find_running(&site->running, site->accounting, &runs, why) ||
	    !sfit_earlier_learn_tasks(&runs, site->accounting, why))
		return SFIT_EXIT_TROUBLE;

	const struct kinds kinds = add_up(&runs, site);
	if (options->as)
		return print_settings(&kinds, options, why);
	print(&kinds, sorted_rows(&kinds, *sort_keys), jobs, options);
	if (!kinds.count && !why->length)
		sfit_fail(why,
			  "none of the jobs has ended and has a kind, which comes from --job-name");
	return kinds.count ? SFIT_EXIT_OK : SFIT_EXIT_NO;
}
