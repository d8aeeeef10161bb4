// SPDX-License-Identifier: GPL-2.0-or-later
// The command line that `sfit`, `sfit top` and `sfit replay` share: sacct's filters, columns and
// formats.
#pragma once

#include "cli/output/export.h"
#include "client/filter.h"
#include "common/policy/job/sizing.h"

enum sfit_output {
	SFIT_OUTPUT_TEXT,
	SFIT_OUTPUT_JSON,
	SFIT_OUTPUT_CSV,
	SFIT_OUTPUT_HTML,
};

enum sfit_report_command {
	SFIT_COMMAND_REPORT = 1,
	SFIT_COMMAND_TOP = 2,
	SFIT_COMMAND_REPLAY = 4,
};

// Start from {0}.
struct sfit_report_options {
	struct sfit_filter filter;
	bool all_users, sub_accounts;
	enum sfit_output output;
	const char *columns; // NULL if not given, as are the other strings
	const char *sort;
	bool no_header;
	bool help;
	const char *call; // the command line, for a page of HTML

	struct sfit_strings jobs; // only for the report
	bool waits;		  // for the records of those jobs
	bool only_summary;
	bool kinds;
	enum sfit_workflow as;
	const char *merge;
	double margin;

	const char *by;	   // for top and replay
	const char *limit; // only for top

	const char *config; // only for replay
	const char *from;
	enum sfit_sizing sizing; // SFIT_SIZING_COUNT if not given
	bool lists_jobs;
	bool full_queue;
	struct sfit_strings users; // by name, since those of a dump need not be known here
};

bool sfit_report_options_parse(struct sfit_report_options *options,
			       enum sfit_report_command command, int argc, char **argv,
			       struct sfit_text *why);
void sfit_report_options_print_help(enum sfit_report_command command);

// Whether the output is JSON or CSV.
bool sfit_is_for_programs(const struct sfit_report_options *options);

// Opens a page of HTML, if the options ask for one. sfit_report_exit() ends it.
void sfit_open_page(const struct sfit_report_options *options, const char *title);

// The columns to show: those of --format, after the `usual` ones if it starts with +. Without it,
// the `usual` ones in a table, and all in JSON and CSV.
bool sfit_report_options_columns(const struct sfit_report_options *options,
				 const struct sfit_column *known, const char *usual,
				 struct sfit_columns *columns, struct sfit_text *why);

// "from 2025-01-24 08:00 to 2025-01-31 08:00".
struct sfit_phrase sfit_say_period(const struct sfit_filter *filter);

// Prints rows as JSON or CSV, if the options ask for either. In JSON they come under `key`, and are
// followed by the members of `rest` and by the period's "start" and "end".
bool sfit_export_period(const struct sfit_report_options *options, const char *key,
			const struct sfit_columns *columns, const void *const *rows, size_t count,
			json_t *rest);

// False if the rows of a table are all that was asked for.
bool sfit_wants_footnotes(const struct sfit_report_options *options);

// Prints each line of the reason, frees it and returns the status.
int sfit_report_exit(int status, struct sfit_text *why);
