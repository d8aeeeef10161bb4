// SPDX-License-Identifier: GPL-2.0-or-later
// Advice that the site's policy would accept unchanged.
#pragma once

#include "common/sizing/advice.h"
#include "common/policy/policy.h"

// As sfit_advise(), with each amount moved to the nearest that the policy allows, or dropped. An
// amount is never lowered to what the run had, or below. `owner` has the last run's words, such as
// its partition and account. Its amounts are taken from the run.
struct sfit_advice sfit_advise_within(const struct sfit_policy *policy,
				      const struct sfit_request *owner,
				      const struct sfit_run *const *runs, size_t count,
				      double margin);

// Adds what accounting shows of the request.
void sfit_add_request_of_run(struct sfit_job *job, const struct sfit_run *run);
