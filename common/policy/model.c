// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/model.h"

#include "common/policy/job/part.h"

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
	size_t length = strcspn(start + 2, ":}");
	const char *end = strchrnul(start, '}');

	if (*end && length < sizeof(name))
		memcpy(name, start + 2, length);
	*field = sfit_field_find(name);
	*rest = *end ? end + 1 : end;
	return start;
}

struct sfit_span sfit_placeholder_glob(const char *start, const char *rest)
{
	const char *colon = memchr(start, ':', (size_t)(rest - start));

	return colon ? (struct sfit_span){colon + 1, (size_t)(rest - colon - 2)}
		     : (struct sfit_span){0};
}

const char *sfit_find_message_placeholder(const char *text, enum sfit_field *field,
					  const char **rest)
{
	for (const char *start; (start = sfit_find_placeholder(text, field, rest));
	     text = start + 2) {
		if (*field >= SFIT_GROUP)
			continue;
		const char *name = sfit_field_names[*field];
		struct sfit_span glob = sfit_placeholder_glob(start, *rest);

		if (strncmp(start + 2, name, strlen(name)) == 0 &&
		    (!glob.start || sfit_marks_part(glob)))
			return start;
	}
	return NULL;
}

static void note_patterns(struct sfit_policy *policy, enum sfit_field field,
			  const struct sfit_patterns *patterns)
{
	struct sfit_names *names = field == SFIT_USER ? &policy->users : &policy->groups;

	if (field != SFIT_USER && field != SFIT_GROUP)
		return;
	for (size_t i = 0; i < patterns->count; i++)
		if (!patterns->items[i].list)
			SFIT_APPEND(&policy->pool, names->items, names->count,
				    patterns->items[i].text);
}

static void note_condition(struct sfit_policy *policy, const struct sfit_condition *condition)
{
	policy->tested_fields |= condition->fields;
	for (size_t i = 0; i < condition->count; i++)
		if (condition->tests[i].kind == SFIT_TEST_WORD)
			note_patterns(policy, condition->tests[i].field,
				      &condition->tests[i].patterns);
}

static void note_setting(struct sfit_policy *policy, const struct sfit_setting *setting)
{
	enum sfit_field field;

	policy->named_fields |= (SFIT_BIT(setting->field) | setting->spellings) & SFIT_ALL_FIELDS;
	if (setting->is_none)
		policy->lifted_fields |= SFIT_BIT(setting->field);
	if (setting->kind == SFIT_ALLOW) {
		policy->tested_fields |= SFIT_BIT(setting->field);
		note_patterns(policy, setting->field, &setting->patterns);
	}
	for (const char *at = setting->text;
	     setting->has_placeholders &&
	     (setting->kind >= SFIT_REJECT ? sfit_find_message_placeholder
					   : sfit_find_placeholder)(at, &field, &at);)
		policy->tested_fields |= SFIT_BIT(field);
}

void sfit_sort_names(struct sfit_pool *pool, struct sfit_names *names)
{
	size_t kept = 0;

	SFIT_APPEND(pool, names->items, names->count, NULL);
	if (pool->failed)
		return;
	qsort(names->items, --names->count, sizeof(*names->items), sfit_compare_names);
	for (size_t i = 0; i < names->count; i++)
		if (!kept || strcmp(names->items[kept - 1], names->items[i]) != 0)
			names->items[kept++] = names->items[i];
	names->items[names->count = kept] = NULL;
}

bool sfit_policy_names_partition(const struct sfit_policy *policy, const char *name)
{
	for (size_t i = 0; i < policy->partition_count; i++)
		if (strcmp(policy->partitions[i].name, name) == 0)
			return true;
	return false;
}

struct sfit_patterns sfit_route_targets(const struct sfit_policy *policy,
					const struct sfit_route *route,
					const struct sfit_cluster *cluster, struct sfit_pool *pool,
					int64_t *effort)
{
	const size_t count = cluster ? cluster->partition_count : policy->partition_count;
	struct sfit_patterns targets = {0};

	if (!route->has_globs)
		return route->to;
	for (size_t i = 0; i < route->to.count; i++) {
		const struct sfit_patterns own = {&route->to.items[i], 1};
		const struct sfit_patterns earlier = {route->to.items, i};

		if (own.items->kind == SFIT_LITERAL) {
			if (!sfit_patterns_match(&targets, own.items->text, effort))
				SFIT_APPEND(pool, targets.items, targets.count, *own.items);
			continue;
		}
		for (size_t k = 0; k < count && *effort >= 0; k++) {
			const char *name =
				cluster ? cluster->partitions[k].name : policy->partitions[k].name;

			if (!(cluster && cluster->partitions[k].is_hidden) &&
			    sfit_patterns_match(&own, name, effort) &&
			    !sfit_patterns_match(&earlier, name, effort))
				SFIT_APPEND(pool, targets.items, targets.count,
					    sfit_pattern_of(name, false));
		}
	}
	return targets;
}

