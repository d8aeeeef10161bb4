// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/model.h"

#include <stdlib.h>
#include <string.h>

const char *const sfit_setting_names[SFIT_SETTING_KINDS] = {
	[SFIT_MIN] = "min",	    [SFIT_MAX] = "max",	      [SFIT_CLAMP] = "clamp",
	[SFIT_DEFAULT] = "default", [SFIT_SET] = "set",	      [SFIT_MULTIPLE] = "multiple",
	[SFIT_ADD] = "add",	    [SFIT_ALLOW] = "allow",   [SFIT_REQUIRE] = "require",
	[SFIT_FORBID] = "forbid",   [SFIT_FREEZE] = "freeze", [SFIT_ENV] = "env",
	[SFIT_REJECT] = "reject",   [SFIT_WARN] = "warn",     [SFIT_HINT] = "hint",
	[SFIT_SIZING] = "sizing",   [SFIT_RETRY] = "retry",
};

const struct sfit_setting *sfit_section_find(const struct sfit_section *section,
					     enum sfit_setting_kind kind, enum sfit_field field)
{
	for (size_t i = section->setting_count; i--;)
		if (section->settings[i].kind == kind && section->settings[i].field == field)
			return &section->settings[i];
	return NULL;
}

const char *sfit_breach(const struct sfit_setting *value, const struct sfit_setting *limit)
{
	int64_t amount = value->amount;

	if (value->field == SFIT_MEM && !amount)
		amount = SFIT_UNLIMITED;
	if (limit->kind == SFIT_MIN)
		return amount < limit->amount ? "below" : NULL;
	if (limit->kind == SFIT_MULTIPLE)
		return amount % limit->amount ? "at odds with" : NULL;
	return amount > limit->amount ? "above" : NULL;
}

const char *sfit_find_placeholder(const char *text, enum sfit_field *field, const char **rest)
{
	const char *start = strstr(text, "${");
	char name[32] = "";

	if (!start)
		return NULL;
	size_t length = strcspn(start + 2, "}");
	bool is_closed = start[2 + length];

	if (is_closed && length < sizeof(name))
		memcpy(name, start + 2, length);
	*field = sfit_field_find(name);
	*rest = start + 2 + length + is_closed;
	return start;
}

const char *sfit_find_message_placeholder(const char *text, enum sfit_field *field,
					  const char **rest)
{
	for (const char *start; (start = strstr(text, "${")); text = start + 2) {
		for (*field = 0; *field < SFIT_GROUP; ++*field) {
			const struct sfit_field_info *info = &sfit_fields[*field];
			size_t length = strlen(info->name);

			if (info->traits & SFIT_IN_POLICY &&
			    strncmp(start + 2, info->name, length) == 0 &&
			    start[2 + length] == '}') {
				*rest = start + length + 3;
				return start;
			}
		}
	}
	return NULL;
}

// Gathered twice: first to count, while `items` is NULL, then to fill.
struct names {
	const char **items;
	size_t count;
};

struct index {
	struct sfit_policy *policy;
	struct names users, groups;
};

static void note_patterns(struct index *index, enum sfit_field field,
			  const struct sfit_patterns *patterns)
{
	struct names *names = field == SFIT_USER ? &index->users : &index->groups;

	if (field != SFIT_USER && field != SFIT_GROUP)
		return;
	for (size_t i = 0; i < patterns->count; i++, names->count++)
		if (names->items)
			names->items[names->count] = patterns->items[i].text;
}

static void note_condition(struct index *index, const struct sfit_condition *condition)
{
	for (size_t i = 0; i < condition->count; i++) {
		const struct sfit_clause *clause = &condition->clauses[i];

		index->policy->tested_fields |= clause->fields;
		for (size_t k = 0; k < clause->count; k++)
			if (clause->tests[k].kind == SFIT_TEST_WORD)
				note_patterns(index, clause->tests[k].field,
					      &clause->tests[k].patterns);
	}
}

static void note_setting(struct index *index, const struct sfit_setting *setting)
{
	enum sfit_field field;

	index->policy->named_fields |=
		(SFIT_BIT(setting->field) | setting->spellings) & SFIT_ALL_FIELDS;
	if (setting->is_none)
		index->policy->lifted_fields |= SFIT_BIT(setting->field);
	if (setting->kind == SFIT_ALLOW) {
		index->policy->tested_fields |= SFIT_BIT(setting->field);
		note_patterns(index, setting->field, &setting->patterns);
	}
	for (const char *at = setting->text;
	     setting->has_placeholders &&
	     (sfit_is_message(setting) ? sfit_find_message_placeholder
				       : sfit_find_placeholder)(at, &field, &at);)
		index->policy->tested_fields |= SFIT_BIT(field);
}

static void note_sections(struct index *index, const struct sfit_section *sections, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (sections[i].hardware.count)
			index->policy->named_fields |= SFIT_BIT(SFIT_NODES);
		note_condition(index, &sections[i].when);
		note_condition(index, &sections[i].unless);
		for (size_t k = 0; k < sections[i].setting_count; k++)
			note_setting(index, &sections[i].settings[k]);
	}
}

