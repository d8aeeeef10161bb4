// SPDX-License-Identifier: GPL-2.0-or-later
// Part of a text, borrowed and not terminated, and taking one apart. Nothing here allocates.
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

struct sfit_span {
	const char *start;
	size_t length;
};

static inline struct sfit_span sfit_span_of(const char *string)
{
	return (struct sfit_span){string, strlen(string)};
}

// At most the first `most` bytes of a string, which may be NULL.
static inline struct sfit_span sfit_span_bounded(const char *string, size_t most)
{
	return (struct sfit_span){string ? string : "", string ? strnlen(string, most) : 0};
}

static inline bool sfit_span_is(struct sfit_span span, const char *string)
{
	return span.length && strlen(string) == span.length &&
	       memcmp(span.start, string, span.length) == 0;
}

// Makes a string of the span. False if that had to be cut short to fit in `size` bytes.
static inline bool sfit_span_copy(struct sfit_span span, char *string, size_t size)
{
	const size_t length = span.length < size ? span.length : size - 1;

	*(char *)mempcpy(string, span.start, length) = '\0';
	return length == span.length;
}

// Without the white space at its end.
static inline struct sfit_span sfit_span_trim(struct sfit_span span)
{
	while (span.length && isspace((unsigned char)span.start[span.length - 1]))
		span.length--;
	return span;
}

// `rest` must have that many bytes.
static inline struct sfit_span sfit_span_take(struct sfit_span *rest, size_t length)
{
	rest->start += length;
	rest->length -= length;
	return (struct sfit_span){rest->start - length, length};
}

// Takes from `rest` what comes before the first `separator`, or all of it, and drops the separator.
static inline struct sfit_span sfit_span_cut(struct sfit_span *rest, char separator)
{
	const char *found = memchr(rest->start, separator, rest->length);
	struct sfit_span head = {rest->start, found ? (size_t)(found - rest->start) : rest->length};

	sfit_span_take(rest, head.length + (found != NULL));
	return head;
}

static inline struct sfit_span sfit_span_take_while(struct sfit_span *rest, bool (*wanted)(char))
{
	size_t length = 0;

	while (length < rest->length && wanted(rest->start[length]))
		length++;
	return sfit_span_take(rest, length);
}

// Drops the prefix. False if `rest` does not start with it.
static inline bool sfit_span_skip(struct sfit_span *rest, const char *prefix)
{
	size_t length = strlen(prefix);

	return rest->length >= length && memcmp(rest->start, prefix, length) == 0 &&
	       sfit_span_take(rest, length).length;
}

// Drops all up to the end of the first `marker`. False if there is no marker.
static inline bool sfit_span_skip_past(struct sfit_span *rest, const char *marker)
{
	const char *found = memmem(rest->start, rest->length, marker, strlen(marker));

	return found && sfit_span_take(rest, (size_t)(found - rest->start) + strlen(marker)).length;
}

// All of the text if it has no such marker.
static inline struct sfit_span sfit_span_before(struct sfit_span text, const char *marker)
{
	const char *found = memmem(text.start, text.length, marker, strlen(marker));

	return found ? sfit_span_take(&text, (size_t)(found - text.start)) : text;
}

// What follows the last slash.
static inline struct sfit_span sfit_span_basename(struct sfit_span path)
{
	const char *slash = memrchr(path.start, '/', path.length);

	if (slash)
		sfit_span_take(&path, (size_t)(slash + 1 - path.start));
	return path;
}
