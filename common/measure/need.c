// SPDX-License-Identifier: GPL-2.0-or-later
// fmax() and fmin() pass over an unknown argument, and a comparison with one is false.
#include "common/measure/need.h"

// How far a steady job's page faults may exceed its need. Starting a program takes some.
#define STEADY_SHARE 1.25
#define STEADY_SLACK (64.0 * SFIT_MIB)

// An exact figure is within 5% or 16 MiB. The kernel's counters lag a little, which takes the rest.
static double tolerance(double bytes)
{
	return fmax(0.04 * bytes, 12 * SFIT_MIB);
}

static bool reaches(double usage, double limit)
{
	return usage >= limit - tolerance(limit);
}

bool sfit_need_near_limit(const struct sfit_sample *sample)
{
	return reaches(sample->peak, sample->limit);
}

static void raise_to(double *largest, double value)
{
	*largest = fmax(*largest, value);
}

static void add_to(double *sum, double value)
{
	if (sfit_known(value))
		*sum = fmax(*sum, 0) + value;
}

void sfit_need_add_poll(struct sfit_need *need, const struct sfit_sample *now)
{
	raise_to(&need->polled, now->held);
	raise_to(&need->in_rss, now->in_rss);
}

void sfit_need_add_interval(struct sfit_need *need, const struct sfit_sample *before,
			    const struct sfit_sample *now)
{
	// Usage never passed `top`, and reached it if that is the peak of this very interval.
	bool rose = now->peak > before->peak;
	double top = rose ? now->peak : fmin(now->recent_peak, now->peak);
	bool reached = rose || sfit_known(now->recent_peak);
	double fault_ceiling = before->held + now->faulted - before->faulted;
	double room = top - now->cache;
	double least_cache = fmin(before->cache, now->cache);

	add_to(&need->cache_growth, fmax(now->cache - before->cache, 0));
	if (!sfit_known(top)) {
		raise_to(&need->ceiling, fault_ceiling);
		raise_to(&need->room, fmin(fault_ceiling, now->limit - now->cache));
		return;
	}
	raise_to(&need->room, room);
	if (reached) {
		double spike = top - fmax(before->cache, now->cache);

		raise_to(&need->inferred, spike);
		raise_to(&need->faulted, fmin(spike, fault_ceiling));
	}
	if (reaches(top, now->limit)) {
		// Cache that shrank was deleted, unless enough was faulted in to push it out.
		if (now->cache < before->cache && room <= fault_ceiling + tolerance(room))
			raise_to(&need->faulted, room);
		// It may also have been pushed out and read in again.
		least_cache = 0;
	}
	raise_to(&need->upper, top - least_cache);
}

void sfit_need_add_step(struct sfit_need *need, const struct sfit_step_totals *step)
{
	raise_to(&need->steps.largest_rss, step->largest_rss);
	add_to(&need->steps.file_traffic, step->file_traffic);
	add_to(&need->steps.discarded, step->discarded);
}

// The ceiling serves for the need if it is not far above what was seen.
static double estimate_without_peak(const struct sfit_need *need, double seen,
				    enum sfit_accuracy *accuracy)
{
	bool steady = need->ceiling <= seen * STEADY_SHARE + STEADY_SLACK;

	*accuracy = steady ? SFIT_ACCURACY_ESTIMATE : SFIT_ACCURACY_LOWER_BOUND;
	return steady ? fmax(seen, need->ceiling) : seen;
}

double sfit_need_estimate(const struct sfit_need *need, enum sfit_accuracy *accuracy)
{
	const struct sfit_step_totals *steps = &need->steps;
	// Cache that came and went between samples raises the peak just as a spike does.
	double unseen_cache = sfit_known(steps->file_traffic)
				      ? fmax(steps->file_traffic - need->cache_growth, 0)
				      : NAN;
	double certain = fmax(need->polled, need->inferred - unseen_cache);
	double estimate = fmax(certain, need->faulted);

	*accuracy = SFIT_ACCURACY_UNKNOWN;
	if (!sfit_known(need->polled))
		return NAN;
	if (!(steps->discarded > tolerance(0)))
		raise_to(&estimate, need->inferred);
	if (sfit_known(steps->largest_rss))
		raise_to(&estimate, fmin(steps->largest_rss - need->in_rss, need->room));

	if (!sfit_known(need->upper))
		return estimate_without_peak(need, estimate, accuracy);
	if (estimate - certain > tolerance(certain) || need->upper - estimate > tolerance(estimate))
		*accuracy = SFIT_ACCURACY_ESTIMATE;
	else
		*accuracy = SFIT_ACCURACY_EXACT;
	return estimate;
}
