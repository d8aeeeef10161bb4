// SPDX-License-Identifier: GPL-2.0-or-later
// The steps in a job's record, with their names from accounting.
#pragma once

#include "cli/output/export.h"
#include "cli/report/named.h"

// Start from {0}.
struct sfit_job_steps {
	size_t count;
	struct sfit_job_step {
		struct sfit_step_use use;
		const char *id;	  // as sacct shows it: 123.0
		const char *name; // the user's text; empty if unknown
	} step[SFIT_MOST_STEPS];  // in the order in which they started
	size_t in_accounting;	  // how many steps the job had, without the extern step
	bool were_named;	  // these are only the steps that the command line names
};

// `list` is from the job's record. False, with the reason, if slurmdbd did not answer.
bool sfit_job_steps_read(struct sfit_job_steps *steps, const struct sfit_steps *list,
			 const struct sfit_attempt *job, const struct sfit_named *named,
			 struct sfit_accounting *accounting, struct sfit_text *why);

// Prints nothing if there are no steps. Bars show each step's need as a share of `limit`.
void sfit_print_steps(const struct sfit_job_steps *steps, double limit);
json_t *sfit_steps_json(const struct sfit_job_steps *steps);
