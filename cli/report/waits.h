// SPDX-License-Identifier: GPL-2.0-or-later
// How long a set of jobs waited in the queue, for `sfit top --html` and `sfit replay`.
#pragma once

#include "common/record/record.h"

struct sfit_waits {
	double median, percentile_90; // NAN if there is no job
};

// Sorts the seconds.
static inline struct sfit_waits sfit_waits_of(double *seconds, size_t count)
{
	if (!count)
		return (struct sfit_waits){NAN, NAN};
	sfit_sort_numbers(seconds, count);
	return (struct sfit_waits){seconds[(count - 1) / 2], seconds[(count * 9 - 1) / 10]};
}
