// SPDX-License-Identifier: GPL-2.0-or-later
// What a replay found, as text, HTML, JSON or CSV.
#include "cli/output/export.h"
#include "cli/output/html.h"
#include "cli/replay/replay.h"

#include <stdio.h>
#include <string.h>

#define GROUPS_IN_A_TABLE 20
#define LITTLE 0.05 // of the time in which jobs waited, or as a gain

// Valid until the next call.
static const char *id_of(const struct sfit_logged_job *job)
{
	static struct sfit_phrase id;

	id = job->run.task == SFIT_NO_TASK ? sfit_say("%u", job->run.job_id)
					   : sfit_say("%u%c%u", job->run.job_id,
						      job->is_component ? '+' : '_', job->run.task);
	return id.text;
}

// Each table is a list of X(type of a row, name, heading, kind of column, initialiser of its cell).
// clang-format off
#define ORIGINS(X) \
	X(origin_count, origin, "BY", WORD, .text = row->origin) \
	X(origin_count, refused, "REFUSED", COUNT, .number = (double)row->refused) \
	X(origin_count, changed, "CHANGED", COUNT, .number = (double)row->changed) \
	X(origin_count, example, "EXAMPLE", WORD, .text = id_of(row->example)) \
	X(origin_count, message, "MESSAGE", LONG_TEXT, .text = row->message)

#define TOTALS(X) \
	X(totals, key, "KEY", LONG_TEXT, .text = row->group.key) \
	X(totals, jobs, "JOBS", COUNT, .number = (double)row->jobs) \
	X(totals, refused, "REFUSED", COUNT, .number = (double)row->refused) \
	X(totals, changed, "CHANGED", COUNT, .number = (double)row->changed) \
	X(totals, cut, "LOWERED", COUNT, .number = (double)row->cut) \
	X(totals, retried, "NEEDED_MORE", COUNT, .number = (double)row->retried) \
	X(totals, not_judged, "NOT_JUDGED", COUNT, .number = (double)row->not_judged) \
	X(totals, gib_hours_saved, "SAVED_GIB_H", NUMBER, \
	  .number = row->gib_hours_before - row->gib_hours_after) \
	X(totals, requeued, "REQUEUED", COUNT, .number = (double)row->requeued) \
	X(totals, core_hours_lost, "LOST_CORE_H", NUMBER, .number = row->core_hours_lost) \
	X(totals, hours_gained, "GAINED_H", NUMBER, .number = row->placed ? row->hours_gained : NAN)

#define DECISIONS(X) \
	X(logged_job, job, "JOB", WORD, .text = id_of(row)) \
	X(logged_job, user, "USER", LONG_TEXT, .text = row->words->user->name) \
	X(logged_job, verdict, "VERDICT", WORD, \
	  .text = row->is_refused ? "refused" : row->origin ? "changed" : "accepted") \
	X(logged_job, origin, "BY", WORD, .text = row->origin ? row->origin : "") \
	X(logged_job, option, "LOWERED", WORD, .text = row->given ? sfit_fields[row->lowered_field].name : "") \
	X(logged_job, asked, "ASKED", MIB, .number = sfit_positive(row->asked)) \
	X(logged_job, given, "RESERVED", MIB, .number = sfit_positive(row->given)) \
	X(logged_job, need, "NEED", MIB, .number = sfit_positive(row->used)) \
	X(logged_job, runs, "RUNS", COUNT, .number = !row->is_refused + sfit_runs_twice(row))

#define GETTER(type, name, heading, kind, ...) \
	static struct sfit_cell get_##type##_##name(const void *any) \
	{ \
		const struct sfit_##type *row = any; \
		return (struct sfit_cell){__VA_ARGS__}; \
	}
