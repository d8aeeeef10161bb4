// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/config/tree.h"

#include "common/policy/job/field.h"

#include <string.h>

struct anchor {
	const char *name;
	const struct sfit_node *node;
};

struct builder {
	yaml_parser_t parser;
	yaml_event_t event;
	const struct sfit_yaml *yaml;
	struct sfit_pool *pool;
	struct sfit_findings *findings;
	struct anchor *anchors;
	size_t anchor_count, weight;
	int brackets; // how many [ and { are open
};

#define refuse_at(builder, line, ...)                                                              \
	(sfit_findings_add((builder)->findings, line, false, __VA_ARGS__), false)
#define refuse(builder, ...) refuse_at(builder, line_of(builder), __VA_ARGS__)

static int line_of(const struct builder *builder)
{
	return builder->yaml->base + (int)builder->event.start_mark.line + 1;
}

static bool advance(struct builder *builder)
{
	yaml_event_delete(&builder->event);
	if (yaml_parser_parse(&builder->parser, &builder->event))
		return !builder->pool->failed;
	sfit_explain_syntax(&builder->parser, builder->yaml, builder->findings);
	return false;
}

static bool count_values(struct builder *builder, size_t weight)
{
	builder->weight += weight;
	return builder->weight <= SFIT_TREE_VALUES_MAX || refuse(builder, SFIT_TOO_MANY_VALUES);
}

static bool find_alias(struct builder *builder, const struct sfit_node **node)
{
	const char *name = (const char *)builder->event.data.alias.anchor;

	for (size_t i = builder->anchor_count; i--;) {
		if (strcmp(builder->anchors[i].name, name) == 0) {
			*node = builder->anchors[i].node;
			return count_values(builder, (*node)->weight);
		}
	}
	return refuse(builder, "no anchor &%.40s is complete before this line; " SFIT_QUOTE_GLOBS,
		      name);
}

// A tag would change the meaning of a value, and libyaml does not apply it.
static void check_tag(struct builder *builder, const yaml_char_t *tag)
{
	static const char *const harmless[] = {YAML_STR_TAG,  YAML_INT_TAG, YAML_FLOAT_TAG,
					       YAML_BOOL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG,
					       YAML_NULL_TAG};
	sfit_auto_text name = {0};

	if (!tag || builder->yaml->ignores_tags)
		return;
	for (size_t i = 0; i < SFIT_COUNT(harmless); i++)
		if (strcmp((const char *)tag, harmless[i]) == 0)
			return;
	sfit_text_add_excerpt(&name, (const char *)tag, 60);
	sfit_findings_add(builder->findings, line_of(builder), false,
			  "unknown tag %s; to read a file, use include: FILE or {file: FILE}, and "
			  "for the opposite, use unless",
			  sfit_text_str(&name));
}

static bool read_scalar(struct builder *builder, struct sfit_node *node)
{
	const char *text = (const char *)builder->event.data.scalar.value;
	size_t length = builder->event.data.scalar.length;
	yaml_scalar_style_t style = builder->event.data.scalar.style;

	if (strlen(text) != length)
		return refuse(builder, "a value holds a NUL character");
	// To YAML, ">4" starts a block of text that is indented by four.
	if (style == YAML_FOLDED_SCALAR_STYLE && !text[strspn(text, " \n")])
		return refuse(builder, SFIT_QUOTE_BOUNDS);
	if (style == YAML_PLAIN_SCALAR_STYLE &&
	    (!*text || strcmp(text, "~") == 0 || sfit_name_is(text, "null")))
		return true;
	if (style == YAML_PLAIN_SCALAR_STYLE && builder->brackets && strpbrk(text, ":?"))
		sfit_findings_add(builder->findings, line_of(builder), true, SFIT_QUOTE_COLONS);
	node->kind = SFIT_NODE_SCALAR;
	node->text = sfit_pool_copy(builder->pool, text, length);
	return count_values(builder, length / 16);
}

static bool add_entry(struct builder *builder, struct sfit_node *node, struct sfit_entry ***end,
		      struct sfit_entry entry)
{
	**end = sfit_pool_array(builder->pool, 1, sizeof(entry));
	if (!**end)
		return false;
	***end = entry;
	*end = &(**end)->next;
	node->count++;
	return true;
}

static bool merge(struct builder *builder, struct sfit_node *map, struct sfit_entry ***end,
		  const struct sfit_node *from, bool may_be_list)
{
	bool is_list = may_be_list && from->kind == SFIT_NODE_LIST;

	if (!is_list && from->kind != SFIT_NODE_MAP)
		return refuse(builder, "<< takes a map or a list of maps");
	for (const struct sfit_entry *entry = from->entries; entry; entry = entry->next) {
		struct sfit_entry copy = {NULL, entry->key, entry->value, true};

		if (!(is_list ? merge(builder, map, end, entry->value, false)
			      : add_entry(builder, map, end, copy)))
			return false;
	}
	return true;
}

static bool read_node(struct builder *builder, int depth, const struct sfit_node **result);

