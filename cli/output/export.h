// SPDX-License-Identifier: GPL-2.0-or-later
// Printing for programs, on standard output.
#pragma once

#include "cli/output/columns.h"

#include <jansson.h>

#define SFIT_JSON_VERSION 1

void sfit_print_csv(const struct sfit_columns *columns, const void *const *rows, size_t count);

// Prints {"version": 1, KEY: [ROW...], ...} with the members of `rest`, which it releases. Rows are
// written one at a time, each on its own line. Returns true.
bool sfit_print_json(const char *key, const struct sfit_columns *columns, const void *const *rows,
		     size_t count, json_t *rest);

// These take over the value, and exit if jansson ran out of memory while it was being built.
void sfit_json_append(json_t *array, json_t *value);
void sfit_json_set(json_t *object, const char *key, json_t *value);

// An object with a member for each column.
json_t *sfit_json_row(const struct sfit_columns *columns, const void *row);

// A figure as it is exported; null if it is unknown or unlimited.
json_t *sfit_json_figure(enum sfit_column_kind kind, double figure);

// A user's text; null if it is empty or NULL.
json_t *sfit_json_text(const char *text);

// An array of the lines, each of which ends with a newline.
json_t *sfit_json_lines(const char *lines);
