// SPDX-License-Identifier: GPL-2.0-or-later
// What `sizing: auto` and `retry` saved and cost, by the records of the attempts that they sized.
#pragma once

#include "client/attempt.h"

struct sfit_loss {
	double core_hours, gib_hours;
};

// Start from {0}.
struct sfit_savings {
	size_t cut, ran_again;
	double gib_hours; // that the other cuts spared
	struct sfit_loss by_cuts;

	size_t raised, rescued;
	struct sfit_loss by_retries; // of those that failed all the same
};

// The attempt must have ended.
void sfit_savings_add(struct sfit_savings *savings, const struct sfit_attempt *job);

// Prints nothing if no attempt was sized.
void sfit_savings_print(const struct sfit_savings *savings);
