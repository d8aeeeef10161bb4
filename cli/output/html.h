// SPDX-License-Identifier: GPL-2.0-or-later
// A page of HTML on standard output: one file, with no script and no link. While a page is open,
// the functions of terminal.h and columns.h print into it, so a report is written only once.
//
// Every `text` may be a user's, and is escaped. A `tag` or a `class` must be a constant of ours.
#pragma once

#include <stdbool.h>

// `call` is the command line, which tells the reader which jobs the page covers.
void sfit_html_begin(const char *title, const char *call);
bool sfit_html_is_open(void);
void sfit_html_end(void); // does nothing unless a page is open

void sfit_html_text(const char *text);
void sfit_html_element(const char *tag, const char *class, const char *text);

// A <div>, which holds all that is printed until its end.
void sfit_html_begin_box(const char *class);
void sfit_html_end_box(void);

// A figure in large type.
void sfit_html_tile(const char *label, const char *figure, const char *remark);

enum sfit_html_column {
	SFIT_HTML_WORD,
	SFIT_HTML_NUMBER,
	SFIT_HTML_LONG_TEXT,
	SFIT_HTML_OPTIONS, // on a phone, each row of its table is folded so that they stay in view
};

// A table is its columns, then its cells from the left, and then its end. The strings of a column
// must last until then. If the first heading is NULL, there is no line of headings.
void sfit_html_column(enum sfit_html_column kind, const char *heading, const char *help);
void sfit_html_cell(const char *text, const char *class);
void sfit_html_bar_cell(double share, const char *class); // empty if the share is unknown
void sfit_html_end_table(void);
