// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/config/config.h"

#include "common/policy/config/reader.h"

#include <stdlib.h>

// About a quarter of a second; see common/policy/job/pattern.h.
#define CHECKING_EFFORT 250000000
#define INCLUDE_DEPTH_MAX 8

static void read_version(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(reader, entry);
	int64_t version;

	if (text && (sfit_parse_integer(text, &version) || version != 1))
		sfit_mistake(reader, entry->value->line,
			     "version %s is unknown; this release of sfit reads version 1",
			     sfit_quoted(reader, text));
}

static void read_mode(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	reader->policy->mode = sfit_expect_mode(reader, entry);
	reader->policy->mode_line = entry->key->line;
}

static void read_record(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	static const char *const names[] = {"field", "format"};
	struct sfit_keys keys = SFIT_KEYS(entry->value, names);
	struct sfit_record_settings *record = &reader->policy->record;

	if (!sfit_expect_map(reader, entry->value, "record", "{field: system_comment}"))
		return;
	while (sfit_next_key(reader, &keys)) {
		if (keys.index == 0)
			record->in_system_comment =
				sfit_expect_either(reader, keys.entry, "admin_comment",
						   "system_comment") == 1;
		else
			record->as_js1 = sfit_expect_either(reader, keys.entry, "text", "js1") == 1;
	}
}

static bool has_room_for(struct sfit_reader *reader, int line, size_t partition_names)
{
	if (partition_names > SFIT_PARTITIONS_MAX)
		sfit_mistake(reader, line, "there are more than %d partitions",
			     SFIT_PARTITIONS_MAX);
	return partition_names <= SFIT_PARTITIONS_MAX;
}

static void read_partitions(struct sfit_reader *reader, const struct sfit_entry *partitions)
{
	const struct sfit_node *map = partitions->value;
	struct sfit_policy *policy = reader->policy;
	size_t names = 0;

	if (!sfit_expect_map(reader, map, "partitions", "gpu: {max: {time: 4h}}") ||
	    !has_room_for(reader, map->line, map->count))
		return;
	for (size_t i = 0; i < policy->block_count; i++)
		names += policy->blocks[i].partitions.count;
	for (const struct sfit_entry *entry = map->entries; entry; entry = entry->next) {
		struct sfit_section *block = &policy->blocks[policy->block_count];

		if ((!sfit_is_new_key(reader, map, entry, "partition") && entry->is_merged) ||
		    !sfit_read_patterns(reader, entry->key, entry->key, SFIT_PARTITION,
					&block->partitions))
			continue;
		names += block->partitions.count;
		if (!has_room_for(reader, entry->key->line, names)) {
			block->partitions = (struct sfit_patterns){0};
			return;
		}
		block->line = entry->key->line;
		block->origin = sfit_keep_origin(reader, "partition", entry->key->text);
		sfit_read_section(reader, entry->value, block);
		policy->block_count++;
	}
}

static void read_rules(struct sfit_reader *reader, const struct sfit_entry *rules)
{
	struct sfit_policy *policy = reader->policy;

	for (const struct sfit_entry *item = sfit_items(reader, rules->value); item;
	     item = item->next) {
		struct sfit_section *rule = &policy->rules[policy->rule_count++];

		rule->line = item->value->line;
		rule->origin = sfit_pool_printf(&policy->pool, "rule %zu", policy->rule_count);
		sfit_read_section(reader, item->value, rule);
	}
}

static void read_targets(struct sfit_reader *reader, const struct sfit_entry *entry,
			 struct sfit_route *route)
{
	sfit_read_patterns(reader, entry->key, entry->value, SFIT_PARTITION, &route->to);
	for (size_t i = 0; i < route->to.count; i++)
		route->has_globs |= route->to.items[i].kind != SFIT_LITERAL;
}

static void read_route(struct sfit_reader *reader, const struct sfit_node *map,
		       struct sfit_route *route)
{
	enum { TO, WHEN, UNLESS, PICK, NAME };
	static const char *const names[] = {"to", "when", "unless", "pick", "name"};
	struct sfit_keys keys = SFIT_KEYS(map, names);

