// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/facts.h"

#include "common/policy/model.h"
#include "job_submit/slurmctld.h"

#include <stdlib.h>
#include <string.h>

#define NAME_BYTES_MAX 1024 // Slurm refuses a longer account or list of partitions

static const struct sfit_assoc_locks read_locks = {
	.assoc = SFIT_READ_LOCK,
	.qos = SFIT_READ_LOCK,
	.user = SFIT_READ_LOCK,
};

static const char *copy(struct sfit_pool *pool, const char *text)
{
	return text ? sfit_pool_copy(pool, text, strnlen(text, NAME_BYTES_MAX)) : NULL;
}

// The account tree comes from slurmctld's own cache, which is never behind slurmdbd.
static const char *parent_of(const struct sfit_accounts *accounts __attribute__((unused)),
			     const char *account, struct sfit_pool *pool)
{
	slurmdb_assoc_rec_t *found = NULL, wanted = {.uid = NO_VAL, .acct = (char *)account};
	struct sfit_assoc_locks locks = read_locks;
	const char *parent = NULL;

	assoc_mgr_lock(&locks);
	assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
	if (found && found->usage && found->usage->parent_assoc_ptr)
		parent = copy(pool, found->usage->parent_assoc_ptr->acct);
	assoc_mgr_unlock(&locks);
	return parent;
}

static bool enforces_associations(void)
{
	return slurm_conf.accounting_storage_enforce & SFIT_ENFORCE_ASSOCIATIONS;
}

static bool may_charge(const struct sfit_accounts *accounts, const char *account,
		       const char *partition)
{
	if (!enforces_associations())
		return true;
	slurmdb_assoc_rec_t *found = NULL,
			    wanted = {.uid = ((const struct sfit_facts *)accounts)->uid,
				      .acct = (char *)account,
				      .partition = (char *)partition};
	struct sfit_assoc_locks locks = read_locks;

	assoc_mgr_lock(&locks);
	assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
	assoc_mgr_unlock(&locks);
	return found;
}

// Call with the locks held. Slurm fills in the user and the account of `wanted`.
static const char *find_default_qos(slurmdb_assoc_rec_t *wanted, struct sfit_pool *pool)
{
	slurmdb_assoc_rec_t *found = NULL;
	slurmdb_qos_rec_t qos = {0};

	assoc_mgr_fill_in_assoc(acct_db_conn, wanted, 0, &found, true);
	assoc_mgr_get_default_qos_info(found, &qos);
	if (qos.id)
		assoc_mgr_fill_in_qos(acct_db_conn, &qos, 0, NULL, true);
	return copy(pool, qos.name);
}

static const char *default_qos(const struct sfit_accounts *accounts, const char *account,
			       const char *partition, struct sfit_pool *pool)
{
	slurmdb_assoc_rec_t wanted = {.uid = ((const struct sfit_facts *)accounts)->uid,
				      .acct = (char *)account,
				      .partition = (char *)partition};
	struct sfit_assoc_locks locks = read_locks;

	assoc_mgr_lock(&locks);
	const char *qos = find_default_qos(&wanted, pool);
	assoc_mgr_unlock(&locks);
	return qos;
}

// Slurm takes the association of the first partition in a list.
static char *association_partition(const struct sfit_request *request, struct sfit_pool *pool)
{
	const char *list = copy(pool, sfit_job_word(&request->job, SFIT_PARTITION));

	return (char *)(list ? sfit_pool_copy(pool, list, strcspn(list, ","))
			     : request->default_partition);
}

static void add_association(struct sfit_facts *facts, struct sfit_request *request)
{
	struct sfit_pool *pool = &facts->pool;
	struct sfit_assoc_locks locks = read_locks;
	slurmdb_assoc_rec_t wanted = {
		.uid = facts->uid,
		.acct = (char *)copy(pool, sfit_job_word(&request->job, SFIT_ACCOUNT)),
		.partition = association_partition(request, pool),
	};

	assoc_mgr_lock(&locks);
	request->default_qos = find_default_qos(&wanted, pool);
	request->default_account = copy(pool, wanted.acct);
	if (!sfit_job_has(&request->job, SFIT_USER))
		sfit_job_set_word(&request->job, SFIT_USER, copy(pool, wanted.user));
	assoc_mgr_unlock(&locks);
}

static const struct sfit_owner *owner_of(struct sfit_facts *facts)
{
	if (!facts->owner)
		facts->owner = sfit_owner_find(facts->uid);
	return facts->owner;
}

void sfit_add_facts(struct sfit_facts *facts, struct sfit_request *request,
		    const struct sfit_policy *policy)
{
	uint64_t wanted = policy->tested_fields &
			  (SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_QOS) | SFIT_BIT(SFIT_USER));

	facts->accounts = (struct sfit_accounts){parent_of, may_charge, default_qos};
	request->accounts = &facts->accounts;
	request->default_partition = default_part_name;
	if (facts->uid == 0)
		sfit_job_set_word(&request->job, SFIT_USER, "root");
	if (sfit_owners_depth() != SFIT_NAMES_FOR_LOG && owner_of(facts))
		sfit_request_set_owner(request, facts->owner);
	// Routes and suggestions skip partitions that are closed to the account or the QOS.
	if (request->cluster && (request->cluster->restricts_accounts || enforces_associations()))
		wanted |= SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_QOS);
	if (wanted & ~request->job.has)
		add_association(facts, request);
}

const char *sfit_owner_name(struct sfit_facts *facts)
{
	return owner_of(facts) ? facts->owner->name : NULL;
}

const char *sfit_charged_account(struct sfit_facts *facts, const struct sfit_request *request,
				 const struct sfit_job *job)
{
	if (sfit_job_has(job, SFIT_ACCOUNT) || request->default_account)
		return sfit_job_has(job, SFIT_ACCOUNT) ? job->value[SFIT_ACCOUNT].word
						       : request->default_account;
	// Slurm fills in the default account even where it finds no association.
	slurmdb_assoc_rec_t wanted = {.uid = facts->uid};
	struct sfit_assoc_locks locks = read_locks;

	assoc_mgr_lock(&locks);
	assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, NULL, true);
	const char *account = copy(&facts->pool, wanted.acct);
	assoc_mgr_unlock(&locks);
	return account;
}

void sfit_facts_free(struct sfit_facts *facts)
{
	free(facts->owner);
	sfit_pool_free(&facts->pool);
}
