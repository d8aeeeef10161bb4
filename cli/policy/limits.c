// SPDX-License-Identifier: GPL-2.0-or-later
// sfit limits: shows the policy to users.
#include "cli/policy/limits.h"

#include "cli/commands.h"
#include "cli/files/policy_file.h"
#include "cli/output/memory.h"
#include "cli/policy/accounts.h"
#include "client/describe.h"
#include "common/policy/request/owner.h"

#include <getopt.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

// About a second; see common/policy/job/pattern.h. Each partition is matched against every block.
#define EFFORT_MAX 500000000

static const char usage[] =
	"Usage: sfit limits [OPTION...] [PARTITION...]\n\n"
	"Shows the site's defaults, limits, routes and rules, for the partitions that you can "
	"use.\n\n"
	"  --as USER      show this user's limits, with the rules for their groups\n"
	"  --config FILE  the policy; by default sfit.yaml beside slurm.conf\n"
	"  --offline      do not ask the controller; show every partition\n"
	"  --markdown     print Markdown, for the site's own documentation\n"
	"  --json         print JSON\n";

struct view {
	const char *config;
	bool is_offline, as_markdown, as_json;

	struct sfit_limits limits;
	struct sfit_cluster *cluster;
	struct sfit_owner *owner;
	struct sfit_known_accounts accounts;
	struct sfit_request request; // the owner's job with no options
	bool *depends_on_job;	     // for each rule: whether it matches only some jobs
	int64_t effort;
};

bool sfit_shown_default(const struct sfit_overview *overview, enum sfit_field field,
			struct sfit_setting *shown)
{
	const struct sfit_setting *ceiling = sfit_ceiling(overview->terms, field);
	const struct sfit_setting *given = sfit_setting_of(&overview->terms->defaults, field);

	if (sfit_job_has(&overview->terms->sets.job, field)) {
		*shown = *overview->terms->sets.by[field];
		return true;
	}
	if (field == SFIT_TIME && sfit_find_listed(overview->terms, SFIT_REQUIRE, field))
		return false;
	if (ceiling && (given ? given->amount > ceiling->amount : field == SFIT_TIME))
		given = ceiling;
	if (given) {
		*shown = *given;
		shown->kind = SFIT_DEFAULT;
	}
	return given;
}

static enum sfit_obstacle obstacle_with(struct view *view, const char *partition,
					const char *account, const char *qos_list)
{
	struct sfit_job job = view->request.job;

	sfit_job_set_word(&job, SFIT_ACCOUNT, account);
	sfit_job_set_word(&job, SFIT_QOS, qos_list);
	sfit_job_set_word(&job, SFIT_RESERVATION, "any");
	return sfit_find_obstacle(&view->request, &job, partition, &sfit_lasting);
}

// The mildest obstacle over all of the user's accounts. For root, accounts are not checked.
static enum sfit_obstacle obstacle_in(struct view *view, const char *partition)
{
	SFIT_LIST_ITERATOR *each = NULL;
	struct sfit_text qos = {0};
	const char *account;
	int64_t least = INT64_MAX;

	if (!view->cluster)
		return SFIT_NO_OBSTACLE;
	while (strcmp(view->owner->name, "root") != 0 &&
	       (account = sfit_next_own_account(&view->accounts, &each, &qos))) {
		least = sfit_smaller(least, obstacle_with(view, partition, account, qos.data));
		sfit_text_free(&qos);
	}
	if (least == INT64_MAX)
		least = obstacle_with(view, partition, NULL, NULL);
	// A file given with --config may name partitions that do not exist yet.
	return least == SFIT_PARTITION_UNKNOWN && view->config ? SFIT_NO_OBSTACLE : least;
}

static bool is_usable(struct view *view, const char *partition)
{
	enum sfit_obstacle obstacle = obstacle_in(view, partition);

	return obstacle < SFIT_FIRST_FIRM_OBSTACLE && obstacle != SFIT_PARTITION_UNKNOWN;
}

static bool is_visible(struct view *view, const char *partition)
{
	const struct sfit_live_partition *live = sfit_cluster_partition(view->cluster, partition);

	return !(live && live->is_hidden) && is_usable(view, partition);
}