	while (sfit_next_key(reader, &keys)) {
		if (keys.index == TO)
			read_targets(reader, keys.entry, route);
		else if (keys.index == WHEN || keys.index == UNLESS)
			sfit_read_condition(reader, keys.entry,
					    keys.index == WHEN ? &route->when : &route->unless);
		else if (keys.index == PICK)
			route->picks_all =
				sfit_expect_either(reader, keys.entry, "first", "all") == 1;
		else if (sfit_expect_text(reader, keys.entry))
			route->origin = sfit_keep_origin(reader, "route", keys.entry->value->text);
	}
	if (!keys.seen[TO])
		sfit_mistake(reader, map->line,
			     "a route needs its partitions, as in to: [short, long]");
}

static void read_routes(struct sfit_reader *reader, const struct sfit_entry *routes)
{
	struct sfit_policy *policy = reader->policy;

	for (const struct sfit_entry *item = sfit_items(reader, routes->value); item;
	     item = item->next) {
		struct sfit_route route = {.line = item->value->line};

		if (!sfit_expect_map(reader, item->value, "a route", "to: [short, long]"))
			continue;
		route.origin =
			sfit_pool_printf(&policy->pool, "route %zu", policy->route_count + 1);
		read_route(reader, item->value, &route);
		SFIT_ADD_TO(reader, policy->routes, policy->route_count, route);
	}
}

enum { KEY_INCLUDE, KEY_VERSION, KEY_MODE, KEY_EXEMPT, KEY_PARTITIONS, KEY_ROUTES, KEY_RULES };

static const char *const key_names[] = {"include", "version", "mode",	"exempt", "partitions",
					"routes",  "rules",   "record", "notify"};
static void (*const key_readers[])(struct sfit_reader *, const struct sfit_entry *) = {
	NULL,	     read_version, read_mode,	sfit_read_exempt, read_partitions,
	read_routes, read_rules,   read_record, sfit_read_notify,
};

// The keys at the top of all files, with those of a part in the place of its `include`.
struct top_keys {
	struct top_key {
		size_t index;
		const struct sfit_entry *entry;
	} * keys;
	size_t count;
	size_t blocks, rules; // at most
};

static void add_key(struct sfit_reader *reader, struct top_keys *top, struct top_key key)
{
	const struct sfit_node *name = key.entry->key;

	// The keys up to `rules` add up, and the others are settings.
	for (size_t i = 0; key.index > KEY_RULES && i < top->count; i++)
		if (top->keys[i].index == key.index)
			sfit_mistake(
				reader, name->line, "duplicate key %s, first given on %s",
				sfit_quoted(reader, name->text),
				sfit_line_name(reader, top->keys[i].entry->key->line, name->line));
	if (key.index == KEY_PARTITIONS)
		top->blocks += key.entry->value->count;
	else if (key.index == KEY_RULES)
		top->rules += key.entry->value->count + 1;
	SFIT_APPEND(&reader->scratch, top->keys, top->count, key);
}

static void gather_keys(struct sfit_reader *reader, const struct sfit_node *root, int depth,
			struct top_keys *top);

static void include(struct sfit_reader *reader, const struct sfit_node *name, int depth,
		    struct top_keys *top)
{
	const struct sfit_lookup *lookup = NULL;

	if (name->kind != SFIT_NODE_SCALAR || !*name->text)
		sfit_mistake(reader, name->line,
			     "include takes files or globs, as in [base.yaml, \"sfit.d/*.yaml\"]");
	else if (depth > INCLUDE_DEPTH_MAX)
		sfit_mistake(reader, name->line, "includes are nested more than %d deep",
			     INCLUDE_DEPTH_MAX);
	else
		lookup = sfit_find_files(reader, name->text, name->line);
	for (size_t i = 0; lookup && i < lookup->count; i++) {
		if (!sfit_has_found_enough(reader->findings))
			gather_keys(reader, sfit_parse_part(reader, &lookup->files[i], name->line),
				    depth, top);
	}
}

static void gather_keys(struct sfit_reader *reader, const struct sfit_node *root, int depth,
			struct top_keys *top)
{
	struct sfit_keys keys = SFIT_KEYS(root, key_names);

