// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/victim.h"

#include <math.h>
#include <stdbool.h>

#define LEAST_MARGIN_MIB 64
#define MOST_MARGIN_MIB 4096

double sfit_eviction_margin(double pool_mib)
{
	return fmin(fmax(pool_mib / 32, LEAST_MARGIN_MIB), MOST_MARGIN_MIB);
}

static bool goes_before(const struct sfit_borrower *a, const struct sfit_borrower *b,
			double shortfall)
{
	const bool a_is_enough = a->held >= shortfall, b_is_enough = b->held >= shortfall;

	return a_is_enough != b_is_enough ? a_is_enough : a->work < b->work;
}

size_t sfit_choose_victim(const struct sfit_borrower *jobs, size_t count, double shortfall)
{
	size_t victim = count;

	for (size_t i = 0; i < count; i++)
		if (jobs[i].held > jobs[i].reserved &&
		    (victim == count || goes_before(&jobs[i], &jobs[victim], shortfall)))
			victim = i;
	return victim;
}
