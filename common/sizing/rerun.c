// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/rerun.h"

#include <math.h>

// Stops a requeue loop, whatever its cause.
#define MOST_RESTARTS 20

// Not every restart was a retry: Slurm also requeues a job that is preempted, or loses a node.
static double retries_used(const struct sfit_ending *ending, double asked)
{
	return isnan(asked) ? ending->restarts
			    : fmin(ending->restarts, ceil(log2(ending->size.value / asked)));
}

// The value of the memory option for the next attempt; NAN if there is to be none.
static double wanted_next(const struct sfit_plan *plan, const struct sfit_ending *ending)
{
	const double asked = plan->option == ending->size.option ? plan->asked : NAN;

	if (!(ending->killed > 0) || ending->restarts >= MOST_RESTARTS)
		return NAN;
	// Release 1.1 lowered this job's limit, and promised to undo that after an OOM kill.
	if (plan->may_be_cut > 0 && ending->size.value < asked)
		return asked;
	if (ending->completed > 0 || !(plan->retries > fmax(retries_used(ending, asked), 0)))
		return NAN;
	return 2 * ending->size.value;
}

struct sfit_next_memory sfit_choose_next_memory(const struct sfit_room *room,
						const struct sfit_plan *plan,
						const struct sfit_ending *ending)
{
	struct sfit_next_memory next = SFIT_NO_NEXT_MEMORY;
	const double wanted = wanted_next(plan, ending);

	if (isnan(wanted))
		return next;

	const double value = sfit_most_allowed(room, wanted);

	if (value > room->size.value) {
		next.again = next.waiting = next.waiting_up_to = value;
		next.only_if_dying = 1;
	} else {
		next.is_refused = 1;
	}
	return next;
}
