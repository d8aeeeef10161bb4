// SPDX-License-Identifier: GPL-2.0-or-later
// The jobs that a command line names.
#pragma once

#include "cli/report/selection.h"

// Start from {0}.
struct sfit_named {
	struct sfit_jobid *id;
	size_t count;
	struct sfit_jobid *last; // the one that stands for "last", or NULL
	bool has_no_last;
	const char *reused_id; // a line to print if an earlier job of the owner had an ID too
};

// Borrows the words.
bool sfit_named_read(struct sfit_named *named, const struct sfit_strings *words,
		     struct sfit_text *why);

// Gives the jobs in the order of sfit_attempt_compare(). "last" is the filter's job that ended
// last, with its array; by default the caller's own.
bool sfit_named_select(struct sfit_named *named, struct sfit_jobs *jobs,
		       struct sfit_accounting *accounting, const struct sfit_filter *filter,
		       struct sfit_text *why);

// Adds a line for each way in which the jobs are not quite what was named. False if one is missing.
bool sfit_named_check(const struct sfit_named *named, const struct sfit_jobs *jobs,
		      struct sfit_text *lines);
