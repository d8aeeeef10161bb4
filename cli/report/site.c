// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/site.h"

#include "cli/policy/cluster.h"
#include "client/compat.h"
#include "common/request/owner.h"

#include <stdlib.h>
#include <string.h>

static void describe_job(struct sfit_job *request, const struct sfit_attempt *job)
{
	sfit_job_set_word(request, SFIT_PARTITION, job->partition);
	sfit_job_set_word(request, SFIT_ACCOUNT, job->account);
	sfit_job_set_word(request, SFIT_JOB_NAME, job->name);
	sfit_job_set_word(request, SFIT_USER, job->user);
}

static void look_up_groups(struct sfit_loaded_site *site, uid_t uid)
{
	char *names = sfit_names_of(uid);

	site->names = names ? sfit_owner_parse(names) : NULL;
	if (site->names)
		sfit_request_set_owner(&site->owner, site->names);
	free(names);
}

void sfit_site_load(struct sfit_loaded_site *site, struct sfit_accounting *accounting,
		    const struct sfit_attempt *job)
{
	*site = (struct sfit_loaded_site){0};
	if (strcmp(job->cluster, slurm_conf.cluster_name) != 0 ||
	    sfit_load_site_policy(NULL, &site->loaded) != SFIT_LOAD_OK)
		return;

	uint64_t tested = sfit_policy_tested_fields(site->loaded.policy);
	describe_job(&site->owner.job, job);
	if (tested & SFIT_BIT(SFIT_QOS)) {
		sfit_accounting_qos_name(accounting, job->qos_id, &site->qos);
		sfit_job_set_word(&site->owner.job, SFIT_QOS, sfit_text_str(&site->qos));
	}
	if (tested & SFIT_BIT(SFIT_GROUP))
		look_up_groups(site, job->uid);
	sfit_known_accounts_start(&site->accounts, job->user);
	site->owner.accounts = &site->accounts.for_engine;
	site->owner.cluster = site->cluster = sfit_ask_cluster(NULL);
	site->site = (struct sfit_site){site->loaded.policy, &site->owner};
}

void sfit_site_unload(struct sfit_loaded_site *site)
{
	sfit_unload_policy(&site->loaded);
	sfit_text_free(&site->qos);
	sfit_known_accounts_free(&site->accounts);
	sfit_cluster_free(site->cluster);
	free(site->names);
}
