// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/curve.h"

#include "common/record/figure.h"
#include "common/util/line.h"

#include <string.h>

#define SHORTEST_STEP 2
#define MOST_DOUBLINGS 30

static const char symbols[] = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
static const struct sfit_unit whole = {"", 0}, tenths = {"", 1};

#define MOST_UNITS ((double)sizeof(symbols) - 3)

double sfit_curve_step(double length)
{
	double step = SHORTEST_STEP;

	while (length >= step * SFIT_CURVE_STEPS)
		step *= 2;
	return step;
}

size_t sfit_curves_count(const struct sfit_curves *curves)
{
	return (size_t)ceil(curves->length / sfit_curve_step(curves->length));
}

double sfit_curve_at(const struct sfit_curves *curves, enum sfit_curve_kind kind, size_t step)
{
	int level = curves->of[kind].level[step];

	return level ? ldexp(level - 1, curves->of[kind].doublings) : NAN;
}

double sfit_curve_most(const struct sfit_curves *curves, enum sfit_curve_kind kind)
{
	double most = NAN;

	for (size_t i = 0; i < SFIT_CURVE_STEPS; i++)
		most = fmax(most, sfit_curve_at(curves, kind, i));
	return most;
}

// rint() takes a half to the even side, so that means do not drift however often they are rounded.
static double rounded(enum sfit_curve_kind kind, double units)
{
	return kind == SFIT_CURVE_NEED ? ceil(units) : rint(units);
}

void sfit_curve_set(struct sfit_curves *curves, enum sfit_curve_kind kind, size_t step,
		    double value)
{
	uint8_t *doublings = &curves->of[kind].doublings, *level = curves->of[kind].level;

	level[step] = 0;
	if (!(value >= 0 && value <= ldexp(MOST_UNITS, MOST_DOUBLINGS)))
		return;
	for (; rounded(kind, ldexp(value, -*doublings)) > MOST_UNITS; ++*doublings)
		for (size_t i = 0; i < SFIT_CURVE_STEPS; i++)
			if (level[i])
				level[i] = (uint8_t)(1 + rounded(kind, (level[i] - 1) / 2.0));
	level[step] = (uint8_t)(1 + rounded(kind, ldexp(value, -*doublings)));
}

static size_t known_steps(const struct sfit_curves *curves, int kind)
{
	size_t count = SFIT_CURVE_STEPS;

	while (count && !curves->of[kind].level[count - 1])
		count--;
	return count;
}

void sfit_curves_add(struct sfit_text *line, const struct sfit_curves *curves, size_t end)
{
	const size_t start = line->length;
	int kinds = SFIT_CURVE_KINDS;

	while (kinds && !known_steps(curves, kinds - 1))
		kinds--;
	if (!kinds)
		return;
	sfit_word_add(line, SFIT_CURVES_KEY, curves->length, whole);
	sfit_text_add(line, "/");
	sfit_number_add(line, curves->near_peak, tenths);
	for (int kind = 0; kind < kinds; kind++) {
		char levels[SFIT_CURVE_STEPS + 1] = "";

		for (size_t i = known_steps(curves, kind); i-- > 0;)
			levels[i] = symbols[curves->of[kind].level[i]];
		sfit_text_printf(line, "/%u:%s", 1U << curves->of[kind].doublings, levels);
	}
	if (line->length > end)
		sfit_text_truncate(line, start);
}

static bool take_curve(struct sfit_span levels, struct sfit_curves *curves, int kind)
{
	double unit;
	int exponent;

	if (!sfit_number_parse(sfit_span_cut(&levels, ':'), whole, &unit) ||
	    !(unit >= 1 && unit <= 1U << MOST_DOUBLINGS) || frexp(unit, &exponent) != 0.5 ||
	    levels.length > SFIT_CURVE_STEPS)
		return false;
	curves->of[kind].doublings = (uint8_t)(exponent - 1);
	for (size_t i = 0; i < levels.length; i++) {
		const char *symbol = memchr(symbols, levels.start[i], sizeof(symbols) - 1);

		if (!symbol)
			return false;
		curves->of[kind].level[i] = (uint8_t)(symbol - symbols);
	}
	return true;
}

