// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/access.h"

#include "common/policy/job/pattern.h"

#include <string.h>
#include <strings.h>

#define ACCOUNT_DEPTH_MAX 32
#define NAME_BYTES_MAX 1024 // Slurm refuses a longer account or QOS

const char *sfit_next_account(const struct sfit_request *request, const char *account, int *depth,
			      struct sfit_pool *pool)
{
	if (!request->accounts || ++*depth > ACCOUNT_DEPTH_MAX ||
	    strnlen(account, NAME_BYTES_MAX) == NAME_BYTES_MAX)
		return NULL;
	return request->accounts->parent_of(request->accounts, account, pool);
}

const char *sfit_default_qos(const struct sfit_request *request, const struct sfit_job *job,
			     const char *partition, struct sfit_pool *pool)
{
	const char *account = sfit_job_word(job, SFIT_ACCOUNT), *qos = NULL;

	if (request->accounts && account && account != sfit_job_word(&request->job, SFIT_ACCOUNT) &&
	    strnlen(account, NAME_BYTES_MAX) < NAME_BYTES_MAX)
		qos = request->accounts->default_qos(request->accounts, account, partition, pool);
	return qos ? qos : request->default_qos;
}

static bool lists(const char *list, const char *name, size_t length)
{
	const char *item;
	size_t item_length;

	while ((item = sfit_next_item(&list, &item_length)))
		if (item_length == length && strncasecmp(item, name, length) == 0)
			return true;
	return false;
}

static bool admits_account(const struct sfit_request *request,
			   const struct sfit_live_partition *live, const char *account,
			   struct sfit_pool *pool)
{
	const char *list = live->allow_accounts ? live->allow_accounts : live->deny_accounts;

	if (request->accounts &&
	    !request->accounts->may_charge(request->accounts, account, live->name))
		return false;
	if (!list)
		return true;
	for (int depth = 0; account && !lists(list, account, strlen(account));)
		account = live->includes_subaccounts
				  ? sfit_next_account(request, account, &depth, pool)
				  : NULL;
	return live->allow_accounts ? account != NULL : account == NULL;
}

// True if the partition allows any QOS in the list.
static bool admits_qos(const struct sfit_live_partition *live, const char *list)
{
	enum { TRIED_MAX = 32 };
	const char *qos;
	size_t length;

	for (int tried = 0; (qos = sfit_next_item(&list, &length)); tried++)
		if (tried == TRIED_MAX ||
		    (live->allow_qos ? lists(live->allow_qos, qos, length)
				     : !live->deny_qos || !lists(live->deny_qos, qos, length)))
			return true;
	return false;
}

static bool is_in_group(const struct sfit_request *request, const char *groups)
{
	for (size_t i = 0; i < request->group_count; i++)
		if (sfit_list_has(groups, request->groups[i], strlen(request->groups[i])))
			return true;
	return false;
}

// If AllocNodes is too long to check, every host counts as allowed.
static bool admits_host(const char *hosts, const char *host)
{
	struct sfit_pattern name = sfit_pattern_of(host, true);
	int64_t effort = 20000;

	return sfit_match_items(&(struct sfit_patterns){&name, 1}, SFIT_NODELIST, hosts, &effort)
		       .any ||
	       effort < 0;
}

static bool is_over_limit(const struct sfit_live_partition *live, const struct sfit_job *job)
{
	int64_t time = sfit_job_amount(job, SFIT_TIME_MIN, sfit_job_amount(job, SFIT_TIME, 0));

	return (live->max_time && time > live->max_time) ||
	       (live->max_nodes && sfit_node_counts(job).low > live->max_nodes) ||
	       sfit_job_amount(job, SFIT_MAX_NODES, SFIT_UNLIMITED) < live->min_nodes;
}

// NULL also for a name that Slurm will refuse anyway.
static const char *name_or(const struct sfit_job *job, enum sfit_field field, const char *otherwise)
{
	const char *name = sfit_job_has(job, field) ? job->value[field].word : otherwise;

	return name && strnlen(name, NAME_BYTES_MAX) < NAME_BYTES_MAX ? name : NULL;
}

enum sfit_obstacle sfit_find_obstacle(const struct sfit_request *request,
				      const struct sfit_job *job, const char *partition,
				      struct sfit_pool *pool)
{
	if (!request->cluster || request->cluster_is_stale)
		return SFIT_NO_OBSTACLE;
	const struct sfit_live_partition *live =
		sfit_cluster_partition(request->cluster, partition);
	const char *account = name_or(job, SFIT_ACCOUNT, request->default_account);
	const char *qos = name_or(job, SFIT_QOS, sfit_default_qos(request, job, partition, pool));
	const char *host = name_or(job, SFIT_SUBMIT_HOST, NULL);
	const char *user = sfit_job_word(job, SFIT_USER);
	bool is_root = user && strcmp(user, "root") == 0;

	if (!live)
		return SFIT_PARTITION_UNKNOWN;
	bool lacks_group =
		live->allow_groups && !is_root && !is_in_group(request, live->allow_groups);

	if (live->state != SFIT_UP && live->state != SFIT_DOWN)
		return SFIT_PARTITION_CLOSED;
	if (live->is_for_root && !is_root)
		return SFIT_ROOT_ONLY;
	if (live->needs_reservation && !sfit_job_has(job, SFIT_RESERVATION))
		return SFIT_RESERVATION_NEEDED;
	if (lacks_group && request->groups_known)
		return SFIT_OTHER_GROUP;
	if (account && !admits_account(request, live, account, pool))
		return SFIT_OTHER_ACCOUNT;
	if (qos && !admits_qos(live, qos))
		return SFIT_OTHER_QOS;
	if (lacks_group)
		return SFIT_GROUPS_UNKNOWN;
	if (host && live->allow_hosts && !admits_host(live->allow_hosts, host))
		return SFIT_OTHER_HOST;
	if (live->state == SFIT_DOWN)
		return SFIT_PARTITION_DOWN;
	return is_over_limit(live, job) ? SFIT_OVER_PARTITION_LIMIT : SFIT_NO_OBSTACLE;
}

const char *sfit_obstacle_text(enum sfit_obstacle obstacle)
{
	static const char *const texts[] = {
		[SFIT_NO_OBSTACLE] = "is open",
		[SFIT_PARTITION_UNKNOWN] = "does not exist",
		[SFIT_PARTITION_DOWN] = "is down",
		[SFIT_GROUPS_UNKNOWN] = "is for some groups, and yours are not known yet",
		[SFIT_OTHER_HOST] = "takes no jobs from this host",
		[SFIT_OVER_PARTITION_LIMIT] =
			"has a MaxTime, MaxNodes or MinNodes that rules the job out",
		[SFIT_PARTITION_CLOSED] = "takes no jobs at present",
		[SFIT_ROOT_ONLY] = "is only for root",
		[SFIT_RESERVATION_NEEDED] = "is only for jobs with a reservation",
		[SFIT_OTHER_GROUP] = "is closed to your groups",
		[SFIT_OTHER_ACCOUNT] = "is closed to the job's account",
		[SFIT_OTHER_QOS] = "is closed to the job's QOS",
	};

	return texts[obstacle];
}
