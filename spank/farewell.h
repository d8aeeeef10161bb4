// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's owner is told as the job ends: in a batch job's log, and on leaving salloc.
#pragma once

#include "common/measure/options.h"
#include "common/measure/tally.h"

// In the exit hook of the batch step: the table of summary.h, with the controller's advice.
void sfit_end_log(const struct sfit_tally *tally, uint32_t job_id, int script_status);

// In the init and exit hooks of salloc and sbatch. If salloc has had an allocation in between, the
// second has the command print that job's page.
void sfit_session_begins(void);
void sfit_session_ends(const struct sfit_spank_options *options, bool summary_asked);
