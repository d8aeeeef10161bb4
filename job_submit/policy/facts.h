// SPDX-License-Identifier: GPL-2.0-or-later
// What the controller knows about a request beyond its description: its owner and the defaults.
#pragma once

#include "common/policy/policy.h"
#include "job_submit/policy/owners.h"

// Completes a request whose job has been read. `owner` is borrowed, and NULL while unknown.
void sfit_add_facts(struct sfit_request *request, const struct sfit_policy *policy, uid_t uid,
		    const struct sfit_owner *owner, struct sfit_pool *pool);
