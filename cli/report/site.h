// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the policy that a job would meet if it were submitted again.
#pragma once

#include "cli/files/policy_file.h"
#include "cli/accounting/query.h"
#include "cli/policy/accounts.h"
#include "cli/report/assessment.h"

struct sfit_loaded_site {
	struct sfit_site
		site; // without a policy if there is none to read, or it is another cluster's
	struct sfit_loaded_policy loaded;
	struct sfit_request owner;
	struct sfit_text qos;
	struct sfit_owner *names;
	struct sfit_cluster *cluster;
	struct sfit_known_accounts accounts;
};

void sfit_site_load(struct sfit_loaded_site *site, struct sfit_accounting *accounting,
		    const struct sfit_attempt *job);
void sfit_site_unload(struct sfit_loaded_site *site);
