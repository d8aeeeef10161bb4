// SPDX-License-Identifier: GPL-2.0-or-later
// Part of a text, borrowed and not terminated.
#pragma once

#include <stdbool.h>
#include <string.h>

struct sfit_span {
	const char *start;
	size_t length;
};

static inline bool sfit_span_is(struct sfit_span span, const char *string)
{
	return span.length && span.start[0] == string[0] && strlen(string) == span.length &&
	       memcmp(span.start, string, span.length) == 0;
}

// Without the white space at its end.
struct sfit_span sfit_span_trim(struct sfit_span span);

// Takes from `rest` what comes before the first `separator`, or all of it, and drops the separator.
struct sfit_span sfit_span_cut(struct sfit_span *rest, char separator);
