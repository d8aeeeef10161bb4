// SPDX-License-Identifier: GPL-2.0-or-later
// fmax() and fmin() ignore NAN, so a run that lacks a figure is left out.
#include "common/sizing/estimate.h"

const struct sfit_thresholds sfit_for_report = {1, 0.25, {100, 600, 1024}, SFIT_USUAL_MARGIN, 2, 0};
const struct sfit_thresholds sfit_for_hint = {3, 0.5, {256, 1800}, SFIT_USUAL_MARGIN, INFINITY, 0};
// A kind that has come near its request gains little, and is the likeliest to borrow much.
const struct sfit_thresholds sfit_for_reservation = {1, 0.4, {64}, 0.1, 1.1, 0.05};

#define NEAR_THE_LIMIT 0.9
#define TIGHT_SHARE 0.95
#define LEAST_MARGIN 1.1
#define MOST_MARGIN 1.2
#define ROOM_TO_ROUND 1.05 // above any other margin than the usual one
#define UNSEEN_SPREADS 3
#define MOST_ALLOWANCE 0.5
#define WEIGHT_OF_A_RUN 4 // against the request, in a reservation
#define LEAST_SPARE_MIB 8
#define LEAST_MIB 32
#define LEAST_MINUTES 5
#define LARGEST_AMOUNT 1e12 // keeps a damaged figure within int64_t

struct sfit_demand sfit_demand_for(enum sfit_resource_type type, double asked, double parts)
{
	struct sfit_demand demand = {.type = type, .asked = asked, .parts = parts};

	demand.used = demand.keep = demand.exhausted = demand.least = demand.most = NAN;
	demand.heaviest.asked = demand.at_least = NAN;
	return demand;
}

void sfit_demand_add(struct sfit_demand *demand, struct sfit_use use)
{
	const struct sfit_use *heaviest = &demand->heaviest;

	demand->used = fmax(demand->used, use.used);
	if (use.finding == SFIT_RAN_OUT)
		demand->exhausted = fmax(demand->exhausted, fmax(use.asked, use.used));
	if (use.finding == SFIT_MAY_NEED_ALL)
		demand->keep = fmax(demand->keep, use.asked);
	if (use.finding != SFIT_HAD_ENOUGH || isnan(use.required))
		return;
	if (!demand->proven++ || use.used > heaviest->used ||
	    (use.used == heaviest->used && use.asked > heaviest->asked))
		demand->heaviest = use;
	demand->least = fmin(demand->least, use.required);
	demand->most = fmax(demand->most, use.required);
}

bool sfit_demand_explains(const struct sfit_demand *demand, double limit)
{
	return demand->heaviest.asked > limit && demand->heaviest.used >= limit * NEAR_THE_LIMIT;
}

// The figure from `low` to `high` that people would most likely type.
static double roundest(enum sfit_resource_type type, double low, double high)
{
	enum { GIB = 1024, HOUR = 60 };
	static const unsigned mib[] = {100 * GIB, 50 * GIB, 10 * GIB, 5 * GIB, GIB, 500,
				       100,	  50,	    10,	      5,       1};
	static const unsigned minutes[] = {24 * HOUR, 12 * HOUR, 6 * HOUR, HOUR, 30, 15, 10, 5, 1};
	const bool is_time = type == SFIT_OF_TIME;
	const double unit = is_time ? 60 : 1;

	// 100 * 1.1 is slightly over 110, and must not round up to 111.
	low = fmin(fmax(low / unit - 1e-6, is_time ? LEAST_MINUTES : 1), LARGEST_AMOUNT);
	for (const unsigned *step = is_time ? minutes : mib;; step++) {
		const double figure = ceil(low / *step) * *step;

		if (figure <= high / unit || *step == 1)
			return figure * unit;
	}
}

double sfit_round_up(enum sfit_resource_type type, double amount)
{
	return roundest(type, amount, amount * MOST_MARGIN);
}

// If runs differ, the next may need more than any so far. That gets less likely with more runs.
static double allowance(const struct sfit_demand *demand, double most)
{
	if (demand->proven < 2 || !(most > demand->least))
		return 0;
	return fmin((most - demand->least) * UNSEEN_SPREADS / (double)(demand->proven - 1),
		    most * MOST_ALLOWANCE);
}

static double with_margin(const struct sfit_demand *demand, double most,
			  const struct sfit_thresholds *thresholds)
{
	const bool is_usual = isnan(thresholds->margin);
	const double base = is_usual ? most + allowance(demand, most) : most;
	double low = base * (is_usual ? LEAST_MARGIN : 1 + thresholds->margin);

	// A reservation is a weighted mean with the request, which counts less as runs add up.
	if (thresholds->least_request_weight > 0)
		low += (demand->asked - low) *
		       fmax(1 / (1 + WEIGHT_OF_A_RUN * (double)demand->like_runs),
			    thresholds->least_request_weight);

	const double high = is_usual ? base * MOST_MARGIN : low * ROOM_TO_ROUND;

	if (demand->type == SFIT_OF_TIME)
		return roundest(demand->type, low, high);
	// A percentage of a very small amount is no real margin.
	low = fmax(fmax(low, most + LEAST_SPARE_MIB / demand->parts), LEAST_MIB / demand->parts);
	return roundest(demand->type, low, fmax(high, low + 5 / demand->parts));
}

double sfit_highest_worthwhile(const struct sfit_demand *demand,
			       const struct sfit_thresholds *thresholds)
{
	return fmin(demand->asked - thresholds->least_gain[demand->type] / demand->parts,
		    demand->asked * (1 - thresholds->least_share_gained));
}

struct sfit_estimate sfit_estimate(const struct sfit_demand *demand,
				   const struct sfit_thresholds *thresholds)
{
	const double most = fmax(demand->most, demand->used), asked = demand->asked;
	const bool is_explained = sfit_demand_explains(demand, demand->exhausted);
	// What is likely to be enough for the runs that ran out.
	const double least = fmax(demand->at_least,
				  is_explained ? nextafter(demand->exhausted, INFINITY)
					       : demand->exhausted * thresholds->after_running_out);
	// A run that may have needed all it had prevents a lower amount, but calls for no higher
	// one.
	struct sfit_estimate estimate = {.enough = demand->keep > asked ? asked : demand->keep,
					 .any_ran_out = !isnan(least)};

	if (!isnan(most))
		estimate.enough = fmax(estimate.enough, with_margin(demand, most, thresholds));
	if (estimate.any_ran_out)
		estimate.enough = fmax(estimate.enough, sfit_round_up(demand->type, ceil(least)));
	// That is only a guess, so it lowers no limit until a run has shown how much it takes.
	if (!isnan(demand->exhausted) && !is_explained && !(thresholds->least_request_weight > 0))
		estimate.enough = fmax(estimate.enough, asked);

	if (estimate.any_ran_out && !(least <= asked))
		estimate.fit = SFIT_TOO_LITTLE;
	else if (demand->used > asked * TIGHT_SHARE)
		estimate.fit = SFIT_TIGHT;
	else if (!demand->proven || isnan(asked))
		estimate.fit = SFIT_FIT_UNKNOWN;
	else if (isinf(estimate.enough) ||
		 estimate.enough > sfit_highest_worthwhile(demand, thresholds))
		estimate.fit = SFIT_FITS;
	else if (demand->like_runs >= thresholds->least_runs)
		estimate.fit = SFIT_TOO_MUCH;
	return estimate;
}
