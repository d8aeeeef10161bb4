// SPDX-License-Identifier: GPL-2.0-or-later
// The table of jobs. Each function returns false if memory ran out.
#pragma once

#include "cli/report/evidence.h"
#include "cli/report/options.h"

// Fills in the advice columns, with what each job's own page would say.
bool sfit_advise_each(const struct sfit_selection *selection, const struct sfit_earlier *earlier,
		      struct sfit_site *site);

// As text, with the usual columns chosen to suit the jobs, and footnotes.
bool sfit_print_jobs(const struct sfit_selection *selection,
		     const struct sfit_report_options *options);

// Not if the rows are all that was asked for.
bool sfit_table_has_footnotes(const struct sfit_report_options *options);
