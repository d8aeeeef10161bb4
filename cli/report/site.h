// SPDX-License-Identifier: GPL-2.0-or-later
// Advice as this site would take it: within the policy that a job would meet if it were submitted
// again, and with what its partition would charge. Each is looked up when it is first needed.
#pragma once

#include "cli/report/earlier_runs.h"
#include "common/sizing/advice.h"

struct sfit_site {
	struct sfit_accounting *accounting;
	double margin;
	struct sfit_jobs running; // from sfit_earlier_find_running()
};

// As sfit_advise(), for a list from sfit_evidence_gather() and the running jobs of its kind.
struct sfit_advice sfit_site_advise(const struct sfit_site *site, const struct sfit_jobs *evidence);

// What a whole job holds.
struct sfit_holding {
	double cpus;
	double mib;
	double nodes;
	const char *others; // as in tres.h
	double billing;	    // by today's weights; NAN where they are not known
};

// What the job held, and what it would hold with the advice.
struct sfit_saving {
	struct sfit_holding before, after;
};
struct sfit_saving sfit_saving_of(const struct sfit_site *site, const struct sfit_attempt *job,
				  const struct sfit_advice *advice);

// The billing TRES, from a partition's TRESBillingWeights and PriorityFlags. `tres` names the
// others, and may be NULL. NAN if the weights cannot be read.
double sfit_weigh(const struct sfit_holding *holding, const char *weights, uint16_t priority_flags,
		  SFIT_LIST *tres);