static void note_section(struct sfit_policy *policy, struct sfit_section *section, size_t index)
{
	section->index = index;
	if (section->hardware.count)
		policy->named_fields |= SFIT_BIT(SFIT_NODES);
	note_condition(policy, &section->when);
	note_condition(policy, &section->unless);
	for (size_t i = 0; i < section->setting_count; i++)
		note_setting(policy, &section->settings[i]);
	for (size_t i = 0; i < section->partitions.count; i++) {
		const struct sfit_pattern *name = &section->partitions.items[i];

		if (name->kind == SFIT_LITERAL && !sfit_policy_names_partition(policy, name->text))
			SFIT_APPEND(&policy->pool, policy->partitions, policy->partition_count,
				    (struct sfit_partition){name->text, section});
	}
}

void sfit_policy_note_list(struct sfit_policy *policy, enum sfit_field field,
			   const struct sfit_name_list *list)
{
	struct sfit_names *names = field == SFIT_USER ? &policy->users : &policy->groups;

	if ((field != SFIT_USER && field != SFIT_GROUP) || list->count > SFIT_SHORT_LIST_MAX)
		return;
	for (size_t i = 0; i < list->count; i++)
		SFIT_APPEND(&policy->pool, names->items, names->count, list->names[i]);
}

void sfit_policy_index(struct sfit_policy *policy)
{
	note_condition(policy, &policy->exempt);
	for (size_t i = 0; i < policy->block_count; i++)
		note_section(policy, &policy->blocks[i], i);
	for (size_t i = 0; i < policy->rule_count; i++)
		note_section(policy, &policy->rules[i], policy->block_count + i);
	for (size_t i = 0; i < policy->route_count; i++) {
		policy->picks_all |= policy->routes[i].picks_all;
		note_condition(policy, &policy->routes[i].when);
		note_condition(policy, &policy->routes[i].unless);
	}
	if (policy->tested_fields & SFIT_BIT(SFIT_ACCOUNT_TREE))
		policy->tested_fields |= SFIT_BIT(SFIT_ACCOUNT);
	policy->named_fields |= policy->tested_fields;
	sfit_sort_names(&policy->pool, &policy->users);
	sfit_sort_names(&policy->pool, &policy->groups);
}

uint64_t sfit_policy_tested_fields(const struct sfit_policy *policy)
{
	return policy->tested_fields;
}

bool sfit_policy_can_judge(const struct sfit_policy *policy, uint64_t fields)
{
	// Each of these fields can change the others, or the nodes that the job can get.
	const uint64_t sizes = (~SFIT_WORD_FIELDS & ~SFIT_PLAIN_AMOUNTS & SFIT_ALL_FIELDS &
				~SFIT_BIT(SFIT_OVERSUBSCRIBE) & ~SFIT_BIT(SFIT_REQUEUE) &
				~SFIT_BIT(SFIT_HOLD) & ~SFIT_BIT(SFIT_INTERACTIVE)) |
			       SFIT_BIT(SFIT_THREADS_PER_CORE) | SFIT_BIT(SFIT_GRES) |
			       SFIT_BIT(SFIT_GPU_TYPE);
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
	return field == SFIT_USER ? policy->users.items : policy->groups.items;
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

void sfit_describe_value(struct sfit_text *text, const struct sfit_setting *setting)
{
	if (setting->is_none ||
	    (setting->field == SFIT_MAIL_TYPE && setting->text && !*setting->text)) {
		sfit_text_add(text, "none");
	} else if (setting->kind == SFIT_ENV) {
		sfit_text_add_escaped(text, setting->text);
	} else if (setting->text) {
		sfit_text_add(text, setting->text);
	} else if (setting->kind == SFIT_ALLOW) {
		for (size_t i = 0; i < setting->patterns.count; i++)
			sfit_text_printf(text, "%s%s", i ? " or " : "",
					 setting->patterns.items[i].text);
	} else if (setting->spellings) {
		sfit_text_add(text, setting->name);
	} else if (setting->field == SFIT_TIME) {
		sfit_text_add(text, sfit_format_duration(setting->amount).text);
	} else {
		sfit_text_add(text, sfit_field_format(setting->field, setting->amount).text);
	}
}

void sfit_describe_condition(struct sfit_text *text, const struct sfit_condition *condition)
{
	for (size_t i = 0; i < condition->count; i++) {
		if (i)
			sfit_text_add(text, condition->tests[i].clause_length ? ", or " : " and ");
		sfit_text_add(text, condition->tests[i].text);
	}
}

void sfit_describe_settings(struct sfit_text *text, const struct sfit_setting *settings,
			    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct sfit_setting *setting = &settings[i];

		if (i && setting->kind == setting[-1].kind)
			sfit_text_add(text, ", ");
		else
			sfit_text_printf(text, "%s%s ", i ? "; " : "",
					 sfit_setting_names[setting->kind]);
		if (setting->name && !setting->spellings)
			sfit_text_printf(text, "%s=", setting->name);
		sfit_describe_value(text, setting);
	}
}

void sfit_describe_section(struct sfit_text *text, const struct sfit_section *section)
{
	sfit_describe_settings(text, section->settings, section->setting_count);
	if (section->hardware.count) {
		sfit_text_add(text, section->setting_count ? "; hardware " : "hardware ");
		sfit_describe_hardware(text, &section->hardware);
	}
}
