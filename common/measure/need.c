// SPDX-License-Identifier: GPL-2.0-or-later
// NAN means unknown. fmax() and fmin() ignore a NAN argument, and any comparison with NAN is false.
#include "common/measure/need.h"

// A job is steady if `ceiling` is within these of the need that was seen. The slack covers the page
// faults of starting a program.
#define STEADY_SHARE 1.25
#define STEADY_SLACK (64.0 * SFIT_MIB)

// accuracy=exact promises 5% or 16 MiB. Allow a little less, since the kernel's counters lag.
static double tolerance(double bytes)
{
	return fmax(0.04 * bytes, 12 * SFIT_MIB);
}

static bool reaches(double usage, double limit)
{
	return usage >= limit - tolerance(limit);
}

static void raise_to(double *largest, double value)
{
	*largest = fmax(*largest, value);
}

void sfit_need_add_poll(struct sfit_need *need, const struct sfit_sample *now)
{
	raise_to(&need->polled, now->held);
	raise_to(&need->in_rss, now->in_rss);
}

void sfit_need_add_interval(struct sfit_need *need, const struct sfit_sample *before,
			    const struct sfit_sample *now)
{
	// `top` is an upper bound on usage in this interval. Usage really reached `top` if the
	// kernel's peak rose, or if the kernel keeps a peak for each interval.
	bool rose = now->peak > before->peak;
	double top = rose ? now->peak : fmin(now->recent_peak, now->peak);
	bool reached = rose || sfit_known(now->recent_peak);
	double fault_ceiling = before->held + now->faulted - before->faulted;
	double room = top - now->cache;
	double least_cache = fmin(before->cache, now->cache);

	sfit_add_known(&need->cache_growth, fmax(now->cache - before->cache, 0));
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
		// Rule 3. Cache also shrinks when files are deleted, so require enough page faults
		// to have evicted it.
		if (now->cache < before->cache && room <= fault_ceiling + tolerance(room))
			raise_to(&need->faulted, room);
		// At the limit, the whole cache may have been evicted and read in again.
		least_cache = 0;
	}
	raise_to(&need->upper, top - least_cache);
}

void sfit_need_add_step(struct sfit_need *need, const struct sfit_step_totals *step)
{
	raise_to(&need->steps.largest_rss, step->largest_rss);
	sfit_add_known(&need->steps.file_traffic, step->file_traffic);
	sfit_add_known(&need->steps.discarded, step->discarded);
}

double sfit_need_estimate(const struct sfit_need *need, enum sfit_accuracy *accuracy)
{
	const struct sfit_step_totals *steps = &need->steps;
	// A file that is cached and dropped between two samples raises the peak as a spike does.
	// File traffic that never showed as cache growth is the most that such files can add.
	double unseen_cache = sfit_known(steps->file_traffic)
				      ? fmax(steps->file_traffic - need->cache_growth, 0)
				      : NAN;
	double certain = fmax(need->polled, need->inferred - unseen_cache);
	double estimate = fmax(certain, need->faulted);

	*accuracy = SFIT_ACCURACY_UNKNOWN;
	if (!sfit_known(need->polled))
		return NAN;
	// Trust rule 2 in full only if the job deleted no files before they reached the disk.
	if (!(steps->discarded > tolerance(0)))
		raise_to(&estimate, need->inferred);
	if (sfit_known(steps->largest_rss)) // rule 4
		raise_to(&estimate, fmin(steps->largest_rss - need->in_rss, need->room));

	if (!sfit_known(need->upper)) {
		// The kernel has no peak. Only for a steady job is `ceiling` near enough to use.
		bool steady = need->ceiling <= estimate * STEADY_SHARE + STEADY_SLACK;

		*accuracy = steady ? SFIT_ACCURACY_ESTIMATE : SFIT_ACCURACY_LOWER_BOUND;
		return steady ? fmax(estimate, need->ceiling) : estimate;
	}
	// The true need is between `certain` and `upper`. The estimate is exact if both are close.
	if (estimate - certain > tolerance(certain) || need->upper - estimate > tolerance(estimate))
		*accuracy = SFIT_ACCURACY_ESTIMATE;
	else
		*accuracy = SFIT_ACCURACY_EXACT;
	return estimate;
}
