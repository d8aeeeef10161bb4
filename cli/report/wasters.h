// SPDX-License-Identifier: GPL-2.0-or-later
// The kinds of job that left the most unused, with what to ask for. Only the sums and the last run
// of each kind are kept, so memory does not grow with the number of jobs.
#pragma once

#include "cli/report/selection.h"

// Start from {0}.
struct sfit_wasters {
	void *tree;
	struct sfit_waster *kinds;
	size_t kind_count;
	size_t unnamed; // jobs of no kind

	const void **rows;
	size_t row_count;
};

void sfit_wasters_add(struct sfit_wasters *wasters, const struct sfit_attempt *job);

// Chooses the largest, and reads their earlier runs for the advice.
bool sfit_wasters_advise(struct sfit_wasters *wasters, struct sfit_accounting *accounting,
			 const struct sfit_filter *filter, struct sfit_text *why);

void sfit_print_wasters(const struct sfit_wasters *wasters);
