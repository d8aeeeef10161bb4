// SPDX-License-Identifier: GPL-2.0-or-later
// The table of jobs. Its columns are also the fields of its JSON and CSV.
#pragma once

#include "cli/report/options.h"
#include "cli/report/selection.h"

// A row is a struct sfit_attempt.
const struct sfit_column *sfit_job_columns(void);

// As text, with the usual columns chosen to suit the jobs, and footnotes.
void sfit_print_jobs(const struct sfit_jobs *jobs, const struct sfit_report_options *options);

// Whether the job ended so lately that its record may still be on its way.
bool sfit_record_is_due(const struct sfit_attempt *job);

// Whether the need is marked with a +, since the run may have wanted more.
bool sfit_need_is_floor(const struct sfit_run *run);

// No advice, but the limits that a running job is near are tight.
struct sfit_advice sfit_running_fits(const struct sfit_run *run);
