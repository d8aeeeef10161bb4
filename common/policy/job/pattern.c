// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/pattern.h"

#include "common/policy/job/hosts.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ITEM_MAX 1024

struct sfit_pattern sfit_pattern_of(const char *text, bool ignores_case)
{
	struct sfit_pattern pattern = {text, SFIT_LITERAL, strcspn(text, "*?[\\"), ignores_case,
				       NULL};

	if (text[pattern.plain_length])
		pattern.kind =
			strcmp(text + pattern.plain_length, "*") == 0 ? SFIT_PREFIX : SFIT_GLOB;
	return pattern;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_without_case(const void *a, const void *b)
{
	return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

struct sfit_pattern sfit_pattern_of_list(const char *text, struct sfit_name_list *list,
					 bool ignores_case)
{
	if (list->count)
		qsort(list->names, list->count, sizeof(*list->names),
		      ignores_case ? compare_without_case : compare_names);
	return (struct sfit_pattern){text, SFIT_NAME_LIST, 0, ignores_case, list};
}

static const struct sfit_name_list no_names;
const struct sfit_pattern sfit_empty_list = {"listed nowhere", SFIT_NAME_LIST, 0, false, &no_names};

bool sfit_patterns_are_empty(const struct sfit_patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (!patterns->items[i].list || patterns->items[i].list->count)
			return false;
	return true;
}

static bool is_listed(const struct sfit_pattern *pattern, const char *text, int64_t *effort)
{
	const struct sfit_name_list *list = pattern->list;

	*effort -= 200;
	return list->count && bsearch(&text, list->names, list->count, sizeof(*list->names),
				      pattern->ignores_case ? compare_without_case : compare_names);
}

bool sfit_patterns_match(const struct sfit_patterns *patterns, const char *text, int64_t *effort)
{
	for (size_t i = 0; i < patterns->count && *effort >= 0; i++) {
		const struct sfit_pattern *pattern = &patterns->items[i];
		size_t length = pattern->plain_length + (pattern->kind == SFIT_LITERAL);

		*effort -= 2 + (int64_t)length / 16;
		if ((pattern->ignores_case ? strncasecmp : strncmp)(pattern->text, text, length))
			continue;
		if (pattern->kind == SFIT_NAME_LIST && !is_listed(pattern, text, effort))
			continue;
		if (pattern->kind != SFIT_GLOB)
			return true;
		*effort -= 50;
		if (sfit_spend_on_text(effort, text, 20) &&
		    fnmatch(pattern->text, text, pattern->ignores_case ? FNM_CASEFOLD : 0) == 0)
			return true;
	}
	return false;
}

const char *sfit_next_item(const char **list, size_t *length)
{
	const char *item = *list + strspn(*list, ",");

	*length = strcspn(item, ",");
	*list = item + *length;
	return *length ? item : NULL;
}

const char *sfit_next_name(struct sfit_pool *pool, const char **list)
{
	size_t length;
	const char *item = sfit_next_item(list, &length);

	return item ? sfit_pool_copy(pool, item, length) : NULL;
}

const char *sfit_join_patterns(struct sfit_pool *pool, const struct sfit_patterns *patterns,
			       const char *separator)
{
	struct sfit_text text = {0};

	for (size_t i = 0; i < patterns->count; i++)
		sfit_text_printf(&text, "%s%s", i ? separator : "", patterns->items[i].text);
	return sfit_pool_take(pool, &text);
}

bool sfit_list_has(const char *list, const char *item, size_t length)
{
	const char *other;
	size_t other_length;

	while ((other = sfit_next_item(&list, &other_length)))
		if (other_length == length && memcmp(other, item, length) == 0)
			return true;
	return false;
}

struct list_syntax {
	const char *separators;
	const char *suffixes; // start the part of an item, such as a count, that a pattern may omit
	bool has_host_ranges;
};

static const struct list_syntax *syntax_of(enum sfit_field field)
{
	static const struct list_syntax commas = {",", "", false};
	static const struct list_syntax others[SFIT_FIELD_COUNT] = {
		[SFIT_CONSTRAINT] = {",&|()[]", "*", false},
		[SFIT_PREFER] = {",&|()[]", "*", false},
		[SFIT_NODELIST] = {", \t\n[", "", true},
		[SFIT_EXCLUDE] = {", \t\n[", "", true},
		[SFIT_LICENSES] = {",;|", ":=*@", false},
		[SFIT_SPANK] = {",", "=", false},
		[SFIT_GRES] = {",", ":", false},
	};

	return others[field].separators ? &others[field] : &commas;
}

bool sfit_is_plain_item(enum sfit_field field, const char *value)
{
	const struct list_syntax *syntax = syntax_of(field);

	return !(sfit_fields[field].traits & SFIT_IS_LIST) ||
	       !(strpbrk(value, syntax->separators) || strpbrk(value, syntax->suffixes));
}

struct matcher {
	const struct sfit_patterns *patterns;
	enum sfit_field field;
	int64_t *effort;
	struct sfit_item_matches found;
	char item[ITEM_MAX + 1];
};

static bool matches_item(struct matcher *matcher, size_t length)
{
	matcher->item[length] = '\0';
	*matcher->effort -= 60 + 4 * (int64_t)length;
	return sfit_patterns_match(matcher->patterns, matcher->item, matcher->effort);
}

// False once the effort is spent.
static bool try_item(const char *item, size_t length, void *context)
{
	struct matcher *matcher = context;
	const char *suffix_starts = syntax_of(matcher->field)->suffixes;

	if (length > ITEM_MAX)
		return false;
	memcpy(matcher->item, item, length);
	bool matches = matches_item(matcher, length);

	while (!matches && *suffix_starts && *matcher->effort >= 0 && length--)
		if (strchr(suffix_starts, matcher->item[length]))
			matches = matches_item(matcher, length);
	matcher->found.any |= matches;
	matcher->found.all &= matches;
	return *matcher->effort >= 0;
}

static bool try_items(struct matcher *matcher, const char *value)
{
	const struct list_syntax *syntax = syntax_of(matcher->field);

	if (syntax->has_host_ranges)
		return sfit_each_host(value, try_item, matcher);
	for (size_t length; *(value += strspn(value, syntax->separators)); value += length) {
		bool is_count = *value == '*' && *syntax->suffixes == '*'; // as in "(a&b)*2"

		length = strcspn(value, syntax->separators);
		if (!is_count && !try_item(value, length, matcher))
			return false;
	}
	return true;
}

struct sfit_item_matches sfit_match_items(const struct sfit_patterns *patterns,
					  enum sfit_field field, const char *value, int64_t *effort)
{
	struct matcher matcher = {patterns, field, effort, {.all = true}, ""};

	if (!sfit_spend_on_text(effort, value, 10) || !try_items(&matcher, value))
		*effort = -1;
	return matcher.found;
}
