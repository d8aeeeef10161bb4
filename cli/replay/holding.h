// SPDX-License-Identifier: GPL-2.0-or-later
// How much memory a past job holds on a node at each moment of its run. Times are milliseconds
// since its start.
#pragma once

#include "client/attempt.h"

#define SFIT_NEVER INT64_MAX

// The memory curve of a record. All zeros is a job without one.
struct sfit_need_curve {
	uint32_t step; // seconds
	uint8_t top, level[SFIT_CURVE_STEPS];
};

struct sfit_need_curve sfit_need_curve_of(const struct sfit_attempt *attempt);

// The share of its need that the job holds. Sets `next_rise`, which may be SFIT_NEVER.
// Without a curve, the job holds nothing up to a moment that depends only on its ID, and all of
// its need from then on.
double sfit_share_held(const struct sfit_need_curve *curve, const struct sfit_past_run *run,
		       int64_t elapsed, int64_t *next_rise);
