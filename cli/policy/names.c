// SPDX-License-Identifier: GPL-2.0-or-later
// Finds names in the policy that do not exist. A misspelled name silently switches a limit off.
#include "cli/files/saved_cluster.h"
#include "cli/output/memory.h"
#include "cli/policy/accounts.h"
#include "cli/policy/compare.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

struct check {
	const struct sfit_cluster *cluster;
	struct sfit_findings *findings;
	struct sfit_known_accounts accounts;
	uint64_t listed, unknowable;
	struct sfit_patterns names[SFIT_FIELD_COUNT]; // the names that exist
};

static const char *const nouns[SFIT_FIELD_COUNT] = {
	[SFIT_PARTITION] = "partition", [SFIT_QOS] = "QOS",
	[SFIT_ACCOUNT] = "account",	[SFIT_ACCOUNT_TREE] = "account",
	[SFIT_CONSTRAINT] = "feature",	[SFIT_PREFER] = "feature",
	[SFIT_LICENSES] = "license",	[SFIT_GPU_TYPE] = "GPU type",
	[SFIT_USER] = "user",		[SFIT_GROUP] = "group",
};

static bool list_of_nodes(const struct sfit_cluster *cluster, enum sfit_field field,
			  struct sfit_text *list)
{
	const struct sfit_shape *last = NULL;

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].has_unknown_nodes)
			return false;
	for (size_t i = 0; i < cluster->node_count; last = cluster->nodes[i++].shape) {
		const struct sfit_shape *shape = cluster->nodes[i].shape;

		if (shape == last)
			continue;
		if (field != SFIT_GPU_TYPE && !shape->features)
			return false;
		if (field != SFIT_GPU_TYPE)
			sfit_text_printf(list, "%s,", shape->features);
		for (size_t k = 0; field == SFIT_GPU_TYPE && k < shape->gpu_type_count; k++)
			if (shape->gpu_types[k].type)
				sfit_text_printf(list, "%s,", shape->gpu_types[k].type);
	}
	return true;
}

static bool list_names(struct check *check, enum sfit_field field, struct sfit_text *list)
{
	switch (field) {
	case SFIT_PARTITION:
		for (size_t i = 0; i < check->cluster->partition_count; i++)
			sfit_text_printf(list, "%s,", check->cluster->partitions[i].name);
		return true;
	case SFIT_QOS:
		return sfit_list_qos(&check->accounts, NULL, list);
	case SFIT_ACCOUNT:
	case SFIT_ACCOUNT_TREE:
		return sfit_list_accounts(&check->accounts, list);
	case SFIT_LICENSES:
		return sfit_list_licenses(list);
	default:
		return list_of_nodes(check->cluster, field, list);
	}
}

// The names that exist for a field. NULL if the list could not be fetched in full.
static const struct sfit_patterns *existing(struct check *check, enum sfit_field field)
{
	struct sfit_patterns *names = &check->names[field];
	sfit_auto_text list = {0};

	if (!(check->listed & SFIT_BIT(field)) && !list_names(check, field, &list))
		check->unknowable |= SFIT_BIT(field);
	check->listed |= SFIT_BIT(field);
	for (const char *at = sfit_text_str(&list), *name;
	     (name = sfit_next_name(&sfit_lasting, &at));)
		SFIT_PUSH(names->items, names->count,
			  sfit_pattern_of(name, sfit_fields[field].traits & SFIT_IGNORES_CASE));
	return check->unknowable & SFIT_BIT(field) ? NULL : names;
}

static bool is_known(enum sfit_field field, const char *name)
{
	if (field == SFIT_USER)
		return sfit_saved_cluster() ? !!sfit_saved_user(name) : !!getpwnam(name);
	return sfit_saved_cluster() ? sfit_is_saved_group(name) : !!getgrnam(name);
}

// `value` may have several items, and counts, as a request may.
static void check_value(struct check *check, enum sfit_field field, const char *value, int line)
{
	int64_t effort = INT32_MAX;

	if (field == SFIT_USER || field == SFIT_GROUP) {
		if (!is_known(field, value))
			sfit_warn(check->findings, line, "%s knows no %s %s",
				  sfit_saved_cluster() ? "the cluster's description" : "this host",
				  nouns[field], value);
		return;
	}
	const struct sfit_patterns *names = existing(check, field);

	if (names && !sfit_match_items(names, field, value, &effort).all)
		sfit_warn(check->findings, line, "the cluster has no %s %s", nouns[field], value);
}

static void check_glob(struct check *check, enum sfit_field field, struct sfit_pattern *glob,
		       int line)
{
	// Users and groups cannot be listed, and a glob with a count matches no bare name.
	if (field == SFIT_USER || field == SFIT_GROUP || strpbrk(glob->text, ":=&|,"))
		return;
	const struct sfit_patterns *names = existing(check, field);

	for (size_t i = 0; names && i < names->count; i++)
		if (sfit_patterns_match(&(struct sfit_patterns){glob, 1}, names->items[i].text,
					&(int64_t){INT64_MAX}))
			return;
	if (names)
		sfit_warn(check->findings, line, "the cluster has no %s that matches %s",
			  nouns[field], glob->text);
}

static void check_patterns(struct check *check, enum sfit_field field,
			   const struct sfit_patterns *patterns, int line)
{
	for (size_t i = 0; nouns[field] && i < patterns->count; i++) {
		const struct sfit_name_list *list = patterns->items[i].list;

		if (list)
			for (size_t k = 0; list->count <= SFIT_SHORT_LIST_MAX && k < list->count;
			     k++)
				check_value(check, field, list->names[k], line);
		else if (patterns->items[i].kind == SFIT_LITERAL)
			check_value(check, field, patterns->items[i].text, line);
		else
			check_glob(check, field, &patterns->items[i], line);
	}
}

static void check_condition(struct check *check, const struct sfit_condition *condition, int line)
{
	for (size_t i = 0; i < condition->count; i++)
		check_patterns(check, condition->tests[i].field, &condition->tests[i].patterns,
			       line);
}

static void check_section(struct check *check, const struct sfit_section *section)
{
	check_patterns(check, SFIT_PARTITION, &section->partitions, section->line);
	check_condition(check, &section->when, section->line);
	check_condition(check, &section->unless, section->line);
	for (size_t i = 0; i < section->setting_count; i++) {
		const struct sfit_setting *setting = &section->settings[i];

		if (setting->field == SFIT_NO_FIELD || !nouns[setting->field] || setting->is_none)
			continue;
		check_patterns(check, setting->field, &setting->patterns, setting->line);
		if (setting->text && !setting->has_placeholders)
			check_value(check, setting->field, setting->text, setting->line);
	}
}

void sfit_check_names(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
		      struct sfit_findings *findings)
{
	struct check check = {.cluster = cluster, .findings = findings};

	sfit_known_accounts_start(&check.accounts, NULL);
	check_condition(&check, &policy->exempt, policy->exempt_line);
	for (size_t i = 0; i < sfit_section_count(policy); i++)
		check_section(&check, sfit_policy_section(policy, i));
	for (size_t i = 0; i < policy->route_count; i++) {
		const struct sfit_route *route = &policy->routes[i];

		check_patterns(&check, SFIT_PARTITION, &route->to, route->line);
		check_condition(&check, &route->unless, route->line);
		// A route may redirect jobs from a partition that no longer exists.
		check.unknowable |= SFIT_BIT(SFIT_PARTITION);
		check_condition(&check, &route->when, route->line);
		check.unknowable &= ~SFIT_BIT(SFIT_PARTITION);
	}
	sfit_known_accounts_free(&check.accounts);
}
