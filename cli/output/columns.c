// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/columns.h"

#include "cli/output/html.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct sfit_column *find_column(const struct sfit_column *known, const char *name)
{
	for (; known->name; known++) {
		if (strcasecmp(name, known->name) == 0 || strcasecmp(name, known->heading) == 0)
			return known;
	}
	return NULL;
}

static bool add_column(struct sfit_columns *columns, const struct sfit_column *known, char *name,
		       bool for_sorting, struct sfit_text *why)
{
	bool descending = for_sorting && *name == '-';

	name += descending;
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';

	const struct sfit_column *column = find_column(known, name);
	if (!column)
		return sfit_fail(why, "there is no column \"%s\"; --help lists them",
				 sfit_escaped(name));
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->column[i] == column)
			return true;
	}
	columns->descending[columns->count] = descending;
	columns->column[columns->count++] = column;
	return true;
}

bool sfit_columns_add(struct sfit_columns *columns, const struct sfit_column *known,
		      const char *list, bool for_sorting, struct sfit_text *why)
{
	for (char *rest = strdupa(list), *name; (name = strsep(&rest, ", "));) {
		if (*name && !add_column(columns, known, name, for_sorting, why))
			return false;
	}
	return columns->count || sfit_fail(why, "no column is named");
}

void sfit_columns_add_all(struct sfit_columns *columns, const struct sfit_column *known)
{
	for (; known->name; known++)
		columns->column[columns->count++] = known;
}

void sfit_columns_print_help(const struct sfit_column *known)
{
	puts("\nColumns:");
	for (; known->name; known++)
		printf("  %-18s %s\n", known->name, known->help);
}

bool sfit_column_is_text(const struct sfit_column *column)
{
	return column->kind == SFIT_COLUMN_WORD || column->kind == SFIT_COLUMN_LONG_TEXT ||
	       column->kind == SFIT_COLUMN_OPTIONS;
}

static int compare_by(const struct sfit_column *column, int direction, const void *left,
		      const void *right)
{
	if (column->compare)
		return direction * column->compare(left, right);

	struct sfit_cell a = column->get(left);
	struct sfit_cell b = column->get(right);

	if (sfit_column_is_text(column))
		return direction * strverscmp(a.text, b.text);
	if (isnan(a.number) || isnan(b.number))
		return !!isnan(a.number) - !!isnan(b.number);
	return direction * ((a.number > b.number) - (a.number < b.number));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sfit_columns *keys = context;
	int order = 0;

	for (size_t i = 0; i < keys->count && !order; i++)
		order = compare_by(keys->column[i], keys->descending[i] ? -1 : 1,
				   *(const void *const *)left, *(const void *const *)right);
	return order;
}

void sfit_sort_rows(const struct sfit_columns *keys, const void **rows, size_t count)
{
	if (count)
		qsort_r(rows, count, sizeof(*rows), compare_rows, (void *)keys);
}

enum sfit_column_kind sfit_figure_kind(int figure)
{
	static const enum sfit_column_kind kinds[] = {
		[SFIT_UNIT_COUNT] = SFIT_COLUMN_COUNT,	 [SFIT_UNIT_SIZE] = SFIT_COLUMN_MIB,
		[SFIT_UNIT_NUMBER] = SFIT_COLUMN_NUMBER, [SFIT_UNIT_SECONDS] = SFIT_COLUMN_SECONDS,
		[SFIT_UNIT_PERCENT] = SFIT_COLUMN_SHARE, [SFIT_UNIT_STALL] = SFIT_COLUMN_SHARE,
	};

	return kinds[sfit_figures[figure].unit];
}

double sfit_figure_cell(int figure, double recorded)
{
	return sfit_figure_kind(figure) == SFIT_COLUMN_SHARE ? recorded / 100 : recorded;
}

struct sfit_phrase sfit_say_date(time_t date)
{
	struct sfit_phrase phrase = {"-"};
	struct tm local;

