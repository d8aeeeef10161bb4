// SPDX-License-Identifier: GPL-2.0-or-later
// What a replay found, as text or JSON.
#include "cli/output/export.h"
#include "cli/replay/replay.h"
#include "cli/report/json.h"

#include <stdio.h>
#include <stdlib.h>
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
	X(logged_user, jobs, "JOBS", COUNT, .number = (double)row->jobs) \
	X(logged_user, refused, "REFUSED", COUNT, .number = (double)row->refused) \
	X(logged_user, changed, "CHANGED", COUNT, .number = (double)row->changed) \
	X(logged_user, cut, "LOWERED", COUNT, .number = (double)row->cut) \
	X(logged_user, retried, "NEEDED_MORE", COUNT, .number = (double)row->retried) \
	X(logged_user, gib_hours_saved, "SAVED_GIB_H", NUMBER, .number = row->gib_hours_saved)

#define DECISIONS(X) \
	X(fate, job, "JOB", WORD, .text = id_of(row->job)) \
	X(fate, user, "USER", LONG_TEXT, .text = row->job->words->user->name) \
	X(fate, verdict, "VERDICT", WORD, \
	  .text = row->is_refused ? "refused" : row->origin ? "changed" : "accepted") \
	X(fate, origin, "BY", WORD, .text = row->origin ? row->origin : "") \
	X(fate, option, "LOWERED", WORD, .text = row->given ? sfit_fields[row->field].name : "") \
	X(fate, asked, "ASKED", MIB, .number = sfit_positive(row->asked)) \
	X(fate, given, "RESERVED", MIB, .number = sfit_positive(row->given)) \
	X(fate, need, "NEED", MIB, .number = sfit_positive(row->job->used)) \
	X(fate, runs, "MAX_RUNS", COUNT, .number = !row->is_refused + row->exceeds_reservation)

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
	struct sfit_text rows; // an array of pointers
};

struct tables {
	struct table origins, users, decisions;
};

static void add_row(struct table *table, const void *row)
{
	sfit_text_add_bytes(&table->rows, &row, sizeof(row));
}

static const void **rows_of(const struct table *table)
{
	return (const void **)(void *)table->rows.data;
}

static size_t count_of(const struct table *table)
{
	return table->rows.length / sizeof(void *);
}

static bool complete(struct table *table, const struct sfit_column *columns, const char *order)
{
	struct sfit_columns keys = {0};

	sfit_columns_add_all(&table->columns, columns);
	if (order && sfit_columns_add(&keys, columns, order, true, NULL))
		sfit_sort_rows(&keys, rows_of(table), count_of(table));
	return !table->rows.failed;
}

// A table for people has only the users whom the policy touches.
static bool make_tables(const struct sfit_replay *replay, bool as_json, struct tables *tables)
{
	for (const struct sfit_origin_count *origin = replay->origins; origin;
	     origin = origin->next)
		add_row(&tables->origins, origin);
	for (const struct sfit_logged_user *user = replay->joblog->users; user; user = user->next)
		if (as_json || user->refused || user->changed || user->cut)
			add_row(&tables->users, user);
	for (size_t at = 0; at < replay->decisions.length; at += sizeof(struct sfit_fate))
		add_row(&tables->decisions, replay->decisions.data + at);
	return complete(&tables->origins, origin_columns, "-refused,-changed,origin") &&
	       complete(&tables->users, user_columns, "-refused,-changed,-gib_hours_saved,user") &&
	       complete(&tables->decisions, decision_columns, NULL);
}

static size_t count_skipped(const struct sfit_joblog *joblog)
{
	size_t rows = 0;

	for (const struct sfit_skipped *skipped = joblog->skipped; skipped->reason; skipped++)
		rows += skipped->rows;
	return rows;
}

static struct sfit_phrase say_part(double part, double whole)
{
	if (!(whole > 0) || part == 0)
		return (struct sfit_phrase){""};
	return sfit_say(" (%.*f%%)", part < whole / 100 ? 2 : 1, 100 * part / whole);
}

