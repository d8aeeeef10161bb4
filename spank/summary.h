// SPDX-License-Identifier: GPL-2.0-or-later
// The table at the end of a batch job's log.
#pragma once

#include "common/measure/tally.h"

// Adds lines, with no newline after the last.
void sfit_summary_format(const struct sfit_tally *tally, uint32_t job_id, const char *node_name,
			 struct sfit_text *table);
