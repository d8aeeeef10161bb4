// SPDX-License-Identifier: GPL-2.0-or-later
// Part of a text, borrowed and not terminated.
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

struct sfit_span {
	const char *start;
	size_t length;
};

static inline bool sfit_span_is(struct sfit_span span, const char *string)
{
	return span.length && strlen(string) == span.length &&
	       memcmp(span.start, string, span.length) == 0;
}

// Without the white space at its end.
static inline struct sfit_span sfit_span_trim(struct sfit_span span)
{
	while (span.length && isspace((unsigned char)span.start[span.length - 1]))
		span.length--;
	return span;
}

// Takes from `rest` what comes before the first `separator`, or all of it, and drops the separator.
static inline struct sfit_span sfit_span_cut(struct sfit_span *rest, char separator)
{
	const char *found = memchr(rest->start, separator, rest->length);
	struct sfit_span head = {rest->start, found ? (size_t)(found - rest->start) : rest->length};
	size_t taken = head.length + (found != NULL);

	rest->start += taken;
	rest->length -= taken;
	return head;
}
