// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/span.h"

#include <ctype.h>
#include <string.h>

struct sfit_span sfit_span_trim(struct sfit_span span)
{
	while (span.length && isspace((unsigned char)span.start[span.length - 1]))
		span.length--;
	return span;
}

struct sfit_span sfit_span_cut(struct sfit_span *rest, char separator)
{
	const char *found = memchr(rest->start, separator, rest->length);
	struct sfit_span head = {rest->start, found ? (size_t)(found - rest->start) : rest->length};
	size_t taken = head.length + (found != NULL);

	rest->start += taken;
	rest->length -= taken;
	return head;
}
