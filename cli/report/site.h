// SPDX-License-Identifier: GPL-2.0-or-later
// Advice as this site would take it: within the policy that a job would meet if it were submitted
// again, and with what its partition would charge. Each is looked up when it is first needed.
#pragma once

#include "cli/files/policy_file.h"
#include "cli/policy/accounts.h"
#include "cli/report/billing.h"

// Start from the first two.
struct sfit_site {
	struct sfit_accounting *accounting;
	double margin;

	bool has_sought_policy;
	struct sfit_loaded_policy loaded;
	struct sfit_cluster *cluster;

	// Of the owner of the last job that was advised on, which must still be there.
	const struct sfit_attempt *owner_of;
	struct sfit_owner *names;
	struct sfit_known_accounts accounts;

	bool has_sought_partitions;
	partition_info_msg_t *partitions;
};

// As sfit_advise(). The last of the runs is the job's.
struct sfit_advice sfit_site_advise(struct sfit_site *site, const struct sfit_attempt *job,
				    const struct sfit_run *const *runs, size_t count);

// By today's weights.
struct sfit_charge sfit_site_charge(struct sfit_site *site, const struct sfit_attempt *job,
				    const struct sfit_advice *advice);

void sfit_site_free(struct sfit_site *site);
