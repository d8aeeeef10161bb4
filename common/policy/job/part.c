// SPDX-License-Identifier: GPL-2.0-or-later
// fnmatch() cannot say where a part of its pattern matched, so it is used only for [...].
#include "common/policy/job/part.h"

#include <fnmatch.h>
#include <stdio.h>

#define CLASS_BYTES_MAX 256

// The length of the glob's element at `at`: a character, an escaped one, or a class in brackets.
static size_t element_length(const char *at, const char *end)
{
	if (*at == '\\' && at + 1 < end)
		return 2;
	if (*at != '[' || end - at < 3)
		return 1;
	// The first member of a class may be ], and a member may be a name such as [:digit:].
	const char *first = at + 1 + (at[1] == '!' || at[1] == '^');
	bool is_in_name = false;

	for (const char *member = first; member < end; member++) {
		if (*member == ']' && member > first && !is_in_name)
			return (size_t)(member + 1 - at);
		if (*member == ']' || (*member == ':' && member[-1] == '[' && member > first))
			is_in_name = *member == ':';
	}
	return 1;
}

static bool element_matches(const char *element, size_t length, char character, int64_t *effort)
{
	char class[CLASS_BYTES_MAX];

	if (length <= 2)
		return *element == '?' || element[length - 1] == character;
	*effort -= 150 + 10 * (int64_t)length;
	snprintf(class, sizeof(class), "%.*s", (int)length, element);
	return fnmatch(class, (char[]){character, '\0'}, 0) == 0;
}

bool sfit_marks_part(struct sfit_span glob)
{
	const char *end = glob.start + glob.length, *wanted = "()";

	for (const char *at = glob.start; at < end; at += element_length(at, end))
		if ((*at == '(' || *at == ')') && *at != *wanted++)
			return false;
	return !*wanted;
}

bool sfit_match_part(struct sfit_span glob, const char *word, struct sfit_span *part,
		     int64_t *effort)
{
	const char *at = glob.start, *end = at + glob.length;
	const char *after_star = NULL, *star_took = NULL; // of the last * so far

	*part = (struct sfit_span){word, 0};
	while ((at < end || *word) && (*effort -= 5) >= 0) {
		size_t length = at < end ? element_length(at, end) : 0;

		if (length && *at == '(') {
			part->start = word;
		} else if (length && *at == ')') {
			part->length = (size_t)(word - part->start);
		} else if (length && *at == '*') {
			after_star = at + 1;
			star_took = word;
		} else if (length && *word && element_matches(at, length, *word, effort)) {
			word++;
		} else if (after_star && *star_took) {
			at = after_star;
			word = ++star_took;
			continue;
		} else {
			return false;
		}
		at += length;
	}
	return *effort >= 0;
}
