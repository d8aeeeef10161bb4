// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/site.h"

#include "cli/files/policy_file.h"
#include "cli/policy/accounts.h"
#include "client/controller.h"
#include "client/describe.h"
#include "common/policy/request/owner.h"
#include "common/sizing/fit.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What has been looked up.
static struct {
	bool has_sought_policy;
	struct sfit_loaded_policy loaded;
	struct sfit_cluster *cluster;

	// Of the owner of the last job that was advised on.
	const struct sfit_attempt *owner_of;
	struct sfit_owner *names;
	struct sfit_known_accounts accounts;

	bool has_sought_partitions;
	partition_info_msg_t *partitions;
} cache;

static const struct sfit_policy *site_policy(void)
{
	if (!cache.has_sought_policy && sfit_load_site_policy(NULL, &cache.loaded) == SFIT_LOAD_OK)
		cache.cluster = sfit_ask_cluster(NULL);
	cache.has_sought_policy = true;
	return cache.loaded.policy;
}

static void learn_owner(const struct sfit_attempt *job)
{
	if (cache.owner_of && cache.owner_of->uid == job->uid)
		return;
	cache.owner_of = job;
	sfit_known_accounts_free(&cache.accounts);
	sfit_known_accounts_start(&cache.accounts, job->user);
	if (sfit_policy_tested_fields(site_policy()) & SFIT_BIT(SFIT_GROUP)) {
		char *names = sfit_names_of(job->uid, true);

		free(cache.names);
		cache.names = names ? sfit_owner_parse(names) : NULL;
		free(names);
	}
}

static struct sfit_advice advise_within_policy(const struct sfit_site *site,
					       const struct sfit_attempt *job,
					       const struct sfit_run *const *runs, size_t count)
{
	struct sfit_request owner = {.accounts = &cache.accounts.for_engine,
				     .cluster = cache.cluster};

	learn_owner(job);
	sfit_job_set_word(&owner.job, SFIT_PARTITION, job->partition);
	sfit_job_set_word(&owner.job, SFIT_ACCOUNT, job->account);
	sfit_job_set_word(&owner.job, SFIT_JOB_NAME, job->name);
	sfit_job_set_word(&owner.job, SFIT_USER, job->user);
	if (sfit_policy_tested_fields(site_policy()) & SFIT_BIT(SFIT_QOS))
		sfit_job_set_word(&owner.job, SFIT_QOS,
				  sfit_accounting_qos_name(site->accounting, job->qos_id));
	if (cache.names)
		sfit_request_set_owner(&owner, cache.names);
	return sfit_advise_within(site_policy(), &owner, runs, count, site->margin);
}

struct sfit_advice sfit_site_advise(const struct sfit_site *site, const struct sfit_jobs *evidence)
{
	const struct sfit_attempt *job = evidence->job[evidence->count - 1];
	const struct sfit_run **runs =
		calloc(site->running.count + evidence->count, sizeof(struct sfit_run *));
	size_t count = 0;

	sfit_check_memory(runs);
	for (size_t i = 0; i < site->running.count; i++)
		if (sfit_same_kind(site->running.job[i], job))
			runs[count++] = &site->running.job[i]->run;
	for (size_t i = 0; i < evidence->count; i++)
		runs[count++] = &evidence->job[i]->run;

	const struct sfit_advice advice = sfit_ran_here(job) && site_policy()
						  ? advise_within_policy(site, job, runs, count)
						  : sfit_advise(runs, count, false, site->margin);
	free(runs);
	return advice;
}

// `name` is such as "mem" or "gres/gpu:a100".
static double amount_of(const struct sfit_holding *holding, const char *name, SFIT_LIST *tres)
{
	SFIT_LIST_ITERATOR *each = NULL;
	double amount = 0;

	if (strcasecmp(name, "cpu") == 0)
		return holding->cpus;
	if (strcasecmp(name, "mem") == 0)
		return fmax(holding->mib, 0);
	if (strcasecmp(name, "node") == 0)
		return holding->nodes;
	for (const slurmdb_tres_rec_t *one; (one = sfit_list_next(tres, &each));) {
		char whole[256];

		snprintf(whole, sizeof(whole), "%s/%s", one->type ? one->type : "",
			 one->name ? one->name : "");
		if (strcasecmp(name, whole) == 0)
			amount = fmax(amount, sfit_tres_amount(holding->others, one->id));
	}
	return amount;
}