	if (!root || !sfit_expect_map(reader, root, "the file", "version: 1"))
		return;
	while (sfit_next_key(reader, &keys)) {
		if (keys.index == KEY_INCLUDE)
			for (const struct sfit_entry *item = sfit_items(reader, keys.entry->value);
			     item; item = item->next)
				include(reader, item->value, depth + 1, top);
		else if (keys.index == KEY_MODE && depth)
			sfit_mistake(reader, keys.entry->key->line,
				     "this mode would be that of the whole policy; move it "
				     "to " SFIT_CONFIG_NAME ", or into a block or rule");
		else
			add_key(reader, top, (struct top_key){keys.index, keys.entry});
	}
}

static bool is_out_of_memory(const struct sfit_reader *reader)
{
	return reader->scratch.failed || reader->policy->pool.failed ||
	       reader->findings->pool.failed;
}

static void read_policy(struct sfit_reader *reader, const struct sfit_node *root)
{
	struct top_keys top = {0};

	gather_keys(reader, root, 0, &top);
	SFIT_KEEP(reader, reader->policy->blocks, top.blocks);
	SFIT_KEEP(reader, reader->policy->rules, top.rules);
	for (size_t i = 0; i < top.count && !is_out_of_memory(reader); i++)
		key_readers[top.keys[i].index](reader, top.keys[i].entry);
	if (!is_out_of_memory(reader))
		sfit_policy_index(reader->policy);
	if (!is_out_of_memory(reader))
		sfit_find_contradictions(reader);
}

static struct sfit_policy *read_from(struct sfit_files *files, bool was_in_force,
				     struct sfit_findings *findings)
{
	struct sfit_reader reader = {.policy = calloc(1, sizeof(*reader.policy)),
				     .findings = findings,
				     .effort = CHECKING_EFFORT,
				     .files = files,
				     .was_in_force = was_in_force};

	if (!reader.policy)
		return NULL;

	const struct sfit_node *root = sfit_parse_part(&reader, files->lookups->files, 1);

	if (root)
		read_policy(&reader, root);
	if (!root || findings->mistakes || is_out_of_memory(&reader)) {
		sfit_policy_free(reader.policy);
		reader.policy = NULL;
	}
	sfit_pool_free(&reader.scratch);
	return reader.policy;
}

static bool is_bundle(const char *bytes, size_t length)
{
	return length >= strlen(SFIT_BUNDLE_HEADER) &&
	       memcmp(bytes, SFIT_BUNDLE_HEADER, strlen(SFIT_BUNDLE_HEADER)) == 0;
}

static struct sfit_policy *read_text(const char *bytes, size_t length, bool was_in_force,
				     struct sfit_findings *findings)
{
	sfit_auto_files files = {0};

	if (length > (is_bundle(bytes, length) ? SFIT_BUNDLE_MAX_BYTES : SFIT_CONFIG_MAX_BYTES))
		sfit_findings_add(findings, 1, false, "the file is larger than 4 MiB");
	else if (sfit_files_unbundle(&files, length ? bytes : "", length))
		return read_from(&files, was_in_force, findings);
	else if (!files.pool.failed)
		sfit_findings_add(findings, 1, false,
				  "this copy of a policy in parts was edited, or is damaged");
	return NULL;
}

struct sfit_policy *sfit_config_read(const char *bytes, size_t length,
				     struct sfit_findings *findings)
{
	return read_text(bytes, length, false, findings);
}

struct sfit_policy *sfit_config_read_saved(const char *bytes, size_t length,
					   struct sfit_findings *findings)
{
	return read_text(bytes, length, true, findings);
}

struct sfit_policy *sfit_config_read_files(struct sfit_files *files, struct sfit_findings *findings)
{
	const struct sfit_lookup *first = sfit_files_find(files, "");

	if (!first || first->problem)
		return NULL;
	// The saved policy can take the place of a lost sfit.yaml.
	if (is_bundle(first->files->bytes, first->files->length))
		return sfit_config_read(first->files->bytes, first->files->length, findings);
	return read_from(files, false, findings);
}
