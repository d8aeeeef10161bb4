// SPDX-License-Identifier: GPL-2.0-or-later
// The notes that need more than one run, or more than a run's own figures.
#pragma once

#include "cli/report/evidence.h"

// Names those of the jobs that stand out. `noun` is "task" or "run".
void sfit_remark_on_runs(struct sfit_notes *notes, const struct sfit_attempt *const *jobs,
			 size_t count, const char *noun);

// Says what the advice is based on. `shown` are in the order of sfit_attempt_compare().
void sfit_remark_on_evidence(struct sfit_notes *notes, const struct sfit_evidence *evidence,
			     const struct sfit_advice *advice,
			     const struct sfit_attempt *const *shown, size_t shown_count);

// Names the running jobs that their owners should look at.
void sfit_remark_on_running(struct sfit_notes *notes, const struct sfit_attempt *const *jobs,
			    size_t count);
