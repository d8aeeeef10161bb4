// SPDX-License-Identifier: GPL-2.0-or-later
// The table at the end of a batch job's log.
#pragma once

#include "common/measure/tally.h"

// The report that the node would send if the job left it now.
void sfit_summary_report(const struct sfit_tally *tally, uint32_t job_id, const char *node_name,
			 struct sfit_node_report *report);

// Adds lines, with no newline after the last. `advice` is sbatch's options, or empty.
void sfit_summary_format(const struct sfit_tally *tally, const struct sfit_node_report *report,
			 const char *advice, struct sfit_text *table);
