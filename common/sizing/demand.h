// SPDX-License-Identifier: GPL-2.0-or-later
// What several runs together call for, of one resource. Their order does not matter.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum sfit_showing {
	SFIT_SHOWS_A_FLOOR, // it used this much, and says nothing more
	SFIT_SHOWS_DOUBT,   // it may have had a use for all that it asked for
	SFIT_SHOWS_ENOUGH,  // it completed, with figures to trust
	SFIT_SHOWS_TOO_LITTLE,
};

// One run, in any unit. What is unknown is NAN.
struct sfit_sign {
	enum sfit_showing shows;
	double asked;
	double used;
	double required; // with SFIT_SHOWS_ENOUGH: what it used, and had better have as well
};

// Amounts are NAN until a run has shown one.
struct sfit_demand {
	double used;		   // the most that one used
	double keep;		   // the largest request that cannot be shown to have been too much
	double exhausted;	   // the largest request that was too little
	size_t proven;		   // how many had enough
	double least, most;	   // that those required
	struct sfit_sign heaviest; // the one of those that used most
};

struct sfit_demand sfit_no_demand(void);
void sfit_demand_add(struct sfit_demand *demand, struct sfit_sign sign);

// Whether a run that had more than `limit` used about that much or more. It then shows by how much
// a run that was stopped at `limit` fell short, which otherwise has to be guessed.
bool sfit_demand_explains(const struct sfit_demand *demand, double limit);
