// SPDX-License-Identifier: GPL-2.0-or-later
// The defaults that the plugin gets from slurmctld, as a command can find them.
#include "cli/policy/try.h"

#include "cli/files/saved_cluster.h"
#include "cli/policy/accounts.h"
#include "client/slurm_conf.h"
#include "client/database.h"
#include "client/session.h"

#include <string.h>
#include <strings.h>

struct search {
	struct sfit_pool *pool;
	const char *found;
};

static void search_line(char *line, void *context)
{
	static const char separators[] = " \t=\"";
	struct search *search = context;
	char *rest = NULL;
	const char *key = strtok_r(line, separators, &rest);
	const char *name = strtok_r(NULL, separators, &rest), *before = "";

	if (!name || strcasecmp(key, "PartitionName") != 0)
		return;
	for (const char *word; (word = strtok_r(NULL, separators, &rest)); before = word)
		if (strcasecmp(before, "Default") == 0 && sfit_conf_says_yes(word))
			search->found = sfit_pool_printf(search->pool, "%s", name);
}

const char *sfit_try_default_partition(struct sfit_pool *pool)
{
	struct search search = {.pool = pool};

	if (!sfit_saved_cluster())
		sfit_each_config_line(sfit_find_slurm_conf(), search_line, &search);
	return search.found;
}

// An association for the job's partition comes before one for all partitions.
static int rank(const slurmdb_assoc_rec_t *assoc, const struct sfit_request *request)
{
	const char *account = sfit_job_word(&request->job, SFIT_ACCOUNT);
	const char *partitions = sfit_job_word(&request->job, SFIT_PARTITION);

	if (!partitions)
		partitions = request->default_partition ? request->default_partition : "";
	if (!assoc->acct || (account ? strcasecmp(assoc->acct, account) != 0 : assoc->is_def != 1))
		return 0;
	if (!assoc->partition || !*assoc->partition)
		return 1;

	size_t length = strcspn(partitions, ",");

	return strlen(assoc->partition) == length && !strncmp(assoc->partition, partitions, length)
		       ? 2
		       : 0;
}

// Returns the ID of the default QOS, or 0. slurmdbd has already applied inheritance.
static uint32_t choose_association(SFIT_LIST *assocs, struct sfit_request *request,
				   struct sfit_pool *pool)
{
	SFIT_LIST_ITERATOR *each = NULL;
	const slurmdb_assoc_rec_t *best = NULL;
	int best_rank = 0;

	for (const slurmdb_assoc_rec_t *assoc; (assoc = sfit_list_next(assocs, &each));) {
		if (!assoc->user ||
		    strcasecmp(assoc->user, sfit_job_word(&request->job, SFIT_USER)) != 0)
			continue;
		if (assoc->is_def == 1)
			request->default_account = sfit_pool_printf(pool, "%s", assoc->acct);
		if (rank(assoc, request) > best_rank)
			best_rank = rank(best = assoc, request);
	}
	return best ? sfit_default_qos_id(best) : 0;
}

static void name_qos(SFIT_LIST *known, uint32_t id, struct sfit_request *request,
		     struct sfit_pool *pool)
{
	SFIT_LIST_ITERATOR *each = NULL;

	for (const slurmdb_qos_rec_t *qos; (qos = sfit_list_next(known, &each));)
		if (qos->id == id && qos->name)
			request->default_qos = sfit_pool_printf(pool, "%s", qos->name);
}

static void ask_for_qos(struct sfit_database *database, uint32_t id, struct sfit_request *request,
			struct sfit_pool *pool)
{
	slurmdb_qos_cond_t condition = {.id_list = sfit_list_of(sfit_pool_printf(pool, "%u", id))};
	SFIT_LIST *found = sfit_database_qos(database, &condition);

	name_qos(found, id, request, pool);
	sfit_list_free(found);
	sfit_list_free(condition.id_list);
}

bool sfit_try_find_association(struct sfit_request *request, struct sfit_pool *pool)
{
	const char *user = sfit_job_word(&request->job, SFIT_USER);
	const struct sfit_saved_cluster *saved = sfit_saved_cluster();
	struct sfit_database database;

	request->default_qos = "normal";
	if (user && saved) {
		name_qos(saved->accounts.qos_list,
			 choose_association(saved->accounts.assoc_list, request, pool), request,
			 pool);
		return saved->accounts.assoc_list;
	}
	if (!user || !sfit_client_init(NULL) || !sfit_database_open(&database, NULL))
		return false;

	slurmdb_assoc_cond_t condition = {.user_list = sfit_list_of(user),
					  .cluster_list = sfit_list_of(slurm_conf.cluster_name)};
	SFIT_LIST *assocs = slurmdb_associations_get(database.connection, &condition);
	uint32_t qos = assocs ? choose_association(assocs, request, pool) : 0;
	bool answered = assocs != NULL;

	if (qos)
		ask_for_qos(&database, qos, request, pool);
	sfit_list_free(assocs);
	sfit_list_free(condition.user_list);
	sfit_list_free(condition.cluster_list);
	sfit_database_close(&database);
	return answered;
}
