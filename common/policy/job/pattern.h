// SPDX-License-Identifier: GPL-2.0-or-later
// Globs, and the items of the lists that they are matched against.
#pragma once

#include "common/policy/job/field.h"
#include "common/policy/job/pool.h"

#include <string.h>

// An `effort` is a budget of work, in units of about a nanosecond. It keeps any request from
// blocking slurmctld. Once the effort is negative, results are not valid.

// Charges for a text's length before the text is read. Returns whether any effort is left.
static inline bool sfit_spend_on_text(int64_t *effort, const char *text, int64_t per_byte)
{
	if (*effort >= 0)
		*effort -= per_byte * (int64_t)strnlen(text, (size_t)(*effort / per_byte) + 1);
	return *effort >= 0;
}

enum sfit_pattern_kind {
	SFIT_LITERAL,
	SFIT_PREFIX, // a literal and one final *
	SFIT_GLOB,
	SFIT_NAME_LIST, // the text only describes it
};

struct sfit_name_list {
	const char **names; // sorted
	size_t count;
};

// The names of a longer list are not looked up one by one, in the name service or in accounting.
#define SFIT_SHORT_LIST_MAX 2000

struct sfit_pattern {
	const char *text;
	enum sfit_pattern_kind kind;
	size_t plain_length; // of the text before the first wildcard
	bool ignores_case;
	const struct sfit_name_list *list;
};

struct sfit_patterns {
	struct sfit_pattern *items;
	size_t count;
};

struct sfit_pattern sfit_pattern_of(const char *text, bool ignores_case);
// Sorts the list.
struct sfit_pattern sfit_pattern_of_list(const char *text, struct sfit_name_list *list,
					 bool ignores_case);
extern const struct sfit_pattern sfit_empty_list;

// Whether they are all empty lists, which not even an unknown word can match.
bool sfit_patterns_are_empty(const struct sfit_patterns *patterns);

// Whether any of the patterns matches the whole text.
bool sfit_patterns_match(const struct sfit_patterns *patterns, const char *text, int64_t *effort);

// The texts of the patterns, with `separator` between them.
const char *sfit_join_patterns(struct sfit_pool *pool, const struct sfit_patterns *patterns,
			       const char *separator);

// Steps through a comma list and skips empty items. Returns NULL after the last.
const char *sfit_next_item(const char **list, size_t *length);
const char *sfit_next_name(struct sfit_pool *pool, const char **list); // copies the item
bool sfit_list_has(const char *list, const char *item, size_t length);

// Whether the value is a single item, without a count or a host range.
bool sfit_is_plain_item(enum sfit_field field, const char *value);

struct sfit_item_matches {
	bool any, all;
};

// Matches each item of a field's value: the features of a constraint, the hosts of a host list, and
// licenses and GRES with or without their counts. A malformed list uses up the effort.
struct sfit_item_matches sfit_match_items(const struct sfit_patterns *patterns,
					  enum sfit_field field, const char *value,
					  int64_t *effort);