static void note_policy(struct index *index)
{
	struct sfit_policy *policy = index->policy;

	note_condition(index, &policy->exempt);
	note_sections(index, policy->blocks, policy->block_count);
	note_sections(index, policy->rules, policy->rule_count);
	for (size_t i = 0; i < policy->route_count; i++) {
		const struct sfit_route *route = &policy->routes[i];

		policy->picks_all |= route->picks_all;
		note_condition(index, &route->when);
		note_condition(index, &route->unless);
		for (size_t k = 0; k < route->when.count; k++)
			if (route->when.clauses[k].fields & SFIT_BIT(SFIT_PARTITION))
				policy->reroutes = true;
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char **without_repeats(struct names *names)
{
	size_t kept = 0;

	qsort(names->items, names->count, sizeof(*names->items), compare_names);
	for (size_t i = 0; i < names->count; i++)
		if (!kept || strcmp(names->items[kept - 1], names->items[i]) != 0)
			names->items[kept++] = names->items[i];
	names->items[kept] = NULL;
	return names->items;
}

static bool is_listed(const struct sfit_policy *policy, const char *name)
{
	for (size_t i = 0; i < policy->partition_count; i++)
		if (strcmp(policy->partitions[i].name, name) == 0)
			return true;
	return false;
}

static void list_partitions(struct sfit_policy *policy)
{
	size_t most = 0;

	for (size_t i = 0; i < policy->block_count; i++)
		most += policy->blocks[i].partitions.count;
	policy->partitions = sfit_pool_array(&policy->pool, most, sizeof(*policy->partitions));
	for (size_t i = 0; policy->partitions && i < policy->block_count; i++) {
		const struct sfit_section *block = &policy->blocks[i];

		for (size_t k = 0; k < block->partitions.count; k++) {
			const struct sfit_pattern *name = &block->partitions.items[k];

			if (name->kind == SFIT_LITERAL && !is_listed(policy, name->text))
				policy->partitions[policy->partition_count++] =
					(struct sfit_partition){name->text, block};
		}
	}
}

void sfit_policy_index(struct sfit_policy *policy)
{
	struct index counted = {.policy = policy}, index = {.policy = policy};

	for (size_t i = 0; i < policy->block_count; i++)
		policy->blocks[i].index = i;
	for (size_t i = 0; i < policy->rule_count; i++)
		policy->rules[i].index = policy->block_count + i;
	list_partitions(policy);
	note_policy(&counted);
	if (policy->tested_fields & SFIT_BIT(SFIT_ACCOUNT_TREE))
		policy->tested_fields |= SFIT_BIT(SFIT_ACCOUNT);
	policy->named_fields |= policy->tested_fields;
	index.users.items = sfit_pool_array(&policy->pool, counted.users.count + 1, sizeof(char *));
	index.groups.items =
		sfit_pool_array(&policy->pool, counted.groups.count + 1, sizeof(char *));
	if (!index.users.items || !index.groups.items)
		return;
	note_policy(&index);
	policy->users = without_repeats(&index.users);
	policy->groups = without_repeats(&index.groups);
}

uint64_t sfit_policy_tested_fields(const struct sfit_policy *policy)
{
	return policy->tested_fields;
}

bool sfit_policy_can_judge(const struct sfit_policy *policy, uint64_t fields)
{
	// Each of these bears on the others, or on the nodes that the job can get.
	const uint64_t sizes =
		(~SFIT_WORD_FIELDS & ~SFIT_PLAIN_AMOUNTS & SFIT_ALL_FIELDS &
		 ~SFIT_BIT(SFIT_REQUEUE) & ~SFIT_BIT(SFIT_HOLD) & ~SFIT_BIT(SFIT_INTERACTIVE)) |
		SFIT_BIT(SFIT_THREADS_PER_CORE) | SFIT_BIT(SFIT_GRES) | SFIT_BIT(SFIT_GPU_TYPE);
	uint64_t judged = policy->named_fields;

	if (judged & sizes)
		judged |= sizes | SFIT_BIT(SFIT_CONSTRAINT) | SFIT_BIT(SFIT_NODELIST) |
			  SFIT_BIT(SFIT_EXCLUDE) | SFIT_BIT(SFIT_PREFER);
	if (judged & SFIT_HOURS_FIELDS & policy->named_fields)
		judged |= SFIT_BIT(SFIT_TIME);
	// The default QOS follows from the account.
	if (judged & SFIT_BIT(SFIT_QOS))
		judged |= SFIT_BIT(SFIT_ACCOUNT);
	if (sfit_section_count(policy))
		judged |= SFIT_BIT(SFIT_PARTITION) | SFIT_BIT(SFIT_RESERVATION);
	return judged & fields;
}

const char *const *sfit_policy_names(const struct sfit_policy *policy, enum sfit_field field)
{
	return field == SFIT_USER ? policy->users : policy->groups;
}

struct sfit_record_settings sfit_policy_record(const struct sfit_policy *policy)
{
	return policy->record;
}

enum sfit_mode sfit_policy_mode(const struct sfit_policy *policy)
{
	return policy->mode;
}

void sfit_policy_free(struct sfit_policy *policy)
{
	if (!policy)
		return;
	sfit_pool_free(&policy->pool);
	free(policy);
}
