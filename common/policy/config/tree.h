// SPDX-License-Identifier: GPL-2.0-or-later
// YAML as a tree with line numbers, of bounded size and depth.
#pragma once

#include "common/policy/config/findings.h"

#include <yaml.h>

#define SFIT_TREE_DEPTH_MAX 16
#define SFIT_TREE_ANCHORS_MAX 1000
#define SFIT_TREE_DIRECTIVES_MAX 1000
#define SFIT_TREE_VALUES_MAX 500000 // with each alias written out; 16 bytes of text count as one

enum sfit_yaml_kind {
	SFIT_NODE_NULL,
	SFIT_NODE_SCALAR,
	SFIT_NODE_LIST,
	SFIT_NODE_MAP,
};

struct sfit_entry {
	struct sfit_entry *next;
	const struct sfit_node *key; // a scalar; NULL in a list
	const struct sfit_node *value;
	bool is_merged; // by "<<", so an earlier entry with this key overrides it
};

struct sfit_node {
	enum sfit_yaml_kind kind;
	int line;
	const char *text; // "" unless a scalar
	struct sfit_entry *entries;
	size_t count;
	size_t weight; // the values in it, as SFIT_TREE_VALUES_MAX counts them
};

static inline bool sfit_is_empty_list(const struct sfit_node *node)
{
	return node->kind == SFIT_NODE_LIST && !node->count;
}

struct sfit_yaml {
	const char *bytes;
	size_t length;
	int base; // is added to its line numbers
	bool may_be_empty, ignores_tags;
};

// The tree lives in `pool`. Returns NULL on failure, and adds a mistake unless memory ran out.
// Adds to `values`, so that several files share SFIT_TREE_VALUES_MAX.
const struct sfit_node *sfit_tree_parse(const struct sfit_yaml *yaml, size_t *values,
					struct sfit_pool *pool, struct sfit_findings *findings);

#define SFIT_TOO_MANY_VALUES "with its aliases written out, the file has more than 500000 values"
#define SFIT_QUOTE_BOUNDS "a value that starts with > needs quotes, as in gpus: \">0\""
#define SFIT_QUOTE_GLOBS "a name that starts with * needs quotes, as in \"*\""
#define SFIT_QUOTE_COLONS                                                                          \
	"in braces or brackets, a value with : or ? needs quotes, as in {time: \"01:00:00\"}, or " \
	"the libyaml of EL8 rejects the file"

// syntax.c. Reports a syntax error from libyaml, with its likely cause.
void sfit_explain_syntax(const yaml_parser_t *parser, const struct sfit_yaml *yaml,
			 struct sfit_findings *findings);