#define COLUMN(type, name, heading, kind, ...) \
	{#name, heading, SFIT_COLUMN_##kind, get_##type##_##name, "", NULL},

ORIGINS(GETTER) TOTALS(GETTER) DECISIONS(GETTER)
static const struct sfit_column origin_columns[] = {ORIGINS(COLUMN) {0}};
static const struct sfit_column total_columns[] = {TOTALS(COLUMN) {0}};
static const struct sfit_column decision_columns[] = {DECISIONS(COLUMN) {0}};
// clang-format on

struct table {
	struct sfit_columns columns;
	const void **rows;
	size_t count;
};

struct tables {
	struct table origins, users, groups, losers, decisions;
};

// Adds the columns in `names`, or all with NULL, and sorts the rows unless `order` is NULL.
static struct table complete(struct table table, const struct sfit_column *known, const char *names,
			     const char *order)
{
	struct sfit_columns keys = {0};

	if (names)
		sfit_columns_add(&table.columns, known, names, false, NULL);
	else
		sfit_columns_add_all(&table.columns, known);
	if (order && sfit_columns_add(&keys, known, order, true, NULL))
		sfit_sort_rows(&keys, table.rows, table.count);
	return table;
}

static bool is_touched(const struct sfit_totals *group)
{
	return group->refused || group->changed || group->cut;
}

// Less than a minute in all is not worth a row.
static bool would_lose(const struct sfit_totals *group)
{
	return group->requeued || group->hours_gained < -1.0 / 60;
}

static struct table rows_that(bool (*passes)(const struct sfit_totals *), const struct table *all,
			      const struct sfit_columns *by)
{
	struct table table = {.columns = *by};

	for (size_t i = 0; i < all->count; i++)
		if (passes(all->rows[i]))
			SFIT_PUSH(table.rows, table.count, all->rows[i]);
	return table;
}

static struct table group_jobs(struct sfit_replay *replay, const struct sfit_columns *by)
{
	const struct sfit_groups groups = sfit_group_jobs(&replay->joblog, by);

	return complete((struct table){.rows = groups.rows, .count = groups.count}, total_columns,
			NULL, "-refused,-changed,-gib_hours_saved,key");
}

static void make_tables(struct sfit_replay *replay, struct tables *tables)
{
	static const struct sfit_columns by_user = {.count = 1,
						    .column = {&sfit_groupings[SFIT_BY_USER]}};
	const struct sfit_columns *by = replay->by.count ? &replay->by : &by_user;
	struct table *groups = &tables->groups;

	tables->origins = complete(
		(struct table){.rows = (void *)replay->origins, .count = replay->origin_count},
		origin_columns, NULL, "-refused,-changed,origin");
	tables->decisions = complete(
		(struct table){.rows = (void *)replay->listed, .count = replay->listed_count},
		decision_columns, NULL, NULL);
	*groups = group_jobs(replay, by);
	if (!sfit_is_for_programs(replay->options)) {
		tables->losers = complete(rows_that(would_lose, groups, by), total_columns,
					  "jobs,retried,requeued,core_hours_lost,hours_gained",
					  "hours_gained,-core_hours_lost,key");
		*groups = complete(
			rows_that(is_touched, groups, by), total_columns,
			sfit_replay_shows_sizing(replay)
				? "jobs,refused,changed,cut,gib_hours_saved,requeued,hours_gained"
				: "jobs,refused,changed",
			NULL);
		return;
	}
	tables->users = by == &by_user ? *groups : group_jobs(replay, &by_user);
	tables->users.columns.column[0] = by_user.column[0];
	// As in `sfit top`, the parts of a key get a column each if there are several.
	for (size_t i = 0;
	     by->count > 1 && i < by->count && groups->columns.count < SFIT_MAX_COLUMNS; i++)
		groups->columns.column[groups->columns.count++] = by->column[i];
}

static struct sfit_phrase say_part(double part, double whole)
{
	if (!(whole > 0) || part == 0)
		return (struct sfit_phrase){""};
	return sfit_say(" (%.*f%%)", part < whole / 100 ? 2 : 1, 100 * part / whole);
}

static void print_extent(const struct sfit_replay *replay)
{
	sfit_print_line(
		"%s of %s%s", sfit_say_count(replay->all.jobs, "job").text,
		sfit_say_count(replay->joblog.user_count, "user").text,
		replay->first_submit
			? sfit_string(", submitted from %s to %s",
				      sfit_say_figure(SFIT_COLUMN_DATE, replay->first_submit).text,
				      sfit_say_figure(SFIT_COLUMN_DATE, replay->last_submit).text)
			: "");
	for (const struct sfit_skipped *skipped = replay->joblog.skipped; skipped->reason;
	     skipped++)
		sfit_print_line("Skipped %s: %s%s", sfit_say_count(skipped->rows, "row").text,
				skipped->reason,
				skipped->first_line ? sfit_say(", %sat line %zu",
							       skipped->rows > 1 ? "first " : "",
							       skipped->first_line)
							      .text
						    : "");
}

// A page also draws the share.
static void add_row(struct sfit_grid *grid, const char *what, const char *text, double share)
{
	sfit_grid_cell(grid, sfit_say("  %-16s", what).text, SFIT_PLAIN);
	sfit_grid_cell(grid, text, SFIT_PLAIN);
	if (sfit_html_is_open())
		sfit_grid_bar(grid, share, SFIT_PLAIN);
}

static void add_count(struct sfit_grid *grid, const char *what, const char *bound, size_t part,
		      size_t whole)
{
	add_row(grid, what,
		sfit_string("%s%zu%s", bound, part, say_part((double)part, (double)whole).text),
		(double)part / (double)whole);
}

static void add_hours(struct sfit_grid *grid, const char *what, const char *bound, double part,
		      double whole)
{
	add_row(grid, what,
		sfit_string("%s%s of %s%s", bound, sfit_say_number(part).text,
			    sfit_say_number(whole).text, say_part(part, whole).text),
		part / whole);
}

static void add_costs(struct sfit_grid *grid, const struct sfit_replay *replay)
{
	const struct sfit_totals *all = &replay->all;
	const bool is_bound = all->requeued > replay->queue.result[SFIT_SIZED].requeued;

	if (all->not_judged)
		add_row(grid, "Not judged",
			sfit_string(
				"%zu of those, which have no figure for memory or have not ended",
				all->not_judged),
			NAN);
	add_count(grid, "Needed more", "", all->retried, all->jobs);
	add_count(grid, "Requeued", is_bound ? "at most " : "", all->requeued, all->jobs);
	add_hours(grid, "Core-hours lost", is_bound ? "at most " : "", all->core_hours_lost,
		  all->core_hours);
	add_hours(grid, "GiB-hours saved", is_bound ? "at least " : "",
		  all->gib_hours_before - all->gib_hours_after, all->gib_hours_before);
}

static void print_sizing(const struct sfit_replay *replay)
{
	struct sfit_grid grid = {.ignores_width = true};

	putchar('\n');
	sfit_print_heading("With lower reservations:");
	for (int i = 0; i < 2 + sfit_html_is_open(); i++)
		sfit_grid_column(&grid, NULL, 0);
	add_count(&grid, "Lowered", "", replay->all.cut, replay->all.jobs);
	if (replay->all.cut)
		add_costs(&grid, replay);
	sfit_grid_print(&grid);
}

// NULL unless the figures show that `sizing: auto` is not worth much here.
static const char *why_little_is_gained(const struct sfit_replay_queue *queue)
{
	const struct sfit_queue_result *asked = &queue->result[SFIT_AS_ASKED],
				       *sized = &queue->result[SFIT_SIZED];

	if (asked->memory_bound <= asked->waiting * LITTLE)
		return "Memory was seldom what jobs waited for, so sizing: auto would gain little.";
	if (sized->cpu_busy < asked->cpu_busy * (1 + LITTLE) &&
	    sized->waits.median >= asked->waits.median * (1 - LITTLE) &&
	    sized->waits.percentile_90 >= asked->waits.percentile_90 * (1 - LITTLE))
		return "Jobs would have waited about as long, so sizing: auto would gain little.";
	return NULL;
}

static struct sfit_phrase say_percent(double share)
{
	return isnan(share) ? sfit_say("-") : sfit_say("%.1f%%", 100 * share);
}

// A page also draws both: shares out of 100%, and times out of the longer.
static void add_pair(struct sfit_grid *grid, const char *what, bool is_share, double asked,
		     double sized)
{
	const double figures[] = {asked, sized};

	sfit_grid_cell(grid, sfit_say("  %-36s", what).text, SFIT_PLAIN);
	for (size_t i = 0; i < SFIT_COUNT(figures); i++) {
		sfit_grid_cell(grid, (is_share ? say_percent : sfit_say_seconds)(figures[i]).text,
			       SFIT_PLAIN);
		if (sfit_html_is_open())
			sfit_grid_bar(grid, figures[i] / (is_share ? 1 : fmax(asked, sized)),
				      SFIT_PLAIN);
	}
}

static void print_queue(const struct sfit_replay_queue *queue)
{
	const struct sfit_queue_result *asked = &queue->result[SFIT_AS_ASKED],
				       *sized = &queue->result[SFIT_SIZED];
	const char *verdict = why_little_is_gained(queue);
	struct sfit_grid grid = {.ignores_width = true};

	putchar('\n');
	sfit_print_heading(
		"On %s with %s, %s:", sfit_say_count(queue->nodes.node_count, "node").text,
		sfit_say_count((size_t)queue->cpus, "CPU").text,
		queue->is_full ? "with a full queue" : "with jobs arriving as they did");
	sfit_grid_column(&grid, "", 0);
	for (int pass = 0; pass < SFIT_PASSES; pass++) {
		sfit_grid_column(&grid, pass == SFIT_AS_ASKED ? "AS ASKED" : "   SIZED",
				 SCOLS_FL_RIGHT);
		if (sfit_html_is_open())
			sfit_grid_column(&grid, "", 0);
	}
	add_pair(&grid, "CPUs busy", true, asked->cpu_busy, sized->cpu_busy);
	add_pair(&grid, "Wait, median", false, asked->waits.median, sized->waits.median);
	add_pair(&grid, "Wait, 90th percentile", false, asked->waits.percentile_90,
		 sized->waits.percentile_90);
	add_pair(&grid, "Time in which jobs waited", true, asked->waiting, sized->waiting);
	add_pair(&grid, "Time in which memory kept CPUs idle", true, asked->memory_bound,
		 sized->memory_bound);
	add_pair(&grid, "Time until all jobs had run", false, asked->duration, sized->duration);
	sfit_grid_print(&grid);
	if (!queue->is_full)
		sfit_print_line("In fact, the median wait was %s, and the 90th percentile %s.",
				sfit_say_seconds(queue->real_waits.median).text,
				sfit_say_seconds(queue->real_waits.percentile_90).text);
	if (verdict) {
		putchar('\n');
		sfit_print_line("%s", verdict);
	}
}

static void print_table(const char *title, const struct table *table, size_t most)
{
	const size_t count = table->count;

	if (!count)
		return;
	putchar('\n');
	if (title)
		sfit_print_heading("%s", title);
	sfit_print_table(&table->columns, table->rows, count < most ? count : most);
	if (count > most)
		sfit_print_line("and %zu more, which --csv lists", count - most);
}

static void print_text(struct sfit_replay *replay, const struct tables *tables)
{
	const bool is_page = replay->options->output == SFIT_OUTPUT_HTML;

	sfit_open_page(replay->options, "What the policy would have done");
	print_extent(replay);
	putchar('\n');
	sfit_print_line("The policy would have refused %zu%s and changed %zu%s.",
			replay->all.refused,
			say_part((double)replay->all.refused, (double)replay->all.jobs).text,
			replay->all.changed,
			say_part((double)replay->all.changed, (double)replay->all.jobs).text);
	print_table(NULL, &tables->origins, SIZE_MAX);
	if (sfit_replay_shows_sizing(replay)) {
		print_sizing(replay);
		if (replay->queue.count)
			print_queue(&replay->queue);
	}
	print_table(is_page ? "Whose jobs it would have touched:" : NULL, &tables->groups,
		    GROUPS_IN_A_TABLE);
	print_table(replay->queue.count ? "Those who would lose, by a requeue or by longer waits:"
					: "Those who might lose by a requeue:",
		    &tables->losers, GROUPS_IN_A_TABLE);
	print_table(is_page ? "Each such job:" : NULL, &tables->decisions, SIZE_MAX);
	putchar('\n');
	for (char *rest = replay->notes.data, *note; (note = strsep(&rest, "\n")) && *note;)
		sfit_print_wrapped("Note: ", note, SFIT_PLAIN);
}

static json_t *table_json(const struct table *table)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < table->count; i++)
		sfit_json_append(rows, sfit_json_row(&table->columns, table->rows[i]));
	return rows;
}