static bool read_entries(struct builder *builder, int depth, struct sfit_node *node)
{
	struct sfit_entry **end = &node->entries;
	const struct sfit_node *merged = NULL;

	if (depth == SFIT_TREE_DEPTH_MAX)
		return refuse(builder, "lists and maps are nested more than %d deep",
			      SFIT_TREE_DEPTH_MAX);
	while (advance(builder)) {
		struct sfit_entry entry = {0};

		if (builder->event.type == YAML_SEQUENCE_END_EVENT ||
		    builder->event.type == YAML_MAPPING_END_EVENT)
			return !merged || merge(builder, node, &end, merged, true);
		if (node->kind == SFIT_NODE_MAP) {
			if (!read_node(builder, depth + 1, &entry.key))
				return false;
			if (entry.key->kind != SFIT_NODE_SCALAR)
				return refuse(builder, "a key must be plain text; write several "
						       "partitions as \"a, b\", in quotes");
			if (!advance(builder))
				return false;
		}
		if (!read_node(builder, depth + 1, &entry.value))
			return false;
		if (entry.key && !merged && strcmp(entry.key->text, "<<") == 0)
			merged = entry.value;
		else if (!add_entry(builder, node, &end, entry))
			return false;
	}
	return false;
}

// Reads the node that starts with the current event, up to its last event.
static bool read_node(struct builder *builder, int depth, const struct sfit_node **result)
{
	const yaml_event_t *event = &builder->event;
	const yaml_char_t *anchor;
	size_t weight_before = builder->weight;
	bool has_brackets = false;

	if (event->type == YAML_ALIAS_EVENT)
		return find_alias(builder, result);
	struct sfit_node *node = sfit_pool_array(builder->pool, 1, sizeof(*node));

	if (!node || !count_values(builder, 1))
		return false;
	*node = (struct sfit_node){.line = line_of(builder), .text = ""};
	if (event->type == YAML_SCALAR_EVENT) {
		anchor = event->data.scalar.anchor;
		check_tag(builder, event->data.scalar.tag);
	} else if (event->type == YAML_SEQUENCE_START_EVENT) {
		anchor = event->data.sequence_start.anchor;
		check_tag(builder, event->data.sequence_start.tag);
		has_brackets = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
		node->kind = SFIT_NODE_LIST;
	} else {
		anchor = event->data.mapping_start.anchor;
		check_tag(builder, event->data.mapping_start.tag);
		has_brackets = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
		node->kind = SFIT_NODE_MAP;
	}
	const char *name = anchor ? sfit_pool_printf(builder->pool, "%s", anchor) : NULL;

	builder->brackets += has_brackets;
	if (!(node->kind ? read_entries(builder, depth, node) : read_scalar(builder, node)))
		return false;
	builder->brackets -= has_brackets;
	node->weight = builder->weight - weight_before;
	*result = node;
	if (name)
		SFIT_APPEND(builder->pool, builder->anchors, builder->anchor_count,
			    (struct anchor){name, node});
	return builder->anchor_count <= SFIT_TREE_ANCHORS_MAX ||
	       refuse(builder, "the file has more than %d anchors", SFIT_TREE_ANCHORS_MAX);
}

static bool read_stream(struct builder *builder, const struct sfit_node **root)
{
	static const struct sfit_node empty = {.text = ""};
	const struct sfit_node *node;

	*root = &empty;
	while (advance(builder)) {
		if (builder->event.type == YAML_STREAM_END_EVENT)
			return *root != &empty || builder->yaml->may_be_empty ||
			       refuse_at(builder, 1,
					 "the file is empty; for no limits, write version: 1");
		if (builder->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (!advance(builder) || !read_node(builder, 0, &node))
			return false;
		if (node->kind != SFIT_NODE_NULL && *root != &empty)
			return refuse_at(builder, node->line,
					 "a second YAML document starts here; remove the --- line");
		if (node->kind != SFIT_NODE_NULL)
			*root = node;
	}
	return false;
}

// libyaml compares each %TAG with all earlier ones, which takes quadratic time. Count each % after
// a byte outside printable ASCII: a line break ends in one, in every encoding of YAML.
static size_t count_directives(const char *bytes, size_t length)
{
	size_t count = 0;

	for (size_t i = 1; i < length; i++)
		count += bytes[i] == '%' && (bytes[i - 1] < ' ' || bytes[i - 1] > '~');
	return count;
}

const struct sfit_node *sfit_tree_parse(const struct sfit_yaml *yaml, size_t *values,
					struct sfit_pool *pool, struct sfit_findings *findings)
{
	struct builder builder = {
		.yaml = yaml, .pool = pool, .findings = findings, .weight = *values};
	const struct sfit_node *root;

	if (count_directives(yaml->bytes, yaml->length) > SFIT_TREE_DIRECTIVES_MAX) {
		sfit_findings_add(findings, yaml->base + 1, false,
				  "the file has more than %d lines that start with %%",
				  SFIT_TREE_DIRECTIVES_MAX);
		return NULL;
	}
	if (!yaml_parser_initialize(&builder.parser))
		return NULL;
	yaml_parser_set_input_string(&builder.parser, (const unsigned char *)yaml->bytes,
				     yaml->length);
	if (!read_stream(&builder, &root))
		root = NULL;
	*values = builder.weight;
	yaml_event_delete(&builder.event);
	yaml_parser_delete(&builder.parser);
	return root;
}
