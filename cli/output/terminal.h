// SPDX-License-Identifier: GPL-2.0-or-later
// Printing for people, on standard output: as text, or into the page of HTML if one is open.
// Only blank lines may be printed in other ways, since a page ignores those.
#pragma once

#include "cli/output/memory.h"
#include "common/sizing/advice.h"

#include <libsmartcols.h>

enum sfit_tone {
	SFIT_PLAIN,
	SFIT_BOLD,
	SFIT_GOOD,
	SFIT_WASTEFUL,
	SFIT_BAD,
};

enum sfit_tone sfit_tone_of(enum sfit_fit fit);

// Prints our own ASCII text, broken at spaces to fit. Later lines are indented as far as `prefix`.
void sfit_print_wrapped(const char *prefix, const char *text, enum sfit_tone tone);

// One line of our own text, which is not broken. The format has no newline.
#define sfit_print_line(...) sfit_print_as("p", sfit_string(__VA_ARGS__))
#define sfit_print_heading(...) sfit_print_as("h2", sfit_string(__VA_ARGS__))
#define sfit_print_code(...) sfit_print_as("pre", sfit_string(__VA_ARGS__)) // to be pasted
void sfit_print_as(const char *tag, const char *line);

// Only as text. Empty if the share is unknown. `with_track` also draws the part that is not filled.
const char *sfit_bar(double share, bool with_track);

// One character of a curve: the higher, the nearer the share is to 1. A space if it is unknown.
const char *sfit_curve_mark(double share);

// Columns that libsmartcols aligns. It also escapes whatever the terminal should not be sent, so
// users' text goes through a grid and nowhere else. Start from {0}.
struct sfit_grid {
	struct libscols_table *table;
	struct libscols_line *line;
	size_t next_cell;
	bool ignores_width; // of the terminal
};

// `flags` are SCOLS_FL_*. If the first heading is NULL, there is no line of headings.
void sfit_grid_column(struct sfit_grid *grid, const char *heading, int flags);

// Cells fill each line from the left.
void sfit_grid_cell(struct sfit_grid *grid, const char *text, enum sfit_tone tone);
void sfit_grid_bar(struct sfit_grid *grid, double share, enum sfit_tone tone);

// Two cells: a bar and its percentage.
void sfit_grid_gauge(struct sfit_grid *grid, double share, const char *if_unknown,
		     enum sfit_tone tone);

// Also frees the grid.
void sfit_grid_print(struct sfit_grid *grid);

// The text, with "..." in place of its middle if it is too wide for a cell of text.
const char *sfit_shortened(const char *text);