static void print_extent(const struct sfit_replay *replay)
{
	printf("%s of %s", sfit_say_count(replay->jobs, "job").text,
	       sfit_say_count(replay->joblog->user_count, "user").text);
	if (replay->first_submit)
		printf(", submitted from %s to %s",
		       sfit_say_figure(SFIT_COLUMN_DATE, replay->first_submit).text,
		       sfit_say_figure(SFIT_COLUMN_DATE, replay->last_submit).text);
	putchar('\n');
	for (const struct sfit_skipped *skipped = replay->joblog->skipped; skipped->reason;
	     skipped++) {
		printf("Skipped %s: %s", sfit_say_count(skipped->rows, "row").text,
		       skipped->reason);
		if (skipped->first_line)
			printf(", %sat line %zu", skipped->rows > 1 ? "first " : "",
			       skipped->first_line);
		putchar('\n');
	}
}

static void print_sizing(const struct sfit_sizing_count *count)
{
	const double saved = count->gib_hours_before - count->gib_hours_after;

	printf("\nLower reservations, for the %s that ended and %s a figure for memory:\n",
	       sfit_say_count(count->jobs, "job").text, count->jobs == 1 ? "has" : "have");
	printf("  Lowered             %zu%s\n", count->cut,
	       say_part((double)count->cut, (double)count->jobs).text);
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
	const size_t count = count_of(table);

	if (!count)
		return true;
	putchar('\n');
	if (!sfit_print_table(&table->columns, rows_of(table), count < most ? count : most))
		return false;
	if (count > most)
		printf("and %zu more, which --json lists\n", count - most);
	return true;
}

static bool print_text(const struct sfit_replay *replay, const struct tables *tables,
		       const char *notes)
{
	print_extent(replay);
	printf("\nThe policy would have refused %zu%s and changed %zu%s.\n", replay->refused,
	       say_part((double)replay->refused, (double)replay->jobs).text, replay->changed,
	       say_part((double)replay->changed, (double)replay->jobs).text);

	bool ok = print_table(&tables->origins, SIZE_MAX);

	if (replay->sized.jobs)
		print_sizing(&replay->sized);
	ok = ok && print_table(&tables->users, USERS_IN_A_TABLE) &&
	     print_table(&tables->decisions, SIZE_MAX);
	putchar('\n');
	for (const char *end; ok && (end = strchr(notes, '\n')); notes = end + 1) {
		char *note = strndup(notes, (size_t)(end - notes));

		if ((ok = note))
			sfit_print_wrapped("Note: ", note, SFIT_PLAIN);
		free(note);
	}
	return ok;
}

static json_t *table_json(const struct table *table)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < count_of(table); i++)
		rows = sfit_json_append(rows, sfit_json_row(&table->columns, rows_of(table)[i]));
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
static json_t *sizing_json(const struct sfit_sizing_count *count)
{
	return json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:i,s:f}", COUNT(count, jobs),
			 COUNT(count, cut), COUNT(count, retried), HOURS(count, gib_hours_before),
			 HOURS(count, gib_hours_after), HOURS(count, core_hours),
			 HOURS(count, core_hours_lost), COUNT(count, unrecorded), "failed_twice", 0,
			 "core_hours_failed_twice", 0.0);
}

// The longest table is written row by row.
static bool print_json(const struct sfit_replay *replay, const struct tables *tables,
		       const char *notes)
{
	const struct table *longest = replay->keeps_decisions ? &tables->decisions : &tables->users;
	json_t *rest =
		json_pack("{s:o,s:I,s:o,s:o,s:o,s:o,s:o,s:o}", COUNT(replay, jobs), "skipped",
			  (json_int_t)count_skipped(replay->joblog), COUNT(replay, refused),
			  COUNT(replay, changed), "rules", table_json(&tables->origins), "sizing",
			  sizing_json(&replay->sized), "skipped_by_reason",
			  skipped_json(replay->joblog), "notes", notes_json(notes));

	if (replay->keeps_decisions &&
	    json_object_set_new(rest, "users", table_json(&tables->users))) {
		json_decref(rest);
		return false;
	}
	return sfit_print_json(replay->keeps_decisions ? "decisions" : "users", &longest->columns,
			       rows_of(longest), count_of(longest), rest);
}

bool sfit_replay_print(const struct sfit_replay *replay, bool as_json, const char *notes)
{
	struct tables tables = {0};
	bool ok = make_tables(replay, as_json, &tables) &&
		  (as_json ? print_json : print_text)(replay, &tables, notes);

	sfit_text_free(&tables.origins.rows);
	sfit_text_free(&tables.users.rows);
	sfit_text_free(&tables.decisions.rows);
	return ok;
}
