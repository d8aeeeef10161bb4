// SPDX-License-Identifier: GPL-2.0-or-later
// Part of a text, borrowed and not terminated.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct sfit_span {
	const char *start;
	size_t length;
};

bool sfit_span_is(struct sfit_span span, const char *string);

// Without the white space at its end.
struct sfit_span sfit_span_trim(struct sfit_span span);

// Takes from `rest` what comes before the first `separator`, or all of it, and drops the separator.
struct sfit_span sfit_span_cut(struct sfit_span *rest, char separator);
