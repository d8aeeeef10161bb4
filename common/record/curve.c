// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/curve.h"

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

// rint() rounds halves to even, so a mean does not drift when it is rounded many times.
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

// Unknown steps at the end of a curve are left out, and so are empty curves at the end.
void sfit_curves_add(struct sfit_text *line, const struct sfit_curves *curves, size_t end)
{
	const size_t start = line->length;
	size_t kept = start;

	sfit_word_add(line, SFIT_CURVES_KEY, curves->length, whole);
	sfit_text_add(line, "/");
	sfit_number_add(line, curves->near_peak, tenths);
	for (int kind = 0; kind < SFIT_CURVE_KINDS; kind++) {
		char levels[SFIT_CURVE_STEPS + 1] = "";

		for (size_t i = SFIT_CURVE_STEPS; i-- > 0;)
			if (curves->of[kind].level[i] || levels[i + 1])
				levels[i] = symbols[curves->of[kind].level[i]];
		sfit_text_printf(line, "/%u:%s", 1U << curves->of[kind].doublings, levels);
		if (*levels)
			kept = line->length;
	}
	sfit_text_truncate(line, kept <= end ? kept : start);
}

static bool take_curve(struct sfit_span levels, struct sfit_curves *curves, int kind)
{
	double unit;
	int exponent;

	if (!sfit_figure_parse_whole(sfit_span_cut(&levels, ':'), 1U << MOST_DOUBLINGS, &unit) ||
	    frexp(unit, &exponent) != 0.5 || levels.length > SFIT_CURVE_STEPS)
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

// Extra curves at the end are skipped: a later release may add some.
bool sfit_curves_parse(struct sfit_span value, struct sfit_curves *curves)
{
	*curves = (struct sfit_curves){0};
	if (!sfit_figure_parse_whole(sfit_span_cut(&value, '/'), SFIT_CURVE_LONGEST,
				     &curves->length) ||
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

// Adds one step of a node. It is no wider than the job's steps, so it overlaps one or two of them.
// CPU and GPU use are split by overlap. Need goes to only one, so that a spike stays one step wide.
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

		sfit_add_known(&sum->value[SFIT_CURVE_CPU][i], value[SFIT_CURVE_CPU] * share);
		sfit_add_known(&sum->value[SFIT_CURVE_GPU][i],
			       value[SFIT_CURVE_GPU] * share * gpus);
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
