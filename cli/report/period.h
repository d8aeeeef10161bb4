// SPDX-License-Identifier: GPL-2.0-or-later
// What `sfit top --html` shows besides its table: use and waits over time, the change from the
// period before, and the largest wasters.
#pragma once

#include "cli/report/options.h"
#include "cli/report/selection.h"

// Fixes the filter's times, and starts to read the period before in a child process. So this comes
// before sfit_connect(). NULL, with the reason, if there can be no child.
struct sfit_period *sfit_period_begin(struct sfit_report_options *options, struct sfit_text *why);

// The job must have ended in the period.
void sfit_period_add(struct sfit_period *period, const struct sfit_attempt *job);

// After the last job: gets the advice, and waits for the child.
bool sfit_period_finish(struct sfit_period *period, struct sfit_accounting *accounting,
			struct sfit_text *why);

// Opens the page, and prints all that comes before the table. There must have been a job.
void sfit_print_period(const struct sfit_period *period);
