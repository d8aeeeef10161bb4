// SPDX-License-Identifier: GPL-2.0-or-later
// What a replay found, as text or JSON.
#include "cli/output/export.h"
#include "cli/replay/replay.h"
#include "cli/report/json.h"

#include <stdio.h>
#include <string.h>

#define USERS_IN_A_TABLE 20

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

#define USERS(X) \
	X(logged_user, user, "USER", LONG_TEXT, .text = row->name) \
	X(logged_user, jobs, "JOBS", COUNT, .number = (double)row->totals.jobs) \
	X(logged_user, refused, "REFUSED", COUNT, .number = (double)row->totals.refused) \
	X(logged_user, changed, "CHANGED", COUNT, .number = (double)row->totals.changed) \
	X(logged_user, cut, "LOWERED", COUNT, .number = (double)row->totals.cut) \
	X(logged_user, retried, "NEEDED_MORE", COUNT, .number = (double)row->totals.retried) \
	X(logged_user, gib_hours_saved, "SAVED_GIB_H", NUMBER, \
	  .number = row->totals.gib_hours_before - row->totals.gib_hours_after)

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
	X(logged_job, runs, "MAX_RUNS", COUNT, .number = !row->is_refused + row->exceeds_reservation)

#define GETTER(type, name, heading, kind, ...) \
	static struct sfit_cell get_##type##_##name(const void *any) \
	{ \
		const struct sfit_##type *row = any; \
		return (struct sfit_cell){__VA_ARGS__}; \
	}
#define COLUMN(type, name, heading, kind, ...) \
	{#name, heading, SFIT_COLUMN_##kind, get_##type##_##name, "", NULL},

ORIGINS(GETTER) USERS(GETTER) DECISIONS(GETTER)
static const struct sfit_column origin_columns[] = {ORIGINS(COLUMN) {0}};
static const struct sfit_column user_columns[] = {USERS(COLUMN) {0}};
static const struct sfit_column decision_columns[] = {DECISIONS(COLUMN) {0}};
// clang-format on

struct table {
	struct sfit_columns columns;
	const void **rows;
	size_t count;
};

static struct table table_of(void *rows, size_t count, const struct sfit_column *columns,
			     const char *order)
{
	struct table table = {.rows = rows, .count = count};
	struct sfit_columns keys = {0};

	sfit_columns_add_all(&table.columns, columns);
	if (order && sfit_columns_add(&keys, columns, order, true, NULL))
		sfit_sort_rows(&keys, rows, count);
	return table;
}

struct tables {
	struct table origins, users, decisions;
};

static struct sfit_phrase say_part(double part, double whole)
{
	if (!(whole > 0) || part == 0)
		return (struct sfit_phrase){""};
	return sfit_say(" (%.*f%%)", part < whole / 100 ? 2 : 1, 100 * part / whole);
}

static void print_extent(const struct sfit_replay *replay)
{
	printf("%s of %s", sfit_say_count(replay->all.jobs, "job").text,
	       sfit_say_count(replay->joblog.user_count, "user").text);
	if (replay->first_submit)
		printf(", submitted from %s to %s",
		       sfit_say_figure(SFIT_COLUMN_DATE, replay->first_submit).text,
		       sfit_say_figure(SFIT_COLUMN_DATE, replay->last_submit).text);
	putchar('\n');
	for (const struct sfit_skipped *skipped = replay->joblog.skipped; skipped->reason;
	     skipped++) {
		printf("Skipped %s: %s", sfit_say_count(skipped->rows, "row").text,
		       skipped->reason);
		if (skipped->first_line)
			printf(", %sat line %zu", skipped->rows > 1 ? "first " : "",
			       skipped->first_line);
		putchar('\n');
	}
}

static void print_sizing(const struct sfit_totals *count)
{
	const double saved = count->gib_hours_before - count->gib_hours_after;

	printf("\nLower reservations, for the %s that ended and %s a figure for memory:\n",
	       sfit_say_count(count->sized, "job").text, count->sized == 1 ? "has" : "have");
	printf("  Lowered             %zu%s\n", count->cut,
	       say_part((double)count->cut, (double)count->sized).text);
	if (count->cut) {
		printf("  Needed more         %zu of those%s\n", count->retried,
		       say_part((double)count->retried, (double)count->cut).text);
		printf("  GiB-hours saved     %s of %s%s\n", sfit_say_number(saved).text,
		       sfit_say_number(count->gib_hours_before).text,
		       say_part(saved, count->gib_hours_before).text);
		printf("  Core-hours at risk  %s of %s%s\n",
		       sfit_say_number(count->core_hours_lost).text,
		       sfit_say_number(count->core_hours).text,
		       say_part(count->core_hours_lost, count->core_hours).text);
	}
}

static bool print_table(const struct table *table, size_t most)
{
	const size_t count = table->count;

	if (!count)
		return true;
	putchar('\n');
	if (!sfit_print_table(&table->columns, table->rows, count < most ? count : most))
		return false;
	if (count > most)
		printf("and %zu more, which --json lists\n", count - most);
	return true;
}

static bool print_text(struct sfit_replay *replay, const struct tables *tables)
{
	print_extent(replay);
	printf("\nThe policy would have refused %zu%s and changed %zu%s.\n", replay->all.refused,
	       say_part((double)replay->all.refused, (double)replay->all.jobs).text,
	       replay->all.changed,
	       say_part((double)replay->all.changed, (double)replay->all.jobs).text);

	bool ok = print_table(&tables->origins, SIZE_MAX);

	if (replay->all.sized)
		print_sizing(&replay->all);
	ok = ok && print_table(&tables->users, USERS_IN_A_TABLE) &&
	     print_table(&tables->decisions, SIZE_MAX);
	putchar('\n');
	for (char *rest = replay->notes.data, *note; ok && (note = strsep(&rest, "\n")) && *note;)
		sfit_print_wrapped("Note: ", note, SFIT_PLAIN);
	return ok;
}

static json_t *table_json(const struct table *table)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < table->count; i++)
		rows = sfit_json_append(rows, sfit_json_row(&table->columns, table->rows[i]));
	return rows;
}