	if (localtime_r(&date, &local))
		strftime(phrase.text, sizeof(phrase.text), "%Y-%m-%dT%H:%M:%S", &local);
	return phrase;
}

struct sfit_phrase sfit_say_figure(enum sfit_column_kind kind, double figure)
{
	struct sfit_phrase date;

	if (isnan(figure))
		return sfit_say("-");
	switch (kind) {
	case SFIT_COLUMN_SHARE:
		return sfit_say_share(figure);
	case SFIT_COLUMN_MIB:
		return sfit_say_mib(figure);
	case SFIT_COLUMN_SECONDS:
		return sfit_say_seconds(figure);
	case SFIT_COLUMN_COUNT:
		return sfit_say("%.0f", figure);
	case SFIT_COLUMN_DATE:
		date = sfit_say_date((time_t)figure);
		return sfit_say("%.10s %.5s", date.text, date.text + strlen("2025-01-31T"));
	default:
		return sfit_say_number(figure);
	}
}

struct sfit_phrase sfit_say_grouped(enum sfit_column_kind kind, double figure)
{
	const struct sfit_phrase plain = sfit_say_figure(kind, figure);
	const size_t digits = strspn(plain.text, "0123456789");
	struct sfit_phrase grouped = {""};

	if (plain.text[digits] || digits > sizeof(grouped.text) / 2)
		return plain;
	for (size_t from = 0, to = 0; from < digits; from++) {
		if (from && (digits - from) % 3 == 0)
			grouped.text[to++] = ',';
		grouped.text[to++] = plain.text[from];
	}
	return grouped;
}

// One long name would widen every row, except in the last column.
static void add_cell(struct sfit_grid *grid, const struct sfit_column *column, const void *row,
		     bool is_last)
{
	struct sfit_cell cell = column->get(row);
	const bool is_grouped = sfit_html_is_open() && column->kind == SFIT_COLUMN_NUMBER;

	if (sfit_column_is_text(column) ? !*cell.text : isnan(cell.number))
		sfit_grid_cell(grid, "-", cell.tone);
	else if (column->kind == SFIT_COLUMN_LONG_TEXT && !is_last)
		sfit_grid_cell(grid, sfit_shortened(cell.text), cell.tone);
	else if (sfit_column_is_text(column))
		sfit_grid_cell(grid, cell.text, cell.tone);
	else
		sfit_grid_cell(grid,
			       sfit_say("%s%s%s", cell.rough ? "~" : "",
					(is_grouped ? sfit_say_grouped
						    : sfit_say_figure)(column->kind, cell.number)
						.text,
					cell.floor ? "+" : "")
				       .text,
			       cell.tone);
}

static void add_heading(struct sfit_grid *grid, const struct sfit_column *column,
			const char *heading)
{
	const bool is_long = column->kind == SFIT_COLUMN_LONG_TEXT,
		   is_text = sfit_column_is_text(column);
	const bool is_options = column->kind == SFIT_COLUMN_OPTIONS;

	grid->ignores_width |= is_options;
	if (sfit_html_is_open())
		sfit_html_column(is_options ? SFIT_HTML_OPTIONS
				 : is_long  ? SFIT_HTML_LONG_TEXT
				 : is_text  ? SFIT_HTML_WORD
					    : SFIT_HTML_NUMBER,
				 heading, column->help);
	else
		sfit_grid_column(grid, heading,
				 is_long   ? SCOLS_FL_TRUNC
				 : is_text ? 0
					   : SCOLS_FL_RIGHT);
}

void sfit_print_table(const struct sfit_columns *columns, const void *const *rows, size_t count)
{
	struct sfit_grid grid = {0};

	for (size_t i = 0; i < columns->count; i++)
		add_heading(&grid, columns->column[i],
			    columns->no_headings ? NULL : columns->column[i]->heading);
	for (size_t row = 0; row < count; row++) {
		for (size_t i = 0; i < columns->count; i++)
			add_cell(&grid, columns->column[i], rows[row], i + 1 == columns->count);
	}
	sfit_grid_print(&grid);
}
