// SPDX-License-Identifier: GPL-2.0-or-later
// How one figure varies over many runs.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SFIT_MAX_BINS 6

enum sfit_scale {
	SFIT_SCALE_SHARE,
	SFIT_SCALE_MIB,
	SFIT_SCALE_SECONDS,
};

struct sfit_distribution {
	size_t known;
	size_t unknown;
	double least, median, most;  // NAN if none is known
	double usual_from, usual_to; // a value outside is an outlier

	// Bin i holds the values from first_edge + i * bin_width up to the next edge.
	double first_edge;
	double bin_width;
	size_t bin_count;
	size_t bins[SFIT_MAX_BINS];
};

// Values that are NAN are counted and left out. Uses `values` as scratch space.
struct sfit_distribution sfit_distribution_of(double *values, size_t count, enum sfit_scale scale);

bool sfit_is_outlier(const struct sfit_distribution *distribution, double value);
