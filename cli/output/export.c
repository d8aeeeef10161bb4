// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/export.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define JSON_VERSION 1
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
	struct sfit_text escaped = {0};

	if (string)
		return string;
	// Job names are bytes, and JSON holds only UTF-8.
	sfit_text_add_escaped(&escaped, text);
	string = json_string(sfit_text_str(&escaped));
	sfit_text_free(&escaped);
	return string;
}

static json_t *json_cell(const struct sfit_column *column, const void *row)
{
	struct sfit_cell cell = column->get(row);

	return sfit_column_is_text(column) ? sfit_json_text(cell.text)
					   : sfit_json_figure(column->kind, cell.number);
}

json_t *sfit_json_row(const struct sfit_columns *columns, const void *row)
{
	json_t *object = json_object();

	for (size_t i = 0; i < columns->count; i++) {
		if (json_object_set_new(object, columns->column[i]->name,
					json_cell(columns->column[i], row)) != 0) {
			json_decref(object);
			return NULL;
		}
	}
	return object;
}

static bool print_member(const char *before, const char *key, const json_t *value)
{
	printf("%s\"%s\": ", before, key);
	// The caller finds a failed write with ferror().
	return value && (json_dumpf(value, stdout, JSON_STYLE) == 0 || ferror(stdout));
}

static bool print_json_row(const struct sfit_columns *columns, const void *row)
{
	bool ok = true;

	for (size_t i = 0; ok && i < columns->count; i++) {
		json_t *value = json_cell(columns->column[i], row);

		ok = print_member(i ? ", " : "\n  {", columns->column[i]->name, value);
		json_decref(value);
	}
	putchar('}');
	return ok;
}

bool sfit_print_json(const char *key, const struct sfit_columns *columns, const void *const *rows,
		     size_t count, json_t *rest)
{
	const char *member;
	json_t *value;
	bool ok = true;

	if (!rest)
		return false;
	printf("{\"version\": %d,\n \"%s\": [", JSON_VERSION, key);
	for (size_t i = 0; ok && i < count; i++) {
		fputs(i ? "," : "", stdout);
		ok = print_json_row(columns, rows[i]);
	}
	putchar(']');
	json_object_foreach(rest, member, value) ok = ok && print_member(",\n ", member, value);
	puts("}");
	json_decref(rest);
	return ok;
}

static bool has_control_characters(const char *utf8)
{
	for (const unsigned char *at = (const unsigned char *)utf8; *at; at++) {
		if (*at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
			return true;
	}
	return false;
}

static void print_csv_field(const char *text)
{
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

static bool print_csv_text(const char *text)
{
	json_t *utf8 = json_string(text);
	struct sfit_text escaped = {0};

	if (!utf8 || has_control_characters(text)) {
		sfit_text_add_escaped(&escaped, text);
		text = sfit_text_str(&escaped);
	}
	print_csv_field(text);

	bool ok = !escaped.failed;
	sfit_text_free(&escaped);
	json_decref(utf8);
	return ok;
}

static bool print_csv_cell(const struct sfit_column *column, const void *row)
{
	struct sfit_cell cell = column->get(row);

	if (sfit_column_is_text(column))
		return print_csv_text(cell.text);
	if (isfinite(cell.number) && column->kind == SFIT_COLUMN_DATE)
		fputs(iso_date(cell.number).text, stdout);
	else if (isfinite(cell.number))
		printf("%.15g", exported(column->kind, cell.number));
	return true;
}

bool sfit_print_csv(const struct sfit_columns *columns, const void *const *rows, size_t count)
{
	bool ok = true;

	for (size_t i = 0; !columns->no_headings && i < columns->count; i++)
		printf("%s%c", columns->column[i]->name, i + 1 < columns->count ? ',' : '\n');
	for (size_t row = 0; ok && row < count; row++) {
		for (size_t i = 0; ok && i < columns->count; i++) {
			ok = print_csv_cell(columns->column[i], rows[row]);
			putchar(i + 1 < columns->count ? ',' : '\n');
		}
	}
	return ok;
}
