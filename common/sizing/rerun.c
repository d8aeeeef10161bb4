// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/rerun.h"

#include <math.h>

// Stops a requeue loop, whatever its cause.
#define MOST_RESTARTS 20

// Not every restart was a retry: Slurm also requeues a job that is preempted, or loses a node.
static double retries_used(const struct sfit_plan *plan, const struct sfit_ending *ending,
			   double request)
{
	const double restarts = (double)ending->restarts;

	if (plan->option != ending->size.option || request < plan->asked)
		return restarts;
	return fmin(restarts, ceil(log2(request / plan->asked)));
}

// The value of the memory option that the attempt had asked for. Slurm may show a lower one.
static double request_of(const struct sfit_plan *plan, const struct sfit_ending *ending)
{
	const struct sfit_size *size = &ending->size;

	if (sfit_is_lowered(plan, size->option, size->value))
		return plan->asked;
	if (!plan->shrinks)
		return size->value;

	// --mem-update hides the request, and turns --mem-per-cpu into --mem. So count each restart
	// as a retry.
	const bool is_converted =
		plan->option == SFIT_OPTION_MEM_PER_CPU && size->option == SFIT_OPTION_MEM;
	const double first = is_converted		    ? plan->asked * size->cpus / size->nodes
			     : plan->option == size->option ? plan->asked
							    : NAN;

	return fmax(size->value, ldexp(ceil(first), (int)ending->restarts));
}

struct sfit_next_memory sfit_choose_next_memory(const struct sfit_room *room,
						const struct sfit_plan *plan,
						const struct sfit_ending *ending)
{
	struct sfit_next_memory next = SFIT_NO_NEXT_MEMORY;

	if (!ending->killed || ending->restarts >= MOST_RESTARTS)
		return next;

	const double request = request_of(plan, ending);

	// A node of release 1.1 held this job to the lower amount, which 1.1 promised to undo.
	if (plan->may_be_cut && isnan(ending->ends_at) && ending->size.value < request) {
		next.again = request;
		return next;
	}
	if (ending->completed || !(plan->retries > retries_used(plan, ending, request)))
		return next;

	struct sfit_room at_request = *room;

	at_request.size.mem = room->size.mem * request / room->size.value;
	at_request.size.billing = room->size.billing * request / room->size.value;
	at_request.size.value = request;

	const double value = sfit_most_allowed(&at_request, 2 * request, INT64_MAX);

	if (value > request)
		next.again = value;
	else
		next.is_refused = 1;
	return next;
}
