// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/margin.h"

#define LEAST_MARGIN 1.1
#define MOST_MARGIN 1.2
#define ROOM_TO_ROUND 1.05 // above a margin that was chosen
#define UNSEEN_SPREADS 3
#define MOST_ALLOWANCE 0.5
#define LEAST_SPARE_MIB 8
#define LEAST_MIB 32
#define LEAST_MINUTES 5
#define LARGEST_AMOUNT 1e12 // keeps a damaged figure within uint64_t

#define GIB 1024
#define HOUR 60
#define DAY (24 * HOUR)

// Figures that people type are multiples of these, roundest first.
static const unsigned mib_steps[] = {100 * GIB, 50 * GIB, 10 * GIB, 5 * GIB, GIB, 500,
				     100,	50,	  10,	    5,	     1};
static const unsigned minute_steps[] = {DAY, 12 * HOUR, 6 * HOUR, HOUR, 30, 15, 10, 5, 1};

// `steps` ends with 1.
static uint64_t roundest(double low, double high, const unsigned *steps)
{
	// 100 * 1.1 is a hair over 110, which must not round up to 111.
	low = fmin(fmax(low - 1e-6, 1), LARGEST_AMOUNT);
	for (;; steps++) {
		double figure = ceil(low / *steps) * *steps;
		if (figure <= high || *steps == 1)
			return (uint64_t)figure;
	}
}

struct range {
	double low, high;
};

// A few runs that differ have seldom shown the worst, and many nearly have.
static double allowance(size_t runs, double least, double most)
{
	if (runs < 2 || !(most > least))
		return 0;
	return fmin((most - least) * UNSEEN_SPREADS / (double)(runs - 1), most * MOST_ALLOWANCE);
}

static struct range with_margin(size_t runs, double least, double most, double margin)
{
	if (!isnan(margin))
		return (struct range){most * (1 + margin), most * (1 + margin) * ROOM_TO_ROUND};
	most += allowance(runs, least, most);
	return (struct range){most * LEAST_MARGIN, most * MOST_MARGIN};
}

uint64_t sfit_mib_to_ask(size_t runs, double least, double most, double parts, double margin)
{
	struct range range = with_margin(runs, least, most, margin);
	double low = fmax(fmax(range.low, most + LEAST_SPARE_MIB / parts), LEAST_MIB / parts);

	return roundest(low, fmax(range.high, low + 5 / parts), mib_steps);
}

uint64_t sfit_minutes_to_ask(size_t runs, double least, double most, double margin)
{
	struct range range = with_margin(runs, least / 60, most / 60, margin);

	return roundest(fmax(range.low, LEAST_MINUTES), range.high, minute_steps);
}

uint64_t sfit_mib_rounded_up(double mib)
{
	return roundest(mib, mib * MOST_MARGIN, mib_steps);
}

uint64_t sfit_minutes_rounded_up(double seconds)
{
	double minutes = seconds / 60;

	return roundest(fmax(minutes, LEAST_MINUTES), minutes * MOST_MARGIN, minute_steps);
}
