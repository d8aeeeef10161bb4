// SPDX-License-Identifier: GPL-2.0-or-later
// The life of one job's walker. common/measure/walker.h says how others reach it.
#pragma once

#include "common/measure/spool.h"

struct sfit_scratch_site {
	struct sfit_spool spool;
	const char *node;
	const char *pattern;
	double interval; // the least time between two walks, in seconds
};

// For a process of its own. Returns when the job has left the node, or cannot be measured.
void sfit_walk_scratch(const struct sfit_scratch_site *site, uint32_t job_id);
