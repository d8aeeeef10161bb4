// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/terminal.h"

#include "cli/output/html.h"
#include "common/sizing/phrase.h"

#include <langinfo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define WIDEST_PROSE 80
#define BAR_WIDTH 20
#define MOST_SPACIOUS_COLUMNS 8
#define WIDEST_SHORT_CELL 40

static const char *const escapes[] = {
	[SFIT_BOLD] = "\033[1m",
	[SFIT_GOOD] = "\033[32m",
	[SFIT_WASTEFUL] = "\033[33m",
	[SFIT_BAD] = "\033[31m",
};

static const char *const classes[] = {
	[SFIT_PLAIN] = "",    [SFIT_BOLD] = "bold",
	[SFIT_GOOD] = "good", [SFIT_WASTEFUL] = "wasteful",
	[SFIT_BAD] = "bad",
};

static bool wants_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *term = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
	       !(term && strcmp(term, "dumb") == 0);
}

enum sfit_tone sfit_tone_of(enum sfit_fit fit)
{
	static const enum sfit_tone tones[] = {
		[SFIT_FIT_UNKNOWN] = SFIT_PLAIN, [SFIT_FITS] = SFIT_GOOD,
		[SFIT_TOO_MUCH] = SFIT_WASTEFUL, [SFIT_TIGHT] = SFIT_BAD,
		[SFIT_TOO_LITTLE] = SFIT_BAD,
	};

	return tones[fit];
}

static size_t prose_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 20 &&
	    size.ws_col < WIDEST_PROSE)
		return size.ws_col;
	return WIDEST_PROSE;
}

static size_t first_line_length(const char *text, size_t room)
{
	if (strlen(text) <= room)
		return strlen(text);

	const char *space = memrchr(text, ' ', room + 1);
	return space ? (size_t)(space - text) : strcspn(text, " ");
}

void sfit_print_wrapped(const char *prefix, const char *text, enum sfit_tone tone)
{
	bool coloured = tone != SFIT_PLAIN && wants_colour();
	int indent = (int)strlen(prefix);
	size_t room = prose_width() - indent - 1;

	if (sfit_html_is_open()) {
		if (*text)
			sfit_html_element("p", indent ? "item" : classes[tone],
					  sfit_string("%s%s", prefix + strspn(prefix, "* "), text));
		return;
	}
	for (; *text; text += strspn(text, " "), prefix = "") {
		int length = (int)first_line_length(text, room);

		printf("%*s%s%.*s%s\n", indent, prefix, coloured ? escapes[tone] : "", length, text,
		       coloured ? "\033[0m" : "");
		text += length;
	}
}

void sfit_print_as(const char *tag, const char *line)
{
	if (sfit_html_is_open())
		sfit_html_element(tag, "", line);
	else
		puts(line);
}

static bool has_blocks(void)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

const char *sfit_bar(double share, bool with_track)
{
	// A histogram's smallest bin must not look empty.
	const double filled = with_track ? round(share * BAR_WIDTH) : ceil(share * BAR_WIDTH);
	struct sfit_text bar = {0};

	for (int i = 0; !isnan(share) && i < BAR_WIDTH; i++) {
		if (i < filled)
			sfit_text_add(&bar, has_blocks() ? "█" : "#");
		else if (with_track)
			sfit_text_add(&bar, has_blocks() ? "░" : ".");
	}
	return sfit_keep(&bar);
}

