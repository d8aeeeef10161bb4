// SPDX-License-Identifier: GPL-2.0-or-later
// What the controller knows about a request beyond its description: its owner, the defaults, and
// the accounts.
#pragma once

#include "common/policy/policy.h"
#include "job_submit/cache/owners.h"

// For one call from slurmctld. Start from {.uid}.
struct sfit_facts {
	struct sfit_accounts accounts;
	uid_t uid;		  // of the job's owner
	struct sfit_owner *owner; // NULL until asked for, and while unknown
	struct sfit_pool pool;
};

// Completes a request whose job and cluster are filled in. It then borrows from `facts`.
void sfit_add_facts(struct sfit_facts *facts, struct sfit_request *request,
		    const struct sfit_policy *policy);

// These give NULL for what is unknown.
const char *sfit_owner_name(struct sfit_facts *facts);
const char *sfit_charged_account(struct sfit_facts *facts, const struct sfit_request *request,
				 const struct sfit_job *job);

void sfit_facts_free(struct sfit_facts *facts);
