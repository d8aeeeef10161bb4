// SPDX-License-Identifier: GPL-2.0-or-later
// Fits amounts to the site's policy. Each amount is tried on the policy engine, so this honours
// everything that a policy can say.
#pragma once

#include "common/sizing/advice.h"
#include "common/policy/policy.h"

static inline enum sfit_field sfit_field_of_option(double option)
{
	return (enum sfit_field)(SFIT_MEM + (int)option);
}

// The value nearest to `wanted` that passes, on the way to `bound` and short of it; or 0. It
// bisects, and so is quick enough for slurmctld.
int64_t sfit_nearest_passing(int64_t wanted, int64_t bound, int64_t most_trials,
			     bool (*passes)(int64_t value, void *context), void *context);

// As sfit_advise(), with each amount moved to the nearest that the policy allows, or dropped. An
// amount is never lowered to what the run had, or below. `owner` has the last run's text fields,
// such as its partition and account. Its amounts are taken from the run.
struct sfit_advice sfit_advise_within(const struct sfit_policy *policy,
				      const struct sfit_request *owner,
				      const struct sfit_run *const *runs, size_t count,
				      double margin);

// Adds what accounting shows of the request.
void sfit_add_request_of_run(struct sfit_job *job, const struct sfit_run *run);
