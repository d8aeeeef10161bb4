// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/html.h"

#include "cli/output/memory.h"
#include "cli/output/style.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define MOST_COLUMNS 96

static const char *const column_classes[] = {
	[SFIT_HTML_WORD] = "",
	[SFIT_HTML_NUMBER] = "number",
	[SFIT_HTML_LONG_TEXT] = "long",
	[SFIT_HTML_OPTIONS] = "",
};

static bool is_open;

static struct table {
	struct column {
		enum sfit_html_column kind;
		const char *heading, *help;
	} column[MOST_COLUMNS];
	size_t column_count, cell_count;
	bool is_folded;
} table;

void sfit_html_text(const char *text)
{
	for (text = sfit_printable(text); *text; text++) {
		if (strchr("&<>\"", *text))
			printf("&#%d;", *text);
		else
			putchar(*text);
	}
}

// A line may break between two words, but not at an option's hyphen.
static void print_words(const char *text)
{
	for (char *rest = strdupa(text); rest;) {
		fputs("<code>", stdout);
		sfit_html_text(strsep(&rest, " "));
		fputs(rest ? "</code> " : "</code>", stdout);
	}
}

void sfit_html_element(const char *tag, const char *class, const char *text)
{
	printf("<%s", tag);
	if (*class)
		printf(" class=\"%s\"", class);
	putchar('>');
	if (strcmp(tag, "pre") == 0)
		print_words(text);
	else
		sfit_html_text(text);
	printf("</%s>\n", tag);
}

void sfit_html_begin(const char *title, const char *call)
{
	const time_t now = time(NULL);
	char date[48] = "";
	struct tm local;

	is_open = true;
	if (localtime_r(&now, &local))
		strftime(date, sizeof(date), "%Y-%m-%d %H:%M %Z", &local);
	puts("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	     "<meta http-equiv=\"Content-Security-Policy\" "
	     "content=\"default-src 'none'; style-src 'unsafe-inline'\">");
	sfit_html_element("title", "", title);
	puts("<style>\n" SFIT_STYLE "</style>\n<body>");
	sfit_html_element("h1", "", title);
	sfit_html_element("small", "", sfit_string("Made on %s by: %s", date, call));
}

bool sfit_html_is_open(void)
{
	return is_open;
}

void sfit_html_end(void)
{
	if (is_open)
		puts("</body>\n</html>");
	is_open = false;
}

void sfit_html_begin_box(const char *class)
{
	printf("<div class=\"%s\">\n", class);
}

void sfit_html_end_box(void)
{
	puts("</div>");
}

void sfit_html_tile(const char *label, const char *figure, const char *remark)
{
	sfit_html_begin_box("tile");
	sfit_html_element("small", "", label);
	sfit_html_element("b", "", figure);
	sfit_html_element("small", "", remark);
	sfit_html_end_box();
}

// A page has room for words: UNUSED_CORE_H becomes UNUSED CORE HOURS.
static const char *in_words(const char *heading)
{
	const char *last = strrchr(heading, '_');
	char *words = strdupa(heading);

	for (char *at = words; (at = strchr(at, '_'));)
		*at = ' ';
	return sfit_string("%s%s", words, last && strcmp(last, "_H") == 0 ? "OURS" : "");
}

void sfit_html_column(enum sfit_html_column kind, const char *heading, const char *help)
{
	assert(table.column_count < MOST_COLUMNS);
	table.column[table.column_count++] =
		(struct column){kind, heading ? in_words(heading) : NULL, help};
	table.is_folded |= kind == SFIT_HTML_OPTIONS;
}

static void print_attribute(const char *name, const char *text)
{
	if (!text || !*text)
		return;
	printf(" %s=\"", name);
	sfit_html_text(text);
	putchar('"');
}

static void begin_table(void)
{
	const struct column *last = &table.column[table.column_count - 1];

	// Such a column is a message, which a phone would otherwise squeeze or hide.
	table.is_folded |= last->kind == SFIT_HTML_LONG_TEXT && last->heading;
	sfit_html_begin_box(table.is_folded ? "table folded" : "table");
	puts("<table>");
	if (!table.column[0].heading)
		return;
	fputs("<thead><tr>", stdout);
	for (size_t i = 0; i < table.column_count; i++) {
		fputs("<th", stdout);
		print_attribute("class", column_classes[table.column[i].kind]);
		print_attribute("title", table.column[i].help);
		putchar('>');
		sfit_html_text(table.column[i].heading);
	}
	puts("</thead>");
}

// HTML lets a cell or a row end where the next begins.
static const struct column *begin_cell(const char *class)
{
	const struct column *column = &table.column[table.cell_count % table.column_count];
	const char *of_column = column_classes[column->kind];

	if (!table.cell_count++)
		begin_table();
	fputs(column == table.column ? "\n<tr><td" : "<td", stdout);
	if (*of_column || *class)
		printf(" class=\"%s%s%s\"", of_column, *of_column && *class ? " " : "", class);
	if (table.is_folded)
		print_attribute("data-heading", column->heading);
	putchar('>');
	return column;
}

void sfit_html_cell(const char *text, const char *class)
{
	if (begin_cell(class)->kind == SFIT_HTML_OPTIONS)
		print_words(text);
	else
		sfit_html_text(text);
}

void sfit_html_bar_cell(double share, const char *class)
{
	begin_cell(class);
	if (!isnan(share))
		printf("<svg class=\"bar\" aria-hidden=\"true\">"
		       "<rect class=\"track\" width=\"100%%\" height=\"100%%\"/>"
		       "<rect width=\"%.1f%%\" height=\"100%%\"/></svg>",
		       100 * fmin(fmax(share, 0), 1));
}

void sfit_html_end_table(void)
{
	if (table.cell_count) {
		puts("\n</table>");
		sfit_html_end_box();
	}
	table = (struct table){0};
}
