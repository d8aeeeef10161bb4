// SPDX-License-Identifier: GPL-2.0-or-later
// Reads `when`, `unless` and `exempt`.
#include "common/policy/config/reader.h"

#include <string.h>

#define OPERATORS "<>="

// Reads one ">24h" and moves on to the next.
static bool read_bound(struct sfit_reader *reader, int line, const char **at,
		       struct sfit_test *test)
{
	const char *name = sfit_fields[test->field].name, *sign = *at;
	size_t sign_length = strspn(sign, OPERATORS);
	const char *value = sign + sign_length;
	size_t length = strcspn(value, OPERATORS);
	struct sfit_bounds *bounds = &test->bounds;
	bool is_strict = sign_length == 1;
	int64_t amount;

	*at = value + length;
	while (length && strchr(" ,", value[length - 1]))
		length--;
	if (*sign == '!' || sign_length > 2 || (sign_length == 2 && sign[1] != '=')) {
		sfit_mistake(reader, line,
			     "%s: %s is no comparison; use >, >=, <, <= or a value, and unless for "
			     "the opposite",
			     name, sfit_quoted(reader, sign));
		return false;
	}
	if (!sfit_read_amount(reader, line, name, test->field,
			      sfit_pool_copy(&reader->scratch, value, length), &amount))
		return false;
	if (*sign != '<' && *sign != '>' && test->field == SFIT_TIME && !amount)
		amount = SFIT_UNLIMITED;
	if (*sign != '<' && amount >= bounds->low) {
		bounds->low = amount;
		bounds->excludes_low = *sign == '>' && is_strict;
	}
	if (*sign != '>' && amount <= bounds->high) {
		bounds->high = amount;
		bounds->excludes_high = *sign == '<' && is_strict;
	}
	return true;
}

static bool read_bounds(struct sfit_reader *reader, int line, const char *text,
			struct sfit_test *test)
{
	const struct sfit_bounds *bounds = &test->bounds;
	const char *name = sfit_fields[test->field].name;

	test->kind = SFIT_TEST_BOUNDS;
	test->bounds = (struct sfit_bounds){.low = INT64_MIN, .high = SFIT_UNLIMITED};
	for (const char *at = text + strspn(text, " "); *at;)
		if (!read_bound(reader, line, &at, test))
			return false;
	if (bounds->low > bounds->high ||
	    (bounds->low == bounds->high && (bounds->excludes_low || bounds->excludes_high)))
		sfit_mistake(reader, line, "%s: no value is %s", name, sfit_quoted(reader, text));
	else if (SFIT_BIT(test->field) & SFIT_MEMORY_FAMILY && bounds->high == 0)
		sfit_mistake(reader, line, "%s: to test for --mem=0, write all-memory: true", name);
	else
		return true;
	return false;
}

static bool read_comparison(struct sfit_reader *reader, const struct sfit_entry *entry,
			    struct sfit_test *test)
{
	const struct sfit_field_info *info = &sfit_fields[test->field];
	int64_t flag;

	if (info->type == SFIT_TYPE_WORD && sfit_is_empty_list(entry->value)) {
		SFIT_ADD_TO(reader, test->patterns.items, test->patterns.count, sfit_empty_list);
		return true;
	}
	if (info->type == SFIT_TYPE_WORD)
		return sfit_read_patterns(reader, entry->key, entry->value, test->field,
					  &test->patterns);
	const char *text = sfit_expect_text(reader, entry);

	if (text && info->type != SFIT_TYPE_FLAG)
		return read_bounds(reader, entry->value->line, text, test);
	if (!text ||
	    !sfit_read_amount(reader, entry->value->line, info->name, test->field, text, &flag))
		return false;
	test->kind = SFIT_TEST_FLAG;
	test->flag = flag;
	return true;
}

static const char *describe(struct sfit_reader *reader, const char *name,
			    const struct sfit_test *test, const struct sfit_node *value)
{
	return sfit_keep_origin(
		reader, name,
		test->kind == SFIT_TEST_WORD
			? sfit_join_patterns(&reader->scratch, &test->patterns, " or ")
			: value->text);
}

// Reads `licenses: {NAME: BOUNDS}`. The name may be a glob, or several with commas.
static bool read_license_count(struct sfit_reader *reader, const struct sfit_entry *entry,
			       struct sfit_test *test)
{
	const char *bounds = sfit_expect_text(reader, entry);

	if (!bounds || !read_bounds(reader, entry->value->line, bounds, test))
		return false;
	test->kind = SFIT_TEST_LICENSE_COUNT;
	test->text = sfit_keep_origin(
		reader, "licenses",
		sfit_pool_printf(&reader->scratch, "%s %s", entry->key->text, bounds));
	return sfit_read_patterns(reader, entry->key, entry->key, test->field, &test->patterns);
}

// Reads `partition: {listed: GLOBS}`.
static bool read_listed(struct sfit_reader *reader, const struct sfit_node *map,
			struct sfit_test *test)
{
	static const char *const names[] = {"listed"};
	struct sfit_keys keys = SFIT_KEYS(map, names);

