// SPDX-License-Identifier: GPL-2.0-or-later
// All that a report says beyond the rows of accounting, before it becomes text or JSON.
#pragma once

#include "cli/report/nodes.h"
#include "cli/report/reruns.h"
#include "cli/output/columns.h"
#include "cli/report/distribution.h"

enum { SFIT_SUMMARY_CPU, SFIT_SUMMARY_NEED, SFIT_SUMMARY_ELAPSED, SFIT_SUMMARY_FIGURES };

struct sfit_summary_figure {
	const char *title;
	enum sfit_column_kind kind;
	enum sfit_scale scale;
};

extern const struct sfit_summary_figure sfit_summary_figures[SFIT_SUMMARY_FIGURES];

struct sfit_summary {
	const struct sfit_attempt **ended; // the runs that it covers
	size_t count;
	bool any_measured;
	bool is_array;
	const char *noun; // "task" or "run"
	struct sfit_distribution of[SFIT_SUMMARY_FIGURES];
};

// A run's figure, or NAN if the summary leaves it out.
double sfit_summary_value(const struct sfit_summary *summary, const struct sfit_attempt *job,
			  size_t figure);

// Start from {0}.
struct sfit_assessment {
	struct sfit_text verdict;
	struct sfit_advice advice;
	struct sfit_evidence evidence; // for the advice; its count may be 0
	struct sfit_charge charge;     // if there is any evidence
	struct sfit_reruns reruns;
	struct sfit_notes notes;
	struct sfit_job_nodes nodes; // of one job
	struct sfit_summary summary; // of several; its count may be 0
};

// Each returns false if memory ran out. `earlier` may be NULL.
bool sfit_assess_job(struct sfit_assessment *assessment, const struct sfit_attempt *job,
		     const struct sfit_earlier *earlier, struct sfit_site *site);

// `jobs` are in the order of sfit_attempt_compare(). The advice is for the last to have ended.
bool sfit_assess_runs(struct sfit_assessment *assessment, const struct sfit_attempt *const *jobs,
		      size_t count, const struct sfit_earlier *earlier, struct sfit_site *site);

void sfit_assessment_free(struct sfit_assessment *assessment);