const char *sfit_curve_mark(double share)
{
	static const char *const blocks[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	static const char *const plain[] = {"_", ".", ":", "-", "=", "+", "*", "%", "#"};

	if (isnan(share))
		return " ";

	// Only a share of 0 gets the lowest character.
	double height = share > 0 ? fmax(round(fmin(share, 1) * 8), 1) : 0;
	return (has_blocks() ? blocks : plain)[(size_t)height];
}

void sfit_grid_column(struct sfit_grid *grid, const char *heading, int flags)
{
	if (sfit_html_is_open()) {
		sfit_html_column(flags & SCOLS_FL_RIGHT		   ? SFIT_HTML_NUMBER
				 : flags && (!heading || *heading) ? SFIT_HTML_LONG_TEXT
								   : SFIT_HTML_WORD,
				 heading, NULL);
		return;
	}
	if (!grid->table) {
		grid->table = scols_new_table();
		sfit_check_memory(grid->table);
		scols_table_enable_noheadings(grid->table, !heading);
		scols_table_enable_colors(grid->table, wants_colour());
	}

	struct libscols_column *column =
		scols_table_new_column(grid->table, heading ? heading : "", 0, flags);
	sfit_check_memory(column);
	scols_cell_set_color(scols_column_get_header(column), escapes[SFIT_BOLD]);
}

void sfit_grid_cell(struct sfit_grid *grid, const char *text, enum sfit_tone tone)
{
	if (sfit_html_is_open()) {
		sfit_html_cell(text, classes[tone]);
		return;
	}
	if (!grid->line || grid->next_cell == scols_table_get_ncols(grid->table)) {
		grid->line = scols_table_new_line(grid->table, NULL);
		sfit_check_memory(grid->line);
		grid->next_cell = 0;
	}

	struct libscols_cell *cell = scols_line_get_cell(grid->line, grid->next_cell++);
	sfit_check_memory(scols_cell_set_data(cell, text) == 0);
	if (tone != SFIT_PLAIN && scols_table_colors_wanted(grid->table))
		scols_cell_set_color(cell, escapes[tone]);
}

void sfit_grid_bar(struct sfit_grid *grid, double share, enum sfit_tone tone)
{
	if (sfit_html_is_open())
		sfit_html_bar_cell(share, classes[tone]);
	else
		sfit_grid_cell(grid, sfit_bar(share, true), tone);
}

void sfit_grid_gauge(struct sfit_grid *grid, double share, const char *if_unknown,
		     enum sfit_tone tone)
{
	sfit_grid_bar(grid, share, tone);
	sfit_grid_cell(grid, isnan(share) ? if_unknown : sfit_say_share(share).text, tone);
}

// Returns the length in bytes of the first character, and adds its width. An escaped byte is 4
// wide.
static size_t measure_character(const char *text, size_t *width)
{
	wchar_t character;
	size_t length = mbrtowc(&character, text, MB_CUR_MAX, &(mbstate_t){0});

	if (length > MB_CUR_MAX) {
		*width += 4;
		return 1;
	}
	*width += wcwidth(character) < 0 ? 4 * length : (size_t)fmax(wcwidth(character), 1);
	return length;
}

// Skips as many characters as fit in `most` columns, and gives their width.
static const char *skip_width(const char *text, size_t most, size_t *width)
{
	*width = 0;
	while (*text) {
		size_t wider = *width;
		size_t length = measure_character(text, &wider);

		if (wider > most)
			break;
		*width = wider;
		text += length;
	}
	return text;
}

const char *sfit_shortened(const char *text)
{
	const size_t half = (WIDEST_SHORT_CELL - strlen("...")) / 2;
	size_t whole, width;

	skip_width(text, SIZE_MAX, &whole);
	if (whole <= WIDEST_SHORT_CELL || sfit_html_is_open())
		return text;

	const char *tail = skip_width(text, whole - half, &width);
	if (width < whole - half)
		tail += measure_character(tail, &width);
	return sfit_string("%.*s...%s", (int)(skip_width(text, half, &width) - text), text, tail);
}

static void print_without_trailing_blanks(char *text)
{
	for (char *line; (line = strsep(&text, "\n")) && (*line || text);) {
		size_t length = strlen(line);

		while (length && line[length - 1] == ' ')
			length--;
		printf("%.*s\n", (int)length, line);
	}
}

void sfit_grid_print(struct sfit_grid *grid)
{
	char *text = NULL;

	if (sfit_html_is_open()) {
		sfit_html_end_table();
		return;
	}
	if (scols_table_get_ncols(grid->table) <= MOST_SPACIOUS_COLUMNS)
		scols_table_set_column_separator(grid->table, "  ");
	if (grid->ignores_width)
		scols_table_set_termforce(grid->table, SCOLS_TERMFORCE_NEVER);
	sfit_check_memory(scols_print_table_to_string(grid->table, &text) == 0);
	scols_unref_table(grid->table);
	print_without_trailing_blanks(text);
	free(text);
}
