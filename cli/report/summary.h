// SPDX-License-Identifier: GPL-2.0-or-later
// How the runs of an array or of one kind differ, and how to rerun the tasks that failed.
#pragma once

#include "cli/output/columns.h"
#include "cli/report/site.h"

#define SFIT_MAX_BINS 6
#define SFIT_SUMMARY_FIGURES 3

// How one figure varies over many runs.
struct sfit_distribution {
	const char *key, *title;    // in JSON, and in text
	enum sfit_column_kind kind; // SHARE, MIB or SECONDS
	double *value;		    // of each run; NAN if it is left out

	size_t known;
	size_t unknown;
	double least, median, most;  // NAN if none is known
	double usual_from, usual_to; // a value outside is an outlier

	size_t bin_count;
	size_t bins[SFIT_MAX_BINS];
	double edge[SFIT_MAX_BINS + 1]; // bin i holds the values from edge i up to the next
};

// Fills in the rest from `kind` and `value`.
void sfit_distribute(struct sfit_distribution *result, size_t count);
bool sfit_is_outlier(const struct sfit_distribution *distribution, double value);

// The tasks of an array that ran out of one thing, or one part of a split.
struct sfit_rerun {
	const char *cause; // "memory", "time" or "memory and time"; NULL in a split
	size_t count;
	const char *tasks; // as --array takes them
	struct sfit_advice advice;
};

// Start from {0}.
struct sfit_summary {
	struct sfit_jobs ended; // the runs that it covers
	bool is_array;
	const char *noun; // "task" or "run"
	struct sfit_distribution of[SFIT_SUMMARY_FIGURES];
	size_t rerun_count;
	struct sfit_rerun rerun[3];
	struct sfit_rerun most, outliers; // without a split, their counts are 0
};

// `jobs` are in the order of sfit_attempt_compare().
void sfit_summarise(struct sfit_summary *summary, const struct sfit_jobs *jobs);

// For an array. `for_all` is the advice for all of its tasks together.
void sfit_find_reruns(struct sfit_summary *summary, const struct sfit_advice *for_all,
		      const struct sfit_site *site);

// For an array that has ended. Splits it if most tasks would do with much less than a few.
void sfit_find_split(struct sfit_summary *summary, const struct sfit_advice *for_all,
		     const struct sfit_jobs *runs, const struct sfit_site *site);
