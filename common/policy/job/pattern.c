// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/pattern.h"

#include "common/policy/job/hosts.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#define ITEM_MAX 1024

struct sfit_pattern sfit_pattern_of(const char *text, bool ignores_case)
{
	struct sfit_pattern pattern = {text, SFIT_LITERAL, strcspn(text, "*?[\\"), ignores_case};

	if (text[pattern.plain_length])
		pattern.kind =
			strcmp(text + pattern.plain_length, "*") == 0 ? SFIT_PREFIX : SFIT_GLOB;
	return pattern;
}

bool sfit_patterns_match(const struct sfit_patterns *patterns, const char *text, int64_t *effort)
{
	for (size_t i = 0; i < patterns->count && *effort >= 0; i++) {
		const struct sfit_pattern *pattern = &patterns->items[i];
		size_t length = pattern->plain_length + (pattern->kind == SFIT_LITERAL);

		*effort -= 2 + (int64_t)length / 16;
		if ((pattern->ignores_case ? strncasecmp : strncmp)(pattern->text, text, length))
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

bool sfit_list_has(const char *list, const char *item, size_t length)
{
	const char *other;
	size_t other_length;

	while ((other = sfit_next_item(&list, &other_length)))
		if (other_length == length && memcmp(other, item, length) == 0)
			return true;
	return false;
}

static bool is_features(enum sfit_field field)
{
	return field == SFIT_CONSTRAINT || field == SFIT_PREFER;
}

static bool is_hosts(enum sfit_field field)
{
	return field == SFIT_NODELIST || field == SFIT_EXCLUDE;
}

static const char *separators(enum sfit_field field)
{
	if (is_features(field))
		return ",&|()[]";
	if (is_hosts(field))
		return ", \t\n";
	return field == SFIT_LICENSES ? ",;|" : ",";
}

// The characters that start an item's suffix, such as a count. A pattern may leave the suffix out.
static const char *qualifiers(enum sfit_field field)
{
	if (is_features(field))
		return "*";
	if (field == SFIT_LICENSES)
		return ":=*@";
	if (field == SFIT_SPANK)
		return "=";
	return field == SFIT_GRES ? ":" : "";
}

bool sfit_is_plain_item(enum sfit_field field, const char *value)
{
	if (!(sfit_fields[field].traits & SFIT_IS_LIST))
		return true;
	return !strpbrk(value, separators(field)) && !strpbrk(value, qualifiers(field)) &&
	       !(is_hosts(field) && strchr(value, '['));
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
	const char *suffix_starts = qualifiers(matcher->field);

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
	enum sfit_field field = matcher->field;

	if (is_hosts(field))
		return sfit_each_host(value, try_item, matcher);
	for (size_t length; *(value += strspn(value, separators(field))); value += length) {
		bool is_count = *value == '*' && is_features(field); // as in "(a&b)*2"

		length = strcspn(value, separators(field));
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
