// SPDX-License-Identifier: GPL-2.0-or-later
// fmax() and fmin() pass over NAN, so a run that lacks a figure is left out.
#include "common/sizing/demand.h"

#include <math.h>

#define NEARLY 0.9

struct sfit_demand sfit_no_demand(void)
{
	return (struct sfit_demand){
		NAN, NAN, NAN, 0, NAN, NAN, {SFIT_SHOWS_A_FLOOR, NAN, NAN, NAN}};
}

static void add_proof(struct sfit_demand *demand, struct sfit_sign sign)
{
	const struct sfit_sign *heaviest = &demand->heaviest;

	if (!demand->proven++ || sign.used > heaviest->used ||
	    (sign.used == heaviest->used && sign.asked > heaviest->asked))
		demand->heaviest = sign;
	demand->least = fmin(demand->least, sign.required);
	demand->most = fmax(demand->most, sign.required);
}

void sfit_demand_add(struct sfit_demand *demand, struct sfit_sign sign)
{
	demand->used = fmax(demand->used, sign.used);
	if (sign.shows == SFIT_SHOWS_TOO_LITTLE)
		demand->exhausted = fmax(demand->exhausted, fmax(sign.asked, sign.used));
	else if (sign.shows == SFIT_SHOWS_DOUBT)
		demand->keep = fmax(demand->keep, sign.asked);
	else if (sign.shows == SFIT_SHOWS_ENOUGH && !isnan(sign.required))
		add_proof(demand, sign);
}

bool sfit_demand_explains(const struct sfit_demand *demand, double limit)
{
	return demand->heaviest.asked > limit && demand->heaviest.used >= limit * NEARLY;
}
