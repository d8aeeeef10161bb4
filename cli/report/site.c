// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/site.h"

#include "cli/policy/cluster.h"
#include "client/controller.h"
#include "common/sizing/fit.h"
#include "common/policy/request/owner.h"

#include <stdlib.h>
#include <string.h>

static bool ran_here(const struct sfit_attempt *job)
{
	return strcmp(job->cluster, slurm_conf.cluster_name) == 0;
}

static const struct sfit_policy *policy_of(struct sfit_site *site)
{
	if (!site->has_sought_policy && sfit_load_site_policy(NULL, &site->loaded) == SFIT_LOAD_OK)
		site->cluster = sfit_ask_cluster(NULL);
	site->has_sought_policy = true;
	return site->loaded.policy;
}

static void forget_owner(struct sfit_site *site)
{
	sfit_known_accounts_free(&site->accounts);
	free(site->names);
	site->names = NULL;
}

static void learn_owner(struct sfit_site *site, const struct sfit_attempt *job)
{
	if (site->owner_of && site->owner_of->uid == job->uid)
		return;
	forget_owner(site);
	site->owner_of = job;
	sfit_known_accounts_start(&site->accounts, job->user);
	if (sfit_policy_tested_fields(site->loaded.policy) & SFIT_BIT(SFIT_GROUP)) {
		char *names = sfit_names_of(job->uid);

		site->names = names ? sfit_owner_parse(names) : NULL;
		free(names);
	}
}

struct sfit_advice sfit_site_advise(struct sfit_site *site, const struct sfit_attempt *job,
				    const struct sfit_run *const *runs, size_t count)
{
	if (!ran_here(job) || !policy_of(site))
		return sfit_advise(runs, count, false, site->margin);

	struct sfit_request owner = {.accounts = &site->accounts.for_engine,
				     .cluster = site->cluster};

	learn_owner(site, job);
	sfit_job_set_word(&owner.job, SFIT_PARTITION, job->partition);
	sfit_job_set_word(&owner.job, SFIT_ACCOUNT, job->account);
	sfit_job_set_word(&owner.job, SFIT_JOB_NAME, job->name);
	sfit_job_set_word(&owner.job, SFIT_USER, job->user);
	if (sfit_policy_tested_fields(site->loaded.policy) & SFIT_BIT(SFIT_QOS))
		sfit_job_set_word(&owner.job, SFIT_QOS,
				  sfit_accounting_qos_name(site->accounting, job->qos_id));
	if (site->names)
		sfit_request_set_owner(&owner, site->names);
	return sfit_advise_within(site->loaded.policy, &owner, runs, count, site->margin);
}

static const char *weights_of(struct sfit_site *site, const char *partition)
{
	if (!site->has_sought_partitions && sfit_controller_answers() &&
	    slurm_load_partitions(0, &site->partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		site->partitions = NULL;
	site->has_sought_partitions = true;
	for (uint32_t i = 0; site->partitions && i < site->partitions->record_count; i++) {
		const partition_info_t *one = &site->partitions->partition_array[i];

		if (one->name && strcmp(one->name, partition) == 0)
			return one->billing_weights_str;
	}
	return NULL;
}

struct sfit_charge sfit_site_charge(struct sfit_site *site, const struct sfit_attempt *job,
				    const struct sfit_advice *advice)
{
	const char *weights = ran_here(job) ? weights_of(site, job->partition) : NULL;

	if (!weights || !*weights)
		return (struct sfit_charge){NAN, NAN};

	// Only such names as gres/gpu need looking up.
	SFIT_LIST *tres = strchr(weights, '/') ? sfit_accounting_tres(site->accounting) : NULL;
	struct sfit_holding before = sfit_holding_of(job);
	struct sfit_holding after = sfit_holding_advised(job, advice);

	return (struct sfit_charge){sfit_weigh(&before, weights, slurm_conf.priority_flags, tres),
				    sfit_weigh(&after, weights, slurm_conf.priority_flags, tres)};
}

void sfit_site_free(struct sfit_site *site)
{
	forget_owner(site);
	sfit_unload_policy(&site->loaded);
	sfit_cluster_free(site->cluster);
	if (site->partitions)
		slurm_free_partition_info_msg(site->partitions);
}
