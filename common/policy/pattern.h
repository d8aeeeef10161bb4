// SPDX-License-Identifier: GPL-2.0-or-later
// Globs, and the items of the lists that they are matched against.
#pragma once

#include "common/policy/field.h"

// A word with what makes matching it quick.
struct sfit_subject {
	const char *text;
	size_t length;
	uint32_t hash;
};

enum sfit_pattern_kind {
	SFIT_LITERAL,
	SFIT_PREFIX, // a literal and one final *
	SFIT_GLOB,
};

struct sfit_pattern {
	const char *text;
	uint32_t hash;
	uint16_t prefix_length;
	uint8_t kind;
	bool ignores_case;
};

struct sfit_patterns {
	struct sfit_pattern *items;
	size_t count;
};

struct sfit_subject sfit_subject_of(const char *text);
struct sfit_pattern sfit_pattern_of(const char *text, bool ignores_case);

bool sfit_pattern_matches(const struct sfit_pattern *pattern, const struct sfit_subject *subject);

// Rules out most pairs without a call.
static inline bool sfit_pattern_may_match(const struct sfit_pattern *pattern,
					  const struct sfit_subject *subject)
{
	if (pattern->kind == SFIT_LITERAL)
		return pattern->hash == subject->hash;
	if (pattern->kind == SFIT_GLOB || !pattern->prefix_length)
		return true;
	size_t last = pattern->prefix_length - 1;

	return last < subject->length &&
	       (pattern->text[last] | 0x20) == (subject->text[last] | 0x20);
}

static inline bool sfit_patterns_match(const struct sfit_patterns *patterns,
				       const struct sfit_subject *subject)
{
	for (size_t i = 0; i < patterns->count; i++) {
		const struct sfit_pattern *pattern = &patterns->items[i];

		if (sfit_pattern_may_match(pattern, subject) &&
		    sfit_pattern_matches(pattern, subject))
			return true;
	}
	return false;
}

// Steps through a comma list and skips empty items. Returns NULL after the last.
const char *sfit_next_item(const char **list, size_t *length);
bool sfit_list_has(const char *list, const char *item, size_t length);

// Whether the value is one item with nothing to take apart.
bool sfit_is_plain_item(enum sfit_field field, const char *value);

struct sfit_item_matches {
	bool any, all;
};

// Matches each item of a field's value: the features of a constraint, the hosts of a host list,
// licenses and generic resources with or without their counts. The work is taken from `effort`;
// if that runs out it becomes negative and the answer means nothing.
struct sfit_item_matches sfit_match_items(const struct sfit_patterns *patterns,
					  enum sfit_field field, const char *value,
					  int64_t *effort);