static json_t *skipped_json(const struct sfit_joblog *joblog)
{
	json_t *list = json_array();

	for (const struct sfit_skipped *skipped = joblog->skipped; skipped->reason; skipped++)
		sfit_json_append(
			list,
			json_pack("{s:s,s:I,s:o}", "reason", skipped->reason, "rows",
				  (json_int_t)skipped->rows, "first_line",
				  sfit_json_figure(SFIT_COLUMN_COUNT,
						   sfit_positive((double)skipped->first_line))));
	return list;
}

#define COUNT(of, name) #name, sfit_json_figure(SFIT_COLUMN_COUNT, (double)(of)->name)
#define HOURS(of, name) #name, json_real(round((of)->name * 1e6) / 1e6)
#define SHARE(of, name)                                                                            \
#name, isnan((of)->name) ? json_null() : json_real(round((of)->name * 1e4) / 1e4)
#define SECONDS(name, value) name, sfit_json_figure(SFIT_COLUMN_SECONDS, value)
#define WAITS(of) SECONDS("wait_median", (of).median), SECONDS("wait_90", (of).percentile_90)

// No job is run again for a failure, so the last two members are always 0.
static json_t *sizing_json(const struct sfit_totals *all)
{
	return json_pack("{s:I,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:i,s:f}", "jobs",
			 (json_int_t)all->judged, COUNT(all, cut), COUNT(all, not_judged),
			 COUNT(all, retried), COUNT(all, requeued), HOURS(all, gib_hours_before),
			 HOURS(all, gib_hours_after), HOURS(all, core_hours),
			 HOURS(all, core_hours_lost), COUNT(all, unrecorded), "failed_twice", 0,
			 "core_hours_failed_twice", 0.0);
}