// Later releases may add curves at the end.
bool sfit_curves_parse(struct sfit_span value, struct sfit_curves *curves)
{
	*curves = (struct sfit_curves){0};
	if (!sfit_number_parse(sfit_span_cut(&value, '/'), whole, &curves->length) ||
	    !(curves->length <= SFIT_CURVE_LONGEST) || curves->length != floor(curves->length) ||
	    !sfit_number_parse(sfit_span_cut(&value, '/'), tenths, &curves->near_peak))
		return false;
	for (int kind = 0; kind < SFIT_CURVE_KINDS && value.length; kind++)
		if (!take_curve(sfit_span_cut(&value, '/'), curves, kind))
			return false;
	return true;
}

void sfit_curve_sum_init(struct sfit_curve_sum *sum, double length, double most_need)
{
	*sum = (struct sfit_curve_sum){.length = length, .near_peak = NAN, .most_need = most_need};
	for (int kind = 0; kind < SFIT_CURVE_KINDS; kind++)
		for (size_t i = 0; i < SFIT_CURVE_STEPS; i++)
			sum->value[kind][i] = NAN;
}

static void add_known(double *total, double part)
{
	if (sfit_known(part))
		*total = fmax(*total, 0) + part;
}

// A node's step is no longer than the job's, so it lies in one or two of those. Its need goes to
// just one, so that a spike stays one step wide.
static void add_step(struct sfit_curve_sum *sum, const double value[SFIT_CURVE_KINDS], double from,
		     double to, double gpus)
{
	const double step = sfit_curve_step(sum->length);
	const size_t middle = (size_t)((from + to) / 2 / step);
	double *need = sum->value[SFIT_CURVE_NEED];

	need[middle] = fmax(need[middle], value[SFIT_CURVE_NEED]);
	for (size_t i = (size_t)(from / step); (double)i * step < to; i++) {
		double start = (double)i * step, end = fmin(start + step, sum->length);
		double share = (fmin(to, end) - fmax(from, start)) / (end - start);

		add_known(&sum->value[SFIT_CURVE_CPU][i], value[SFIT_CURVE_CPU] * share);
		add_known(&sum->value[SFIT_CURVE_GPU][i], value[SFIT_CURVE_GPU] * share * gpus);
		sum->gpu_weight[i] += sfit_known(value[SFIT_CURVE_GPU]) ? share * gpus : 0;
	}
}

void sfit_curve_sum_add(struct sfit_curve_sum *sum, const struct sfit_curves *node, double delay,
			double gpus)
{
	const double step = sfit_curve_step(node->length);

	for (size_t i = 0, count = sfit_curves_count(node); i < count; i++) {
		double value[SFIT_CURVE_KINDS], from = (double)i * step;

		for (int kind = 0; kind < SFIT_CURVE_KINDS; kind++)
			value[kind] = sfit_curve_at(node, kind, i);
		add_step(sum, value, delay + from, delay + fmin(from + step, node->length), gpus);
	}
	if (sfit_curve_most(node, SFIT_CURVE_NEED) >= SFIT_NEAR_PEAK * sum->most_need)
		sum->near_peak = fmax(sum->near_peak, node->near_peak);
}

void sfit_curve_sum_finish(const struct sfit_curve_sum *sum, struct sfit_curves *curves)
{
	*curves = (struct sfit_curves){.length = sum->length, .near_peak = sum->near_peak};
	for (size_t i = 0; i < SFIT_CURVE_STEPS; i++) {
		const double gpu = sum->value[SFIT_CURVE_GPU][i] / sum->gpu_weight[i];

		sfit_curve_set(curves, SFIT_CURVE_NEED, i, sum->value[SFIT_CURVE_NEED][i]);
		sfit_curve_set(curves, SFIT_CURVE_CPU, i, sum->value[SFIT_CURVE_CPU][i]);
		sfit_curve_set(curves, SFIT_CURVE_GPU, i, gpu);
	}
}