	if (!sfit_next_key(reader, &keys) ||
	    !sfit_read_patterns(reader, keys.entry->key, keys.entry->value, test->field,
				&test->patterns))
		return false;
	test->kind = SFIT_TEST_LISTED;
	test->text =
		sfit_keep_origin(reader, "--partition includes",
				 sfit_join_patterns(&reader->scratch, &test->patterns, " or "));
	return true;
}

static bool read_map(struct sfit_reader *reader, const struct sfit_node *map,
		     struct sfit_test *test)
{
	const bool is_count = test->field == SFIT_LICENSES;

	if (map->count == 1)
		return is_count ? read_license_count(reader, map->entries, test)
				: read_listed(reader, map, test);
	sfit_mistake(reader, map->line, "%s takes one key here, as in %s",
		     sfit_fields[test->field].name,
		     is_count ? "{matlab: \">2\"}" : "{listed: gpu}");
	return false;
}

static bool read_test(struct sfit_reader *reader, const struct sfit_keys *keys,
		      struct sfit_test *test)
{
	const struct sfit_node *value = keys->entry->value;
	const char *name = keys->names[keys->index];
	bool is_given = sfit_name_is(value->text, "given");

	*test = (struct sfit_test){.kind = SFIT_TEST_WORD, .field = sfit_field_of(keys->index)};
	if (value->kind == SFIT_NODE_MAP &&
	    (test->field == SFIT_LICENSES || test->field == SFIT_PARTITION))
		return read_map(reader, value, test);
	if (is_given || sfit_name_is(value->text, "missing")) {
		test->kind = is_given ? SFIT_TEST_GIVEN : SFIT_TEST_MISSING;
		test->spellings = sfit_spellings_of(keys->index);
	} else if (keys->index >= SFIT_FIELD_COUNT) {
		sfit_mistake(
			reader, keys->entry->key->line,
			"%s is a family, which is either given or missing; did you mean \"%s\"?",
			name, sfit_fields[test->field].name);
		return false;
	} else if (!read_comparison(reader, keys->entry, test)) {
		return false;
	}
	test->text = describe(reader, name, test, value);
	return true;
}

// Keeps cheap tests first: a test of an amount may have to rewrite the job.
static void add_clause(struct sfit_reader *reader, struct sfit_condition *condition,
		       const struct sfit_test *tests, size_t count)
{
	const size_t first = condition->count;

	for (enum sfit_test_kind kind = SFIT_TEST_WORD; kind <= SFIT_TEST_BOUNDS; kind++)
		for (size_t i = 0; i < count; i++)
			if (tests[i].kind == kind)
				SFIT_ADD_TO(reader, condition->tests, condition->count, tests[i]);
	for (size_t i = first; i < condition->count; i++) {
		condition->tests[first].clause_length++;
		condition->tests[first].clause_fields |= SFIT_BIT(condition->tests[i].field);
		condition->fields |= SFIT_BIT(condition->tests[i].field);
	}
}

static void read_clause(struct sfit_reader *reader, const struct sfit_node *map,
			struct sfit_condition *condition)
{
	struct sfit_keys keys = {
		.map = map, .names = sfit_field_names, .count = SFIT_NAME_COUNT, .what = "field"};
	struct sfit_test tests[SFIT_NAME_COUNT];
	size_t count = 0;

	while (sfit_next_key(reader, &keys))
		count += read_test(reader, &keys, &tests[count]);
	add_clause(reader, condition, tests, count);
}

void sfit_read_condition(struct sfit_reader *reader, const struct sfit_entry *entry,
			 struct sfit_condition *condition)
{
	const struct sfit_entry *item = sfit_items(reader, entry->value);
	bool is_empty = !item;

	for (; item; item = item->next) {
		if (sfit_expect_map(reader, item->value, entry->key->text, "{gpus: \">0\"}"))
			read_clause(reader, item->value, condition);
		is_empty |= !item->value->count && item->value->kind != SFIT_NODE_SCALAR;
	}
	// Most likely the tests lost their indentation, and the rule would match every job.
	if (is_empty)
		sfit_mistake(reader, entry->key->line, "%s has no tests; add some or leave it out",
			     entry->key->text);
}

void sfit_read_exempt(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	static const enum sfit_field fields[] = {SFIT_USER, SFIT_GROUP, SFIT_ACCOUNT, SFIT_QOS,
						 SFIT_ACCOUNT_TREE};
	static const char *const names[] = {"user", "group", "account", "qos", "account-tree"};
	const struct sfit_node *map = entry->value;
	struct sfit_keys keys = SFIT_KEYS(map, names);

	if (!reader->policy->exempt.count)
		reader->policy->exempt_line = map->line;
	if (!sfit_expect_map(reader, map, "exempt", "{user: [root], group: [admins]}"))
		return;
	while (sfit_next_key(reader, &keys)) {
		const struct sfit_node *value = keys.entry->value;
		struct sfit_test test = {.kind = SFIT_TEST_WORD, .field = fields[keys.index]};

		if (sfit_is_empty_list(value) ||
		    !sfit_read_patterns(reader, keys.entry->key, value, test.field, &test.patterns))
			continue;
		test.text = describe(reader, names[keys.index], &test, value);
		add_clause(reader, &reader->policy->exempt, &test, 1);
	}
}
