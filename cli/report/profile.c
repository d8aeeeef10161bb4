// SPDX-License-Identifier: GPL-2.0-or-later
// libyaml numbers the nodes of a document, and moves them when it adds one.
#include "cli/report/profile.h"

#include "cli/output/memory.h"
#include "common/util/file.h"

#include <fcntl.h>
#include <string.h>

#define PROFILE_BYTES_MAX (1 << 20)
#define ROOT 1
#define NODE(id) yaml_document_get_node(profile, id)

static const char *const memory_resources[] = {"mem", "mem_mb", "mem_mib", NULL};

bool sfit_profile_read(yaml_document_t *profile, const char *path, struct sfit_text *why)
{
	sfit_auto_text content = {0};
	yaml_parser_t parser;

	if (!sfit_file_read(AT_FDCWD, path, PROFILE_BYTES_MAX, &content))
		return sfit_fail(why, "--merge: cannot read %s: %m", sfit_escaped(path));
	sfit_check_memory(yaml_parser_initialize(&parser));
	yaml_parser_set_input_string(&parser, (const yaml_char_t *)sfit_text_str(&content),
				     content.length);

	bool ok = yaml_parser_load(&parser, profile) ||
		  sfit_fail(why, "%s:%zu: %s", sfit_escaped(path), parser.problem_mark.line + 1,
			    parser.problem ? parser.problem : "out of memory");

	if (ok && (!NODE(ROOT) || NODE(ROOT)->type != YAML_MAPPING_NODE)) {
		ok = sfit_fail(why, "%s has no keys, so it is not a Snakemake profile",
			       sfit_escaped(path));
		yaml_document_delete(profile);
	}
	yaml_parser_delete(&parser);
	return ok;
}

static int checked(int id)
{
	sfit_check_memory(id);
	return id;
}

static int add_text(yaml_document_t *profile, const char *text)
{
	return checked(yaml_document_add_scalar(profile, NULL, (yaml_char_t *)text, -1,
						YAML_PLAIN_SCALAR_STYLE));
}

static const char *text_of(yaml_document_t *profile, int id)
{
	return id && NODE(id)->type == YAML_SCALAR_NODE ? (const char *)NODE(id)->data.scalar.value
							: "";
}

static bool is_of_type(yaml_document_t *profile, int id, yaml_node_type_t type)
{
	return id && NODE(id)->type == type;
}

// Removes a key from a mapping. Returns its value, or 0.
static int take(yaml_document_t *profile, int mapping, const char *key)
{
	__auto_type pairs = &NODE(mapping)->data.mapping.pairs;
	yaml_node_pair_t *kept = pairs->start;
	int value = 0;

	for (const yaml_node_pair_t *pair = pairs->start; pair < pairs->top; pair++) {
		if (strcmp(text_of(profile, pair->key), key) == 0)
			value = pair->value;
		else
			*kept++ = *pair;
	}
	pairs->top = kept;
	return value;
}

static int put(yaml_document_t *profile, int mapping, const char *key, int value)
{
	take(profile, mapping, key);
	checked(yaml_document_append_mapping_pair(profile, mapping, add_text(profile, key), value));
	return value;
}

// Two uses of one node would be written with an anchor and an alias.
static int copy_of(yaml_document_t *profile, int id)
{
	const yaml_node_t node = *NODE(id);

	if (node.type != YAML_SCALAR_NODE)
		return id;
	return checked(yaml_document_add_scalar(profile, node.tag, node.data.scalar.value, -1,
						node.data.scalar.style));
}

// Rules may share one mapping through an alias, so the rule gets a copy.
static int own_mapping(yaml_document_t *profile, int rules, const char *rule)
{
	const int old = take(profile, rules, rule);
	const int own = checked(yaml_document_add_mapping(profile, NULL, YAML_BLOCK_MAPPING_STYLE));

	if (is_of_type(profile, old, YAML_MAPPING_NODE))
		for (const yaml_node_pair_t *pair = NODE(old)->data.mapping.pairs.start;
		     pair < NODE(old)->data.mapping.pairs.top; pair++)
			checked(yaml_document_append_mapping_pair(profile, own,
								  copy_of(profile, pair->key),
								  copy_of(profile, pair->value)));
	return put(profile, rules, rule, own);
}

static void drop_items(yaml_document_t *profile, int list, const char *start)
{
	__auto_type items = &NODE(list)->data.sequence.items;
	yaml_node_item_t *kept = items->start;

	for (const yaml_node_item_t *item = items->start; item < items->top; item++)
		if (!sfit_after(text_of(profile, *item), start))
			*kept++ = *item;
	items->top = kept;
}

static const char *item_start(const char *rule, const char *resource)
{
	return resource ? sfit_string("%s:%s=", rule, resource) : sfit_string("%s=", rule);
}

// The list or mapping under a key. A single RULE:RESOURCE=VALUE becomes a list.
static int entries_of(yaml_document_t *profile, const char *key)
{
	const int old = take(profile, ROOT, key);

	if (old && !is_of_type(profile, old, YAML_SCALAR_NODE))
		return put(profile, ROOT, key, old);

	const int list =
		checked(yaml_document_add_sequence(profile, NULL, YAML_BLOCK_SEQUENCE_STYLE));

	if (strchr(text_of(profile, old), '='))
		checked(yaml_document_append_sequence_item(profile, list, old));
	return put(profile, ROOT, key, list);
}

void sfit_profile_set(yaml_document_t *profile, const char *rule, const char *resource,
		      double amount)
{
	if (!amount)
		return;

	const int entries = entries_of(profile, resource ? "set-resources" : "set-threads");
	const bool is_memory = resource && strcmp(resource, "mem_mb") == 0;
	const char *const *spelling =
		is_memory ? memory_resources : (const char *[]){resource, NULL};
	const char *value = sfit_string("%.0f", amount);

	if (is_of_type(profile, entries, YAML_SEQUENCE_NODE)) {
		do
			drop_items(profile, entries, item_start(rule, *spelling));
		while (*++spelling);
		checked(yaml_document_append_sequence_item(
			profile, entries,
			add_text(profile, sfit_string("%s%s", item_start(rule, resource), value))));
	} else if (resource) {
		const int own = own_mapping(profile, entries, rule);

		while (*spelling)
			take(profile, own, *spelling++);
		put(profile, own, resource, add_text(profile, value));
	} else {
		put(profile, entries, rule, add_text(profile, value));
	}
}

bool sfit_profile_write(yaml_document_t *profile, FILE *out)
{
	yaml_emitter_t emitter;

	sfit_check_memory(yaml_emitter_initialize(&emitter));
	yaml_emitter_set_output_file(&emitter, out);
	yaml_emitter_set_unicode(&emitter, true);
	yaml_emitter_set_width(&emitter, -1);

	const bool ok = yaml_emitter_dump(&emitter, profile) && yaml_emitter_close(&emitter);

	yaml_emitter_delete(&emitter);
	return ok;
}