static json_t *pass_json(const struct sfit_queue_result *result)
{
	return json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o}", SHARE(result, cpu_busy),
			 SHARE(result, waiting), WAITS(result->waits), SHARE(result, memory_bound),
			 SECONDS("duration", result->duration), COUNT(result, requeued),
			 HOURS(result, core_hours_lost));
}

static json_t *queue_json(const struct sfit_replay_queue *queue)
{
	if (!queue->count)
		return json_null();
	return json_pack("{s:b,s:I,s:o,s:I,s:o,s:{s:o,s:o},s:o,s:o,s:b}", "full", queue->is_full,
			 "nodes", (json_int_t)queue->nodes.node_count, COUNT(queue, cpus), "jobs",
			 (json_int_t)queue->count, COUNT(queue, left_out), "in_fact",
			 WAITS(queue->real_waits), "as_asked",
			 pass_json(&queue->result[SFIT_AS_ASKED]), "sized",
			 pass_json(&queue->result[SFIT_SIZED]), "gains_little",
			 why_little_is_gained(queue) != NULL);
}

// The first of the long tables that is wanted is written row by row.
static void print_json(const struct sfit_replay *replay, const struct tables *tables)
{
	const char *const keys[] = {"decisions", "groups", "users"};
	const struct table *wanted[] = {replay->options->lists_jobs ? &tables->decisions : NULL,
					replay->by.count ? &tables->groups : NULL, &tables->users};
	const size_t first = wanted[0] ? 0 : wanted[1] ? 1 : 2;
	json_t *rest = json_pack(
		"{s:o,s:I,s:o,s:o,s:o,s:o,s:o,s:o,s:o}", COUNT(&replay->all, jobs), "skipped",
		(json_int_t)replay->joblog.skipped_rows, COUNT(&replay->all, refused),
		COUNT(&replay->all, changed), "rules", table_json(&tables->origins), "sizing",
		sizing_json(replay->skips_sizing ? &(struct sfit_totals){0} : &replay->all),
		"queue", queue_json(&replay->queue), "skipped_by_reason",
		skipped_json(&replay->joblog), "notes",
		sfit_json_lines(sfit_text_str(&replay->notes)));

	if (wanted[1])
		sfit_json_set(rest, "by", sfit_json_text(replay->options->by));
	for (size_t i = first + 1; i < SFIT_COUNT(wanted); i++)
		if (wanted[i])
			sfit_json_set(rest, keys[i], table_json(wanted[i]));
	sfit_print_json(keys[first], &wanted[first]->columns, wanted[first]->rows,
			wanted[first]->count, rest);
}

void sfit_replay_print(struct sfit_replay *replay)
{
	struct tables tables = {0};
	const struct table *csv = replay->options->lists_jobs ? &tables.decisions : &tables.groups;

	make_tables(replay, &tables);
	if (replay->options->output == SFIT_OUTPUT_JSON)
		print_json(replay, &tables);
	else if (replay->options->output == SFIT_OUTPUT_CSV)
		sfit_print_csv(&csv->columns, csv->rows, csv->count);
	else if (replay->all.jobs)
		print_text(replay, &tables);
}
