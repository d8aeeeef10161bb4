// SPDX-License-Identifier: GPL-2.0-or-later
// What a request holds, and what Slurm charges for that.
#pragma once

#include "cli/accounting/query.h"
#include "common/sizing/advice.h"

// For the whole job.
struct sfit_holding {
	double cpus;
	double mib;
	double nodes;
	const char *others; // as in tres.h
};

// What the job held, and what it would with the advice.
struct sfit_holding sfit_holding_of(const struct sfit_attempt *job);
struct sfit_holding sfit_holding_advised(const struct sfit_attempt *job,
					 const struct sfit_advice *advice);

// The billing TRES, from a partition's TRESBillingWeights and PriorityFlags. `tres` names the
// others, and may be NULL. NAN if the weights cannot be read.
double sfit_weigh(const struct sfit_holding *holding, const char *weights, uint16_t priority_flags,
		  SFIT_LIST *tres);

// Both are NAN where the weights are not known.
struct sfit_charge {
	double before, after;
};
