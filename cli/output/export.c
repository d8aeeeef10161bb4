// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/export.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define JSON_STYLE (JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static double exported(enum sfit_column_kind kind, double figure)
{
	return round((kind == SFIT_COLUMN_SHARE ? figure * 100 : figure) * 1e4) / 1e4;
}

static struct sfit_phrase iso_date(double figure)
{
	struct sfit_phrase phrase = {""};
	time_t date = (time_t)figure;
	struct tm utc;

	if (gmtime_r(&date, &utc))
		strftime(phrase.text, sizeof(phrase.text), "%Y-%m-%dT%H:%M:%SZ", &utc);
	return phrase;
}

json_t *sfit_json_figure(enum sfit_column_kind kind, double figure)
{
	if (!isfinite(figure))
		return json_null();
	if (kind == SFIT_COLUMN_DATE)
		return json_string(iso_date(figure).text);

	figure = exported(kind, figure);
	if (figure == floor(figure) && fabs(figure) < 1e15)
		return json_integer((json_int_t)figure);
	return json_real(figure);
}

json_t *sfit_json_text(const char *text)
{
	json_t *string = text && *text ? json_string(text) : json_null();

	// Job names are bytes, and JSON holds only UTF-8.
	return string ? string : json_string(sfit_escaped(text));
}

json_t *sfit_json_lines(const char *lines)
{
	json_t *array = json_array();

	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
		json_array_append_new(array, json_stringn(lines, (size_t)(end - lines)));
	return array;
}

void sfit_json_append(json_t *array, json_t *value)
{
	sfit_check_memory(json_array_append_new(array, value) == 0);
}

void sfit_json_set(json_t *object, const char *key, json_t *value)
{
	sfit_check_memory(json_object_set_new(object, key, value) == 0);
}

json_t *sfit_json_row(const struct sfit_columns *columns, const void *row)
{
	json_t *object = json_object();

	for (size_t i = 0; i < columns->count; i++) {
		const struct sfit_column *column = columns->column[i];
		const struct sfit_cell cell = column->get(row);

		sfit_json_set(object, column->name,
			      sfit_column_is_text(column)
				      ? sfit_json_text(cell.text)
				      : sfit_json_figure(column->kind, cell.number));
	}
	return object;
}

// Also releases the value. main() reports a failed write.
static void print_value(json_t *value)
{
	sfit_check_memory(json_dumpf(value, stdout, JSON_STYLE) == 0 || ferror(stdout));
	json_decref(value);
}

bool sfit_print_json(const char *key, const struct sfit_columns *columns, const void *const *rows,
		     size_t count, json_t *rest)
{
	sfit_check_memory(rest);
	printf("{\"version\": %d,\n \"%s\": [", SFIT_JSON_VERSION, key);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ",\n  " : "\n  ", stdout);
		print_value(sfit_json_row(columns, rows[i]));
	}
	putchar(']');
	for (void *at = json_object_iter(rest); at; at = json_object_iter_next(rest, at)) {
		printf(",\n \"%s\": ", json_object_iter_key(at));
		print_value(json_incref(json_object_iter_value(at)));
	}
	puts("}");
	json_decref(rest);
	return true;
}

static void print_csv_text(const char *text)
{
	text = sfit_printable(text);

	// A spreadsheet runs a field that starts like a formula, unless an apostrophe comes first.
	bool is_formula = strspn(text + strspn(text, " "), "=+-@") > 0;

	// Where the decimal sign is a comma, spreadsheets split at semicolons.
	if (!is_formula && !strpbrk(text, "\",;")) {
		fputs(text, stdout);
		return;
	}
	fputs(is_formula ? "\"'" : "\"", stdout);
	for (; *text; text++) {
		if (*text == '"')
			putchar('"');
		putchar(*text);
	}
	putchar('"');
}

static void print_csv_cell(const struct sfit_column *column, const void *row)
{
	struct sfit_cell cell = column->get(row);

	if (sfit_column_is_text(column))
		print_csv_text(cell.text);
	else if (isfinite(cell.number) && column->kind == SFIT_COLUMN_DATE)
		fputs(iso_date(cell.number).text, stdout);
	else if (isfinite(cell.number))
		printf("%.15g", exported(column->kind, cell.number));
}

void sfit_print_csv(const struct sfit_columns *columns, const void *const *rows, size_t count)
{
	for (size_t i = 0; !columns->no_headings && i < columns->count; i++)
		printf("%s%c", columns->column[i]->name, i + 1 < columns->count ? ',' : '\n');
	for (size_t row = 0; row < count; row++) {
		for (size_t i = 0; i < columns->count; i++) {
			print_csv_cell(columns->column[i], rows[row]);
			putchar(i + 1 < columns->count ? ',' : '\n');
		}
	}
}
