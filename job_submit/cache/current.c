// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/cache/current.h"

#include "common/policy/model.h"
#include "job_submit/cache/nodes.h"
#include "job_submit/cache/owners.h"

#include <stdlib.h>

// A flood of submissions must not keep a new policy out, so writers go first. A writer only waits
// for the callbacks that are running, and does nothing slow under the lock.
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static struct sfit_current current;

struct sfit_live_table sfit_live_table = {.lock = PTHREAD_MUTEX_INITIALIZER};

const struct sfit_current *sfit_current_hold(void)
{
	pthread_rwlock_rdlock(&lock);
	return &current;
}

void sfit_current_release(void)
{
	pthread_rwlock_unlock(&lock);
}

static void list_names(const struct sfit_policy *policy, enum sfit_field field,
		       struct sfit_text *lines)
{
	for (const char *const *name = sfit_policy_names(policy, field); name && *name; name++)
		sfit_text_printf(lines, "%s\n", *name);
}

// The AllowGroups of each partition that a route may choose.
static void list_allowed_groups(const struct sfit_policy *policy,
				const struct sfit_cluster *cluster, struct sfit_text *lines)
{
	struct sfit_pool pool = {0};

	for (size_t i = 0; cluster && i < policy->route_count; i++) {
		struct sfit_patterns targets = sfit_route_targets(
			policy, &policy->routes[i], cluster, &pool, &(int64_t){INT64_MAX});

		for (size_t k = 0; k < targets.count; k++) {
			const struct sfit_live_partition *live =
				sfit_cluster_partition(cluster, targets.items[k].text);
			const char *list = live ? live->allow_groups : NULL, *group;
			size_t length;

			while (list && (group = sfit_next_item(&list, &length)))
				sfit_text_printf(lines, "%.*s\n", (int)length, group);
		}
	}
	sfit_pool_free(&pool);
}

// Has the users and groups that the policy tests looked up before their first job.
static void expect_owners(void)
{
	sfit_auto_text users = {0}, groups = {0};
	const struct sfit_policy *policy =
		sfit_current_hold()->loaded ? current.loaded->policy : NULL;

	if (policy) {
		enum sfit_owner_depth depth = SFIT_NAMES_FOR_LOG;

		list_names(policy, SFIT_USER, &users);
		list_names(policy, SFIT_GROUP, &groups);
		list_allowed_groups(policy, current.cluster, &groups);
		if (groups.length || policy->tested_fields & SFIT_BIT(SFIT_GROUP))
			depth = SFIT_NAMES_AND_GROUPS;
		else if (policy->tested_fields & SFIT_BIT(SFIT_USER))
			depth = SFIT_NAMES;
		sfit_owners_expect(depth, sfit_text_str(&users), sfit_text_str(&groups));
	}
	sfit_current_release();
}

void sfit_current_set_policy(struct sfit_loaded *loaded, enum sfit_file_state state)
{
	pthread_rwlock_wrlock(&lock);
	struct sfit_loaded *old = current.loaded;
	current.loaded = loaded;
	current.file_state = state;
	pthread_rwlock_unlock(&lock);

	if (old == loaded)
		return;
	expect_owners();
	if (old) {
		sfit_policy_free(old->policy);
		sfit_text_free(&old->content);
		free(old);
	}
}

void sfit_current_set_cluster(struct sfit_cluster *cluster, enum sfit_cluster_state state)
{
	pthread_rwlock_wrlock(&lock);
	struct sfit_cluster *old = current.cluster;
	current.cluster = cluster;
	current.cluster_state = state;
	pthread_rwlock_unlock(&lock);

	if (old == cluster)
		return;
	expect_owners();
	sfit_cluster_free(old);
}
