// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/policy/facts.h"

#include "job_submit/slurmctld.h"

#include <string.h>

static const char *copy(struct sfit_pool *pool, const char *text)
{
	return text ? sfit_pool_copy(pool, text, strlen(text)) : NULL;
}

// Slurm takes the association of the first partition in a list.
static char *association_partition(const struct sfit_request *request, struct sfit_pool *pool)
{
	const char *list = sfit_job_word(&request->job, SFIT_PARTITION);

	return (char *)(list ? sfit_pool_copy(pool, list, strcspn(list, ","))
			     : request->default_partition);
}

static void add_association(struct sfit_request *request, uid_t uid, struct sfit_pool *pool)
{
	struct sfit_assoc_locks locks = {
		.assoc = SFIT_READ_LOCK,
		.qos = SFIT_READ_LOCK,
		.user = SFIT_READ_LOCK,
	};
	slurmdb_assoc_rec_t *found = NULL,
			    wanted = {
				    .uid = uid,
				    .acct = (char *)sfit_job_word(&request->job, SFIT_ACCOUNT),
				    .partition = association_partition(request, pool),
			    };
	slurmdb_qos_rec_t qos = {0};

	assoc_mgr_lock(&locks);
	assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
	assoc_mgr_get_default_qos_info(found, &qos);
	if (qos.id)
		assoc_mgr_fill_in_qos(acct_db_conn, &qos, 0, NULL, true);
	request->default_account = copy(pool, wanted.acct);
	request->default_qos = copy(pool, qos.name);
	if (!sfit_job_has(&request->job, SFIT_USER))
		sfit_job_set_word(&request->job, SFIT_USER, copy(pool, wanted.user));
	assoc_mgr_unlock(&locks);
}

void sfit_add_facts(struct sfit_request *request, const struct sfit_policy *policy, uid_t uid,
		    const struct sfit_owner *owner, struct sfit_pool *pool)
{
	uint64_t wanted = SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_QOS) | SFIT_BIT(SFIT_USER);

	request->default_partition = default_part_name;
	if (owner)
		sfit_request_set_owner(request, owner);
	if (wanted & sfit_policy_tested_fields(policy) & ~request->job.has)
		add_association(request, uid, pool);
}
