// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/config/config.h"

#include "common/policy/config/reader.h"

#include <stdlib.h>

// About a quarter of a second; see common/policy/job/pattern.h.
#define CHECKING_EFFORT 250000000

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
	    !has_room_for(reader, map->line, map->count) ||
	    !SFIT_KEEP(reader, policy->blocks, map->count))
		return;
	for (const struct sfit_entry *entry = map->entries; entry; entry = entry->next) {
		struct sfit_section *block = &policy->blocks[policy->block_count];

		if ((!sfit_is_new_key(reader, map, entry, "partition") && entry->is_merged) ||
		    !sfit_read_patterns(reader, entry->key, entry->key, SFIT_PARTITION,
					&block->partitions))
			continue;
		names += block->partitions.count;
		if (!has_room_for(reader, entry->key->line, names))
			return;
		block->line = entry->key->line;
		block->origin = sfit_keep_origin(reader, "partition", entry->key->text);
		sfit_read_section(reader, entry->value, block);
		policy->block_count++;
	}
}

static void read_rules(struct sfit_reader *reader, const struct sfit_entry *rules)
{
	struct sfit_policy *policy = reader->policy;

	if (!SFIT_KEEP(reader, policy->rules, sfit_larger((int64_t)rules->value->count, 1)))
		return;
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
		if (route->to.items[i].kind != SFIT_LITERAL)
			sfit_mistake(reader, entry->value->line,
				     "to takes the names of partitions, but %s is a glob",
				     sfit_quoted(reader, route->to.items[i].text));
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
	if (!(keys.seen & SFIT_BIT(TO)))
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

static void read_policy(struct sfit_reader *reader, const struct sfit_node *root)
{
	static const char *const names[] = {"version", "mode",	"exempt", "partitions",
					    "routes",  "rules", "record", "notify"};
	static void (*const readers[])(struct sfit_reader *, const struct sfit_entry *) = {
		read_version, read_mode,  sfit_read_exempt, read_partitions,
		read_routes,  read_rules, read_record,	    sfit_read_notify,
	};
	struct sfit_keys keys = SFIT_KEYS(root, names);

	if (!sfit_expect_map(reader, root, "the file", "version: 1"))
		return;
	while (sfit_next_key(reader, &keys))
		readers[keys.index](reader, keys.entry);
}

static bool is_out_of_memory(const struct sfit_reader *reader)
{
	return reader->scratch.failed || reader->policy->pool.failed;
}

struct sfit_policy *sfit_config_read(const char *bytes, size_t length,
				     struct sfit_findings *findings)
{
	struct sfit_reader reader = {.findings = findings, .effort = CHECKING_EFFORT};
	const struct sfit_node *root;

	if (length > SFIT_CONFIG_MAX_BYTES) {
		sfit_mistake(&reader, 1, SFIT_CONFIG_TOO_LARGE);
		return NULL;
	}
	reader.policy = calloc(1, sizeof(*reader.policy));
	if (!reader.policy)
		return NULL;
	root = sfit_tree_parse(length ? bytes : "", length, &reader.scratch, findings);
	if (root)
		read_policy(&reader, root);
	if (root && !is_out_of_memory(&reader))
		sfit_policy_index(reader.policy);
	if (root && !is_out_of_memory(&reader))
		sfit_find_contradictions(&reader);
	if (!root || findings->mistakes || is_out_of_memory(&reader)) {
		sfit_policy_free(reader.policy);
		reader.policy = NULL;
	}
	sfit_pool_free(&reader.scratch);
	return reader.policy;
}
