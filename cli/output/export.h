// SPDX-License-Identifier: GPL-2.0-or-later
// Printing for programs, on standard output. Each returns false if memory ran out.
#pragma once

#include "cli/output/columns.h"

#include <jansson.h>

bool sfit_print_csv(const struct sfit_columns *columns, const void *const *rows, size_t count);

// Prints {"version": 1, KEY: [ROW...], ...} with the members of `rest`, which it releases. Rows are
// written one at a time, each on its own line.
bool sfit_print_json(const char *key, const struct sfit_columns *columns, const void *const *rows,
		     size_t count, json_t *rest);

// An object with a member for each column; NULL if memory ran out.
json_t *sfit_json_row(const struct sfit_columns *columns, const void *row);

// A figure as it is exported; null if it is unknown or unlimited.
json_t *sfit_json_figure(enum sfit_column_kind kind, double figure);

// A user's text; null if it is empty or NULL.
json_t *sfit_json_text(const char *text);