// With --as, a rule that matches all of the user's jobs is shown as the partition's own limits.
static void add_rules(struct view *view, struct sfit_overview *overview)
{
	const struct sfit_policy *policy = view->limits.policy;

	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct sfit_section *rule = &policy->rules[i];
		unsigned truth = sfit_overview_test(overview, &rule->when, &rule->unless);

		if (truth == SFIT_TRUE && rule->mode == SFIT_ENFORCE)
			sfit_overview_apply(overview, rule, truth);
		else if (truth)
			view->depends_on_job[i] = true;
	}
}

static bool shows_policy(const struct view *view)
{
	return !view->limits.is_exempt && view->limits.policy->mode != SFIT_LOG_ONLY;
}

static void add_partition(struct view *view, const char *name, enum sfit_obstacle obstacle)
{
	struct sfit_limits *limits = &view->limits;

	if (view->effort <= 0)
		return;
	struct sfit_overview *overview =
		sfit_overview_new(limits->policy, &view->request, name,
				  shows_policy(view) ? limits->policy->block_count : 0);

	sfit_check_memory(overview);
	SFIT_PUSH(limits->partitions, limits->partition_count,
		  (struct sfit_shown_partition){overview, obstacle});
	if (limits->user && shows_policy(view))
		add_rules(view, overview);
	view->effort -=
		sfit_overview_effort(overview) + 1000 * (int64_t)overview->terms->listed_count;
}

// Lists the partitions that the policy names, then the cluster's others. Without a cluster, lists
// the policy's globs in place of the others.
static void add_all_partitions(struct view *view)
{
	const struct sfit_policy *policy = view->limits.policy;
	const struct sfit_cluster *cluster =
		view->config || view->as_markdown ? NULL : view->cluster;

	for (size_t i = 0; i < policy->partition_count; i++)
		if (is_visible(view, policy->partitions[i].name))
			add_partition(view, policy->partitions[i].name, SFIT_NO_OBSTACLE);
	for (size_t i = 0; cluster && i < cluster->partition_count; i++)
		if (!sfit_policy_names_partition(policy, cluster->partitions[i].name) &&
		    is_visible(view, cluster->partitions[i].name))
			add_partition(view, cluster->partitions[i].name, SFIT_NO_OBSTACLE);
	for (size_t i = policy->block_count; !cluster && i--;)
		for (size_t k = 0; k < policy->blocks[i].partitions.count; k++)
			if (policy->blocks[i].partitions.items[k].kind != SFIT_LITERAL)
				add_partition(view, policy->blocks[i].partitions.items[k].text,
					      SFIT_NO_OBSTACLE);
	if (view->limits.user && !view->limits.partitions && !cluster)
		add_partition(view, "*", SFIT_NO_OBSTACLE);
}

static void add_routes(struct view *view, struct sfit_overview *anywhere)
{
	const struct sfit_policy *policy = view->limits.policy;
	struct sfit_limits *limits = &view->limits;

	for (size_t i = 0; i < policy->route_count; i++) {
		const struct sfit_route *route = &policy->routes[i];
		struct sfit_route usable = *route;

		if (limits->user && !sfit_overview_test(anywhere, &route->when, &route->unless))
			continue;
		usable.to = (struct sfit_patterns){0};
		// Without a cluster, a glob is shown as it is.
		struct sfit_patterns targets =
			view->cluster ? sfit_route_targets(policy, route, view->cluster,
							   &sfit_lasting, &(int64_t){INT64_MAX})
				      : route->to;

		for (size_t k = 0; k < targets.count; k++)
			if (is_usable(view, targets.items[k].text))
				SFIT_PUSH(usable.to.items, usable.to.count, targets.items[k]);
		SFIT_PUSH(limits->routes, limits->route_count, usable);
	}
}

static void list_rules(struct view *view)
{
	const struct sfit_policy *policy = view->limits.policy;
	struct sfit_limits *limits = &view->limits;

	for (size_t i = 0; i < sfit_section_count(policy); i++) {
		const struct sfit_section *section = sfit_policy_section(policy, i);
		bool is_listed =
			sfit_is_rule(section)
				? !limits->user || view->depends_on_job[i - policy->block_count]
				: section->mode == SFIT_WARN_ONLY;

		if (is_listed && section->mode != SFIT_LOG_ONLY)
			SFIT_PUSH(limits->rules, limits->rule_count, section);
	}
}

// Returns the user's only account, or "" if there are several: tests of it are then undecided.
static const char *only_account(struct sfit_known_accounts *accounts)
{
	SFIT_LIST_ITERATOR *each = NULL;
	const char *only = NULL;

	for (const char *account; (account = sfit_next_own_account(accounts, &each, NULL));)
		only = !only || strcasecmp(only, account) == 0 ? account : "";
	return only;
}

