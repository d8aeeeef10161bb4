// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit --kinds`: a row for each kind of job, with what to ask for.
#pragma once

#include "cli/report/options.h"
#include "cli/report/site.h"

extern const struct sfit_column sfit_kind_columns[];

// Prints the kinds of the jobs, and returns the exit status.
int sfit_report_kinds(const struct sfit_jobs *jobs, const struct sfit_report_options *options,
		      const struct sfit_columns *sort_keys, struct sfit_site *site,
		      struct sfit_text *why);
