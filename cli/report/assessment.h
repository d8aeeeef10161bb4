// SPDX-License-Identifier: GPL-2.0-or-later
// All that a report says beyond the rows of accounting, before it becomes text or JSON.
#pragma once

#include "cli/output/export.h"
#include "cli/report/nodes.h"
#include "cli/report/site.h"
#include "cli/report/summary.h"

// Start from {0}.
struct sfit_assessment {
	struct sfit_text verdict;
	struct sfit_advice advice;
	struct sfit_jobs evidence; // for the advice; may be empty
	struct sfit_saving saving; // if the advice changes CPUs or memory
	struct sfit_notes notes;
	struct sfit_job_nodes nodes; // of one job
	struct sfit_job_steps steps; // likewise
	struct sfit_summary summary; // of several; may cover no run
};

// For the last of a job's attempts. `runs` are the earlier runs, or NULL.
void sfit_assess_job(struct sfit_assessment *assessment, const struct sfit_jobs *attempts,
		     const struct sfit_jobs *runs, const struct sfit_site *site);

// `jobs` are in the order of sfit_attempt_compare(). The advice is for the last to have ended.
void sfit_assess_runs(struct sfit_assessment *assessment, const struct sfit_jobs *jobs,
		      const struct sfit_jobs *runs, const struct sfit_site *site);

// remarks.c: the notes that need more than one run.

// Says why the last of a job's attempts is not its first.
void sfit_remark_on_attempts(struct sfit_notes *notes, const struct sfit_jobs *attempts);

// Names the runs of the summary that stand out, and those of all the `attempts` that were evicted.
void sfit_remark_on_runs(struct sfit_assessment *assessment, const struct sfit_jobs *attempts);

// Says what the advice is based on. `shown` are in the order of sfit_attempt_compare().
void sfit_remark_on_evidence(struct sfit_assessment *assessment, const struct sfit_jobs *shown);

// Names those of the running jobs that the advice also covers.
void sfit_remark_on_unended(struct sfit_assessment *assessment, const struct sfit_jobs *running);

// Names the running jobs that their owners should look at.
void sfit_remark_on_running(struct sfit_notes *notes, const struct sfit_jobs *jobs);

// page.c: the assessment as text or HTML.

// The page of the last of a job's attempts, which lists the earlier ones.
void sfit_print_page(const struct sfit_jobs *attempts, const struct sfit_assessment *assessment);

// Histograms, outliers and advice. The summary must cover at least one run.
void sfit_print_summary(const struct sfit_assessment *assessment);

void sfit_print_notes(const struct sfit_notes *notes);

// json.c: the members that follow "jobs".
json_t *sfit_assessment_json(const struct sfit_assessment *assessment);
