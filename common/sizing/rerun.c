// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/rerun.h"

#include <math.h>

// Whatever else goes wrong, a job does not go round for ever. One that was cut is owed its
// own request, even if it has often been preempted.
#define MOST_RESTARTS 20
#define MOST_RESTARTS_IF_CUT 200

// Not every restart was a retry: Slurm also requeues a job that is preempted, or loses a node.
static double retries_used(const struct sfit_ending *ending, double asked)
{
	return isnan(asked) ? ending->restarts
			    : fmin(ending->restarts, ceil(log2(ending->size.value / asked)));
}

// Slurm's limits were checked before the cut, and now only hold the job up as they would have then.
static struct sfit_resizing restore(const struct sfit_room *room, double asked)
{
	struct sfit_resizing resizing = SFIT_NO_RESIZING;

	if (sfit_policy_allows(room, room->size.value, asked))
		resizing.again = resizing.waiting = resizing.waiting_up_to = asked;
	else
		resizing.is_refused = 1;
	return resizing;
}

static struct sfit_resizing double_up(const struct sfit_room *room)
{
	struct sfit_resizing resizing = SFIT_NO_RESIZING;
	double value = sfit_most_allowed(room, 2 * room->size.value);

	if (value > room->size.value) {
		resizing.again = resizing.waiting = resizing.waiting_up_to = value;
		resizing.only_if_dying = 1;
	} else {
		resizing.is_refused = 1;
	}
	return resizing;
}

// Gives the waiting tasks what a new submission would get.
static struct sfit_resizing review(const struct sfit_room *room, double asked,
				   const struct sfit_past_kind *past, time_t now)
{
	struct sfit_resizing resizing = SFIT_NO_RESIZING;
	struct sfit_request request = sfit_request_with(room, asked);
	struct sfit_verdict verdict;
	struct sfit_cut cut;

	if (!past)
		return resizing;
	resizing.waiting = resizing.waiting_up_to = asked;
	sfit_decide(room->policy, &request, &verdict);
	if (verdict.accepted && !(verdict.changed & SFIT_MEMORY_FAMILY) &&
	    sfit_find_cut(&(struct sfit_accepted_job){room->policy, &request, &verdict, "", now},
			  past, &cut) &&
	    sfit_slurm_allows(room, (double)cut.value) &&
	    sfit_policy_allows(room, asked, (double)cut.value) &&
	    sfit_policy_allows(room, (double)cut.value, asked))
		resizing.waiting = (double)cut.value;
	sfit_verdict_free(&verdict);
	return resizing;
}

struct sfit_resizing sfit_resize(const struct sfit_room *room, const struct sfit_plan *plan,
				 const struct sfit_ending *ending,
				 const struct sfit_past_kind *past, time_t now)
{
	const double asked = plan->option == ending->size.option ? plan->asked : NAN;
	const bool killed = ending->killed > 0, completed = ending->completed > 0;
	const bool is_cut = plan->may_be_cut > 0 && ending->size.value < asked;

	if (ending->restarts >= (is_cut ? MOST_RESTARTS_IF_CUT : MOST_RESTARTS))
		return SFIT_NO_RESIZING;
	if (is_cut && (killed || !completed))
		return restore(room, asked);
	if (killed && !completed && plan->retries > fmax(retries_used(ending, asked), 0))
		return double_up(room);
	if (plan->may_be_cut > 0 && ending->size.value <= asked && completed && !killed)
		return review(room, asked, past, now);
	return SFIT_NO_RESIZING;
}
