// SPDX-License-Identifier: GPL-2.0-or-later
// One definition of a column serves the table, JSON, CSV, sorting and the help.
#pragma once

#include "cli/output/terminal.h"
#include "common/sizing/phrase.h"

#include <time.h>

enum sfit_column_kind {
	SFIT_COLUMN_WORD,
	SFIT_COLUMN_LONG_TEXT, // may be shortened in a table
	SFIT_COLUMN_OPTIONS,   // meant to be pasted, so never shortened or wrapped
	SFIT_COLUMN_COUNT,
	SFIT_COLUMN_NUMBER,
	SFIT_COLUMN_SHARE, // shown and exported as a percentage
	SFIT_COLUMN_MIB,
	SFIT_COLUMN_SECONDS,
	SFIT_COLUMN_DATE,
};

struct sfit_cell {
	const char *text; // for the first three kinds; "" if unknown
	double number;	  // for the other kinds; NAN if unknown
	enum sfit_tone tone;
	bool rough; // an estimate: a table shows a ~ before it
	bool floor; // the real value may be higher: a table shows a + after it
};

struct sfit_column {
	const char *name;
	const char *heading;
	enum sfit_column_kind kind;
	struct sfit_cell (*get)(const void *row);
	const char *help;
	int (*compare)(const void *a, const void *b); // optional: the order of two rows
};

// clang-format off
// A column whose cells come from get_NAME().
#define SFIT_COLUMN(name, heading, kind, help) \
	{#name, heading, SFIT_COLUMN_##kind, get_##name, help, NULL}

// Defines get_NAME() from the initialisers of a cell, which may use `row`. The file must define
// SFIT_ROW as the type of its rows.
#define SFIT_CELL(name, ...) \
	static struct sfit_cell get_##name(const void *untyped) \
	{ \
		const SFIT_ROW *row = untyped; \
		return (struct sfit_cell){__VA_ARGS__}; \
	}
// clang-format on

#define SFIT_MAX_COLUMNS 96

// A choice of columns, to show or to sort by. Start from {0}.
struct sfit_columns {
	size_t count;
	const struct sfit_column *column[SFIT_MAX_COLUMNS];
	bool descending[SFIT_MAX_COLUMNS];
	bool no_headings;
};

// In each function, `known` ends with a column that has no name.

// Adds the columns of a comma-separated list of names or headings. For sorting, a name may start
// with - for descending order.
bool sfit_columns_add(struct sfit_columns *columns, const struct sfit_column *known,
		      const char *list, bool for_sorting, struct sfit_text *why);
void sfit_columns_add_all(struct sfit_columns *columns, const struct sfit_column *known);
void sfit_columns_print_help(const struct sfit_column *known);

// The keys must leave no two rows equal. Unknown figures come last in either direction.
void sfit_sort_rows(const struct sfit_columns *keys, const void **rows, size_t count);

bool sfit_column_is_text(const struct sfit_column *column);

// The kind of column for a row of the table of figures, and a record's value as its cell holds it.
enum sfit_column_kind sfit_figure_kind(int figure);
double sfit_figure_cell(int figure, double recorded);

// Formats a figure of that kind for people.
struct sfit_phrase sfit_say_figure(enum sfit_column_kind kind, double figure);
struct sfit_phrase sfit_say_grouped(enum sfit_column_kind kind, double figure); // 1,234,567
struct sfit_phrase sfit_say_date(time_t date); // in local time: 2025-01-31T08:00:00

void sfit_print_table(const struct sfit_columns *columns, const void *const *rows, size_t count);