// "0.25G" is a quarter for each GiB. Memory and burst buffers are counted in MiB.
static double weight_of(const char *name, const char *text)
{
	static const char units[] = "KMGTPEZ";
	char *unit;
	double weight = strtod(text, &unit);
	const char *place = strchr(units, toupper((unsigned char)*unit));
	bool in_mib = strcasecmp(name, "mem") == 0 || strncasecmp(name, "bb/", 3) == 0;

	if (!*unit)
		return weight;
	if (!place)
		return NAN;
	return weight / pow(1024, fmax((double)(place - units) + (in_mib ? -1 : 1), 0));
}

// Whether the TRES is one of those of which only the highest charge counts.
static bool competes(const char *name, uint16_t priority_flags)
{
	if (!(priority_flags & (PRIORITY_FLAGS_MAX_TRES | SFIT_MAX_TRES_GRES)))
		return false;
	if (strncasecmp(name, "gres/", 5) == 0)
		return !(priority_flags & SFIT_MAX_TRES_GRES);
	return strcasecmp(name, "cpu") == 0 || strcasecmp(name, "mem") == 0 ||
	       strcasecmp(name, "node") == 0;
}

// Follows assoc_mgr_tres_weighted() and slurm_get_tres_weight_array() in Slurm.
double sfit_weigh(const struct sfit_holding *holding, const char *weights, uint16_t priority_flags,
		  SFIT_LIST *tres)
{
	char *rest = strdupa(weights);
	double sum = 0;
	double highest = 0;

	for (char *item; (item = strsep(&rest, ","));) {
		const char *name = strsep(&item, "=");

		if (!*name)
			continue;

		double charge = item ? weight_of(name, item) * amount_of(holding, name, tres) : NAN;
		if (competes(name, priority_flags) && !isnan(charge))
			highest = fmax(highest, charge);
		else
			sum += charge;
	}
	return floor(sum + highest);
}

static const char *weights_of(const char *partition)
{
	if (!cache.has_sought_partitions && sfit_controller_answers() &&
	    slurm_load_partitions(0, &cache.partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		cache.partitions = NULL;
	cache.has_sought_partitions = true;
	for (uint32_t i = 0; cache.partitions && i < cache.partitions->record_count; i++) {
		const partition_info_t *one = &cache.partitions->partition_array[i];

		if (one->name && strcmp(one->name, partition) == 0)
			return one->billing_weights_str;
	}
	return NULL;
}

static struct sfit_holding with_advice(struct sfit_holding holding, const struct sfit_run *run,
				       const struct sfit_advice *advice)
{
	double threads = sfit_run_threads_per_core(run);

	if (advice->cpus.amount) {
		holding.cpus = ceil((double)advice->cpus.amount / threads) * threads;
		holding.nodes = 1;
	}

	double parts = advice->mem_option == SFIT_OPTION_MEM_PER_CPU   ? holding.cpus
		       : advice->mem_option == SFIT_OPTION_MEM_PER_GPU ? run->gpus
								       : holding.nodes;
	if (advice->mem.amount)
		holding.mib = (double)advice->mem.amount * parts;
	else if (advice->cpus.amount && sfit_known(run->mem_asked))
		holding.mib = run->mem_asked * parts;
	return holding;
}

struct sfit_saving sfit_saving_of(const struct sfit_site *site, const struct sfit_attempt *job,
				  const struct sfit_advice *advice)
{
	const struct sfit_run *run = &job->run;
	const char *weights = sfit_ran_here(job) ? weights_of(job->partition) : NULL;
	struct sfit_holding before = {run->cpus, run->mem_allocated, run->nodes, job->resources,
				      NAN};
	struct sfit_holding after = with_advice(before, run, advice);

	if (weights && *weights) {
		// Only such names as gres/gpu need looking up.
		SFIT_LIST *tres =
			strchr(weights, '/') ? sfit_accounting_tres(site->accounting) : NULL;

		before.billing = sfit_weigh(&before, weights, slurm_conf.priority_flags, tres);
		after.billing = sfit_weigh(&after, weights, slurm_conf.priority_flags, tres);
	}
	// Slurm bills a lowered job for its reservation, but advice changes its request.
	before.mib = sfit_run_mem_granted(run);
	if (!advice->mem.amount && !advice->cpus.amount)
		after.mib = before.mib;
	return (struct sfit_saving){before, after};
}
