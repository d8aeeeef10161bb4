// SPDX-License-Identifier: GPL-2.0-or-later
// The mistakes and warnings that were found in sfit.yaml.
#pragma once

#include "common/policy/job/pool.h"

#define SFIT_CONFIG_NAME "sfit.yaml"

struct sfit_finding {
	struct sfit_finding *next;
	int line;	  // see struct sfit_file_line
	bool is_warning;  // a warning does not keep the policy from loading
	const char *text; // one line
};

// The lines of all of a policy's files are numbered in one series, which starts with sfit.yaml. So
// the `line` of a finding, setting or rule also tells its file.
struct sfit_file_line {
	const char *name; // as in struct sfit_file, so "" for sfit.yaml
	int line;
};

// Start from {0}.
struct sfit_findings {
	struct sfit_finding *first; // in the order of their lines
	size_t mistakes, warnings;
	struct sfit_file_line *files; // each with the number before that of its first line
	size_t file_count;
	int lines; // that the series has used up
	struct sfit_pool pool;
};

void sfit_findings_add(struct sfit_findings *findings, int line, bool is_warning,
		       const char *format, ...) SFIT_PRINTF(4, 5);

// Makes room in the series for a file of `length` bytes. Returns what to add to its line numbers.
int sfit_findings_add_file(struct sfit_findings *findings, const char *name, size_t length);

// The file of a line in the series, and the line's number in that file.
struct sfit_file_line sfit_findings_place(const struct sfit_findings *findings, int line);

// Adds "line 3", or "line 3 of FILE" if that is not the file of the line `from`.
void sfit_findings_name_line(const struct sfit_findings *findings, int line, int from,
			     struct sfit_text *text);

// Whether the list is full, so that further mistakes would be dropped.
bool sfit_has_found_enough(const struct sfit_findings *findings);

// Adds "FILE:LINE: text" or "FILE:LINE: warning: text". `path` is that of sfit.yaml.
void sfit_finding_format(const struct sfit_findings *findings, const struct sfit_finding *finding,
			 const char *path, struct sfit_text *line);
// Adds such a line for each.
void sfit_findings_format(const struct sfit_findings *findings, const char *path,
			  struct sfit_text *lines);

void sfit_findings_free(struct sfit_findings *findings);
#define sfit_auto_findings __attribute__((cleanup(sfit_findings_free))) struct sfit_findings