static json_t *skipped_json(const struct sfit_joblog *joblog)
{
	json_t *list = json_array();

	for (const struct sfit_skipped *skipped = joblog->skipped; skipped->reason; skipped++)
		list = sfit_json_append(
			list,
			json_pack("{s:s,s:I,s:o}", "reason", skipped->reason, "rows",
				  (json_int_t)skipped->rows, "first_line",
				  sfit_json_figure(SFIT_COLUMN_COUNT,
						   sfit_positive((double)skipped->first_line))));
	return list;
}

static json_t *notes_json(const char *notes)
{
	json_t *list = json_array();

	for (const char *end; (end = strchr(notes, '\n')); notes = end + 1)
		list = sfit_json_append(list, json_stringn(notes, (size_t)(end - notes)));
	return list;
}

#define COUNT(of, name) #name, sfit_json_figure(SFIT_COLUMN_COUNT, (double)(of)->name)
#define HOURS(of, name) #name, json_real(round((of)->name * 1e6) / 1e6)

// No job is run again for a failure, so the last two members are always 0.
static json_t *sizing_json(const struct sfit_totals *count)
{
	return json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:i,s:f}", "jobs",
			 json_integer((json_int_t)count->sized), COUNT(count, cut),
			 COUNT(count, retried), HOURS(count, gib_hours_before),
			 HOURS(count, gib_hours_after), HOURS(count, core_hours),
			 HOURS(count, core_hours_lost), COUNT(count, unrecorded), "failed_twice", 0,
			 "core_hours_failed_twice", 0.0);
}

// The longest table is written row by row.
static bool print_json(const struct sfit_replay *replay, const struct tables *tables)
{
	const struct table *longest =
		replay->options->lists_jobs ? &tables->decisions : &tables->users;
	json_t *rest = json_pack(
		"{s:o,s:I,s:o,s:o,s:o,s:o,s:o,s:o}", COUNT(&replay->all, jobs), "skipped",
		(json_int_t)replay->joblog.skipped_rows, COUNT(&replay->all, refused),
		COUNT(&replay->all, changed), "rules", table_json(&tables->origins), "sizing",
		sizing_json(&replay->all), "skipped_by_reason", skipped_json(&replay->joblog),
		"notes", notes_json(sfit_text_str(&replay->notes)));

	if (replay->options->lists_jobs &&
	    json_object_set_new(rest, "users", table_json(&tables->users))) {
		json_decref(rest);
		return false;
	}
	return sfit_print_json(replay->options->lists_jobs ? "decisions" : "users",
			       &longest->columns, longest->rows, longest->count, rest);
}

bool sfit_replay_print(struct sfit_replay *replay)
{
	const bool as_json = replay->options->output == SFIT_OUTPUT_JSON;
	const struct sfit_logged_user **users = NULL;
	size_t user_count = 0;

	// A table for people has only the users whom the policy touches.
	for (size_t i = 0; i < replay->joblog.user_count; i++) {
		const struct sfit_logged_user *user = replay->joblog.users[i];

		if (as_json || user->totals.refused || user->totals.changed || user->totals.cut)
			SFIT_APPEND(&replay->pool, users, user_count, user);
	}

	const struct tables tables = {
		table_of(replay->origins, replay->origin_count, origin_columns,
			 "-refused,-changed,origin"),
		table_of(users, user_count, user_columns,
			 "-refused,-changed,-gib_hours_saved,user"),
		table_of(replay->listed, replay->listed_count, decision_columns, NULL)};

	if (replay->pool.failed)
		return false;
	return as_json ? print_json(replay, &tables)
		       : !replay->all.jobs || print_text(replay, &tables);
}
