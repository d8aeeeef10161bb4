// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/distribution.h"

#include "common/record/record.h"

#define FEWEST_FOR_OUTLIERS 3
#define OUTLYING_DEVIATIONS 5
#define OUTLYING_RATIO 1.5

// Bin widths that read well, ending with 0. Wider ones are doubled from the last.
static const double share_widths[] = {0.1, 0.2, 0};
static const double mib_widths[] = {10, 20, 50, 100, 200, 512, 0};
static const double second_widths[] = {1,   2,	  5,	10,   20,   30,	   60,	  120, 300,
				       600, 1200, 1800, 3600, 7200, 14400, 21600, 0};

static const struct {
	const double *widths;
	double least_difference; // that makes an outlier worth a look
} scales[] = {
	[SFIT_SCALE_SHARE] = {share_widths, 0.25},
	[SFIT_SCALE_MIB] = {mib_widths, 32},
	[SFIT_SCALE_SECONDS] = {second_widths, 5},
};

static double sort_for_median(double *values, size_t count)
{
	sfit_sort_numbers(values, count);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void fill_bins(struct sfit_distribution *result, const double *values, const double *widths)
{
	double width = *widths;

	// Figures are shown to about two digits, so narrower bins would have equal edges.
	while (width * 10 < result->most ||
	       floor(result->most / width) - floor(result->least / width) >= SFIT_MAX_BINS)
		width = widths[1] ? *++widths : width * 2;

	double first = floor(result->least / width);
	result->bin_width = width;
	result->first_edge = first * width;
	result->bin_count = (size_t)(floor(result->most / width) - first) + 1;
	for (size_t i = 0; i < result->known; i++)
		result->bins[(size_t)(floor(values[i] / width) - first)]++;
}

// By the median deviation from the median, which the outliers themselves do not widen.
static void find_usual_range(struct sfit_distribution *result, double *values,
			     double least_difference)
{
	double median = result->median;

	for (size_t i = 0; i < result->known; i++)
		values[i] = fabs(values[i] - median);

	double reach = fmax(sort_for_median(values, result->known) * OUTLYING_DEVIATIONS,
			    least_difference);
	result->usual_from = fmin(median - reach, median / OUTLYING_RATIO);
	result->usual_to = fmax(median + reach, median * OUTLYING_RATIO);
}

struct sfit_distribution sfit_distribution_of(double *values, size_t count, enum sfit_scale scale)
{
	struct sfit_distribution result = {
		.least = NAN, .median = NAN, .most = NAN, .usual_from = NAN, .usual_to = NAN};

	for (size_t i = 0; i < count; i++) {
		if (isfinite(values[i]))
			values[result.known++] = values[i];
	}
	result.unknown = count - result.known;
	if (!result.known)
		return result;

	result.median = sort_for_median(values, result.known);
	result.least = values[0];
	result.most = values[result.known - 1];
	fill_bins(&result, values, scales[scale].widths);
	if (result.known >= FEWEST_FOR_OUTLIERS)
		find_usual_range(&result, values, scales[scale].least_difference);
	return result;
}

bool sfit_is_outlier(const struct sfit_distribution *distribution, double value)
{
	return value < distribution->usual_from || value > distribution->usual_to;
}
