// SPDX-License-Identifier: GPL-2.0-or-later
// The defaults that the plugin gets from slurmctld, found from outside it.
#include "cli/policy/try.h"

#include "cli/policy/load.h"
#include "client/database.h"
#include "client/session.h"
#include "common/base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r"

struct search {
	struct sfit_pool *pool;
	const char *found;
	int files_left; // a file may include itself
};

static void search_file(struct search *search, const char *path);

static void search_line(struct search *search, char *line, const char *path)
{
	static const char key[] = "PartitionName=";
	char *rest, *first = strtok_r(strsep(&line, "#"), BLANKS, &rest);
	const char *slash = strrchr(path, '/');

	for (char *word; first && (word = strtok_r(NULL, BLANKS, &rest));) {
		int directory = slash && *word != '/' ? (int)(slash + 1 - path) : 0;

		if (!strcasecmp(first, "Include"))
			search_file(search, sfit_pool_printf(search->pool, "%.*s%s", directory,
							     path, word));
		else if (!strncasecmp(first, key, strlen(key)) &&
			 (!strcasecmp(word, "Default=YES") || !strcasecmp(word, "Default=TRUE")))
			search->found = sfit_pool_printf(search->pool, "%s", first + strlen(key));
	}
}

static void search_file(struct search *search, const char *path)
{
	struct sfit_text text = {0};

	if (search->files_left-- > 0 && sfit_file_read(AT_FDCWD, path, 64 << 20, &text)) {
		for (char *at = text.data; at && (at = strstr(at, "\\\n"));)
			at[0] = at[1] = ' ';
		for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
			search_line(search, line, path);
	}
	sfit_text_free(&text);
}

const char *sfit_try_default_partition(struct sfit_pool *pool)
{
	struct search search = {.pool = pool, .files_left = 1000};
	struct sfit_text path = {0};

	sfit_find_slurm_conf(&path);
	search_file(&search, sfit_text_str(&path));
	sfit_text_free(&path);
	return search.found;
}

static SFIT_LIST *list_of(const char *item)
{
	SFIT_LIST *list = slurm_list_create(NULL);

	slurm_list_append(list, (char *)item);
	return list;
}

static void *first_of(SFIT_LIST *list)
{
	SFIT_LIST_ITERATOR *iterator = slurm_list_iterator_create(list);
	void *first = slurm_list_next(iterator);

	slurm_list_iterator_destroy(iterator);
	return first;
}

static void destroy(SFIT_LIST *list)
{
	if (list)
		slurm_list_destroy(list);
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
	SFIT_LIST_ITERATOR *iterator = slurm_list_iterator_create(assocs);
	const slurmdb_assoc_rec_t *best = NULL;
	int best_rank = 0;

	for (const slurmdb_assoc_rec_t *assoc; (assoc = slurm_list_next(iterator));) {
		if (assoc->is_def == 1)
			request->default_account = sfit_pool_printf(pool, "%s", assoc->acct);
		if (rank(assoc, request) > best_rank)
			best_rank = rank(best = assoc, request);
	}
	slurm_list_iterator_destroy(iterator);
	if (!best)
		return 0;
	if (best->def_qos_id && best->def_qos_id != NO_VAL)
		return best->def_qos_id;
	if (best->qos_list && slurm_list_count(best->qos_list) == 1)
		return (uint32_t)strtoul(first_of(best->qos_list), NULL, 10);
	return 0;
}

static void name_qos(struct sfit_database *database, uint32_t id, struct sfit_request *request,
		     struct sfit_pool *pool)
{
	slurmdb_qos_cond_t condition = {.id_list = list_of(sfit_pool_printf(pool, "%u", id))};
	SFIT_LIST *found = sfit_database_qos(database, &condition);
	const slurmdb_qos_rec_t *qos = found ? first_of(found) : NULL;

	if (qos)
		request->default_qos = sfit_pool_printf(pool, "%s", qos->name);
	destroy(found);
	destroy(condition.id_list);
}

bool sfit_try_find_association(struct sfit_request *request, struct sfit_pool *pool)
{
	const char *user = sfit_job_word(&request->job, SFIT_USER);
	struct sfit_database database;

	request->default_qos = "normal";
	if (!user || !sfit_client_init(NULL) || !sfit_database_open(&database, NULL))
		return false;

	slurmdb_assoc_cond_t condition = {.user_list = list_of(user),
					  .cluster_list = list_of(slurm_conf.cluster_name)};
	SFIT_LIST *assocs = slurmdb_associations_get(database.connection, &condition);
	uint32_t qos = assocs ? choose_association(assocs, request, pool) : 0;
	bool answered = assocs != NULL;

	if (qos)
		name_qos(&database, qos, request, pool);
	destroy(assocs);
	destroy(condition.user_list);
	destroy(condition.cluster_list);
	sfit_database_close(&database);
	return answered;
}
