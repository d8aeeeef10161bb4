// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/pattern.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ITEM_MAX 1024
#define DIGITS_MAX 9
#define BRACKETS_MAX 8

struct sfit_subject sfit_subject_of(const char *text)
{
	struct sfit_subject subject = {.text = text};

	// Blind to case, so that one hash serves both kinds of pattern.
	for (; text[subject.length]; subject.length++)
		subject.hash = subject.hash * 31 + ((unsigned char)text[subject.length] | 0x20);
	return subject;
}

struct sfit_pattern sfit_pattern_of(const char *text, bool ignores_case)
{
	struct sfit_pattern pattern = {text, sfit_subject_of(text).hash, 0, SFIT_GLOB,
				       ignores_case};
	size_t plain = strcspn(text, "*?[\\");

	if (!text[plain]) {
		pattern.kind = SFIT_LITERAL;
	} else if (strcmp(text + plain, "*") == 0 && plain <= UINT16_MAX) {
		pattern.kind = SFIT_PREFIX;
		pattern.prefix_length = (uint16_t)plain;
	}
	return pattern;
}

bool sfit_pattern_matches(const struct sfit_pattern *pattern, const struct sfit_subject *subject)
{
	size_t length = pattern->kind == SFIT_PREFIX ? pattern->prefix_length : subject->length + 1;

	if (pattern->kind == SFIT_GLOB)
		return fnmatch(pattern->text, subject->text,
			       pattern->ignores_case ? FNM_CASEFOLD : 0) == 0;
	if (pattern->ignores_case)
		return strncasecmp(pattern->text, subject->text, length) == 0;
	return strncmp(pattern->text, subject->text, length) == 0;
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

// What starts the part of an item that a pattern may leave out.
static const char *qualifiers(enum sfit_field field)
{
	if (is_features(field))
		return "*";
	if (field == SFIT_LICENSES)
		return ":=*@";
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
	*matcher->effort -= (int64_t)((length + 16) * matcher->patterns->count);
	struct sfit_subject subject = sfit_subject_of(matcher->item);

	return *matcher->effort >= 0 && sfit_patterns_match(matcher->patterns, &subject);
}

static void try_item(struct matcher *matcher, size_t length)
{
	bool matches = matches_item(matcher, length);

	while (!matches && length--)
		if (strchr(qualifiers(matcher->field), matcher->item[length]))
			matches = matches_item(matcher, length);
	matcher->found.any |= matches;
	matcher->found.all &= matches;
}

static void give_up(struct matcher *matcher)
{
	*matcher->effort = -1;
}

static bool read_host_number(const char **at, long *number, int *width)
{
	*width = (int)strspn(*at, "0123456789");
	if (*width == 0 || *width > DIGITS_MAX)
		return false;
	*number = strtol(*at, NULL, 10);
	*at += *width;
	return true;
}

// Tries every host of "n[01-03,7]x[1-2]", from `at` to `end`, after the first `length` bytes.
static void try_hosts(struct matcher *matcher, size_t length, const char *at, const char *end,
		      int depth)
{
	for (; at < end && *at != '[' && length < ITEM_MAX; at++)
		matcher->item[length++] = *at;
	if (at == end) {
		try_item(matcher, length);
		return;
	}
	const char *close = memchr(at, ']', end - at);

	if (!close || length + DIGITS_MAX > ITEM_MAX || depth == BRACKETS_MAX)
		give_up(matcher);
	while (*matcher->effort >= 0 && at++ < close) {
		long first = 0, last;
		int width, last_width;
		bool is_good = read_host_number(&at, &first, &width);

		last = first;
		if (is_good && *at == '-') {
			at++;
			is_good = read_host_number(&at, &last, &last_width);
		}
		if (!is_good || last < first || (*at != ',' && at != close))
			give_up(matcher);
		for (; first <= last && *matcher->effort >= 0; first++) {
			int added = snprintf(matcher->item + length, DIGITS_MAX + 1, "%0*ld", width,
					     first);

			try_hosts(matcher, length + added, close + 1, end, depth + 1);
		}
	}
}

// Commas between a host list's brackets separate nothing.
static size_t item_length(enum sfit_field field, const char *at)
{
	size_t length = 0;

	if (!is_hosts(field))
		return strcspn(at, separators(field));
	for (bool inside = false; at[length]; length++) {
		if (at[length] == '[' || at[length] == ']')
			inside = at[length] == '[';
		else if (!inside && strchr(separators(field), at[length]))
			break;
	}
	return length;
}

struct sfit_item_matches sfit_match_items(const struct sfit_patterns *patterns,
					  enum sfit_field field, const char *value, int64_t *effort)
{
	struct matcher matcher = {patterns, field, effort, {.all = true}, ""};

	*effort -= (int64_t)strlen(value);
	while (*effort >= 0 && *(value += strspn(value, separators(field)))) {
		size_t length = item_length(field, value);

		if (is_hosts(field)) {
			try_hosts(&matcher, 0, value, value + length, 0);
		} else if (length > ITEM_MAX) {
			give_up(&matcher);
		} else if (*value != '*' || !is_features(field)) { // the count of "(a&b)*2"
			memcpy(matcher.item, value, length);
			try_item(&matcher, length);
		}
		value += length;
	}
	return matcher.found;
}
