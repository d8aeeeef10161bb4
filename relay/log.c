// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/log.h"

#include <stdio.h>

void sfit_log(const char *prefix, const char *format, ...)
{
	struct sfit_text line = {0};
	va_list args;

	va_start(args, format);
	sfit_text_vprintf(&line, format, args);
	va_end(args);
	fprintf(stderr, "%s%s\n", prefix, sfit_text_str(&line));
	sfit_text_free(&line);
}