static bool find_owner(struct view *view)
{
	const char *name = view->limits.user;
	const struct passwd *user = name ? getpwnam(name) : getpwuid(getuid());
	char *names = user ? sfit_names_of(user->pw_uid, true) : NULL;

	if (!names && name) {
		fprintf(stderr, "sfit limits: this host knows no user %s\n", name);
		return false;
	}
	view->owner = sfit_owner_parse(names ? names : "");
	free(names);
	if (!view->owner)
		return false;
	sfit_known_accounts_start(&view->accounts, view->owner->name);
	sfit_request_set_owner(&view->request, view->owner);
	if (view->cluster) {
		view->request.cluster = view->cluster;
		view->request.accounts = &view->accounts.for_engine;
	}
	if (view->cluster && name)
		sfit_job_set_word(&view->request.job, SFIT_ACCOUNT, only_account(&view->accounts));
	return true;
}

static void gather(struct view *view, char **partitions)
{
	const struct sfit_policy *policy = view->limits.policy;
	struct sfit_overview *anywhere = sfit_overview_new(policy, &view->request, "", 0);

	view->depends_on_job = sfit_alloc(policy->rule_count, sizeof(bool));
	sfit_check_memory(anywhere);
	view->limits.is_exempt = view->limits.user && policy->exempt.count &&
				 sfit_overview_test(anywhere, &policy->exempt, NULL) == SFIT_TRUE;
	if (!*partitions)
		add_all_partitions(view);
	for (; *partitions; partitions++)
		add_partition(view, *partitions, obstacle_in(view, *partitions));
	if (shows_policy(view)) {
		add_routes(view, anywhere);
		list_rules(view);
	}
	sfit_overview_free(anywhere);
}

static int show(struct view *view, char **partitions)
{
	if (!view->is_offline)
		view->cluster = sfit_ask_cluster(NULL);
	if (!find_owner(view))
		return SFIT_EXIT_TROUBLE;
	gather(view, partitions);
	if (view->effort <= 0) {
		fputs("sfit limits: the policy has too many globs to show at once; name the "
		      "partitions\n",
		      stderr);
		return SFIT_EXIT_TROUBLE;
	}
	sfit_check_memory(!sfit_lasting.failed);
	sfit_check_memory(view->as_json ? sfit_limits_print_json(&view->limits)
					: sfit_limits_print_text(&view->limits, view->as_markdown));
	return SFIT_EXIT_OK;
}

static int load_and_show(struct view *view, char **partitions)
{
	static const char no_limits[] = "version: 1";
	static struct sfit_loaded_policy loaded;
	enum sfit_load_status loading =
		(view->is_offline ? sfit_load_policy : sfit_load_site_policy)(view->config,
									      &loaded);
	bool has_none = loading == SFIT_LOAD_MISSING && !view->config;

	if (has_none && view->as_json)
		loaded.policy = sfit_config_read(no_limits, strlen(no_limits), &loaded.findings);
	view->limits.policy = loaded.policy;
	if (loaded.policy)
		return show(view, partitions);
	if (has_none) {
		printf("There is no %s, so sfit sets no limits that this machine knows of.\n",
		       sfit_text_str(&loaded.path));
		return SFIT_EXIT_OK;
	}
	fputs(sfit_text_str(&loaded.why), stderr);
	return loading == SFIT_LOAD_MISTAKES ? SFIT_EXIT_NO : SFIT_EXIT_TROUBLE;
}

int sfit_limits_main(int argc, char **argv)
{
	static const struct option options[] = {{"as", required_argument, NULL, 'u'},
						{"config", required_argument, NULL, 'c'},
						{"offline", no_argument, NULL, 'o'},
						{"markdown", no_argument, NULL, 'm'},
						{"json", no_argument, NULL, 'j'},
						{"help", no_argument, NULL, 'h'},
						{0}};
	static struct view view = {.effort = EFFORT_MAX};

	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (option == 'h' || option == '?') {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
		}
		view.limits.user = option == 'u' ? optarg : view.limits.user;
		view.config = option == 'c' ? optarg : view.config;
		view.is_offline |= option == 'o';
		view.as_markdown |= option == 'm';
		view.as_json |= option == 'j';
	}
	return load_and_show(&view, argv + optind);
}
