// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/trace.h"

#define SHORTEST_MEAN 1.0 // seconds; the kernel's counters are too coarse for less

static void add_to_mean(struct sfit_curves *curves, enum sfit_curve_kind kind, size_t step,
			struct sfit_open_mean *mean, double value, double seconds)
{
	if (!sfit_known(value))
		return;
	sfit_add_known(&mean->sum, value * seconds);
	sfit_add_known(&mean->seconds, seconds);
	if (mean->seconds >= SHORTEST_MEAN - 1e-3)
		sfit_curve_set(curves, kind, step, mean->sum / mean->seconds);
}

static void raise_need(struct sfit_curves *curves, size_t step, double mib)
{
	sfit_curve_set(curves, SFIT_CURVE_NEED, step,
		       fmax(sfit_curve_at(curves, SFIT_CURVE_NEED, step), mib));
}

// Doubles the width of the steps. Two steps become one, with their higher need and their mean use.
static void join_pairs(struct sfit_curves *curves)
{
	for (int kind = 0; kind < SFIT_CURVE_KINDS; kind++) {
		for (size_t i = 0; i < SFIT_CURVE_STEPS; i++) {
			bool has_pair = 2 * i < SFIT_CURVE_STEPS;
			double a = has_pair ? sfit_curve_at(curves, kind, 2 * i) : NAN;
			double b = has_pair ? sfit_curve_at(curves, kind, 2 * i + 1) : NAN;

			sfit_curve_set(curves, kind, i,
				       kind != SFIT_CURVE_NEED && sfit_known(a + b) ? (a + b) / 2
										    : fmax(a, b));
		}
	}
}

// Extends the curves to `until`, and returns the step that contains that time.
static size_t advance(struct sfit_trace *trace, const struct sfit_stretch *stretch, double until)
{
	const double cpu = 100 * stretch->cputime / sfit_positive(until - trace->until);
	struct sfit_curves *curves = &trace->curves;

	for (;;) {
		const double width = sfit_curve_step(trace->until);
		const size_t step = (size_t)(trace->until / width);
		const double step_end = (double)(step + 1) * width;
		const double seconds = fmin(until, step_end) - trace->until;

		add_to_mean(curves, SFIT_CURVE_CPU, step, &trace->cpu, cpu, seconds);
		add_to_mean(curves, SFIT_CURVE_GPU, step, &trace->gpu, stretch->gpu, seconds);
		trace->until = fmin(until, step_end);
		if (until < step_end)
			return step;
		if (!sfit_known(sfit_curve_at(curves, SFIT_CURVE_NEED, step)))
			raise_need(curves, step, stretch->held / SFIT_MIB);
		trace->cpu = trace->gpu = (struct sfit_open_mean){NAN, NAN};
		if (step + 1 == SFIT_CURVE_STEPS)
			join_pairs(curves);
	}
}

void sfit_trace_add(struct sfit_trace *trace, const struct sfit_stretch *stretch)
{
	const double until = fmax(stretch->end, trace->until), seconds = until - trace->until;
	const double most = stretch->need > stretch->need_before ? stretch->need : stretch->held;
	struct sfit_curves *curves = &trace->curves;

	if (!sfit_known(seconds) || until > SFIT_CURVE_LONGEST)
		return;
	raise_need(curves, advance(trace, stretch, until), most / SFIT_MIB);
	curves->length = floor(until);

	// A much higher peak restarts the count. After a slow rise, near_peak is too long.
	if (SFIT_NEAR_PEAK * most > stretch->need_before)
		curves->near_peak = 0;
	if (most >= SFIT_NEAR_PEAK * stretch->need)
		curves->near_peak += seconds;
}

static double time_near_peak(const struct sfit_curves *curves, double need, double interval)
{
	const double most = sfit_curve_most(curves, SFIT_CURVE_NEED);
	double in_high_steps = 0;

	if (!(SFIT_NEAR_PEAK * most <= need))
		return NAN;
	// No sample saw the peak: only a process's peak RSS shows it.
	if (most < SFIT_NEAR_PEAK * need)
		return interval;
	for (size_t i = 0; i < SFIT_CURVE_STEPS; i++)
		if (sfit_curve_at(curves, SFIT_CURVE_NEED, i) >= SFIT_NEAR_PEAK * need)
			in_high_steps += sfit_curve_step(curves->length);
	return fmin(curves->near_peak, in_high_steps);
}

void sfit_trace_report(const struct sfit_trace *trace, double need, double interval,
		       struct sfit_curves *curves)
{
	const struct sfit_curves *drawn = &trace->curves;
	const size_t count = sfit_curves_count(drawn);
	const double mib = ceil(need / SFIT_MIB);

	*curves = (struct sfit_curves){0};
	if (drawn->length < SFIT_CURVE_SHORTEST)
		return;
	curves->length = drawn->length;
	curves->near_peak = time_near_peak(drawn, mib, interval);
	// A last step of under a second is dropped, and its need goes to the step before.
	for (size_t i = 0; i < SFIT_CURVE_STEPS; i++) {
		double value = sfit_curve_at(drawn, SFIT_CURVE_NEED, i);

		raise_need(curves, i < count ? i : count - 1, value > mib ? mib : value);
	}
	curves->of[SFIT_CURVE_CPU] = drawn->of[SFIT_CURVE_CPU];
	curves->of[SFIT_CURVE_GPU] = drawn->of[SFIT_CURVE_GPU];
}
