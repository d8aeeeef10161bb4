// SPDX-License-Identifier: GPL-2.0-or-later
// Whatever parses as a time or a size must read back the same from each of its formats.
#include "common/util/units.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_back(const char *(*parse)(const char *, int64_t *), struct sfit_label label,
		      int64_t wanted)
{
	int64_t value;
	const char *fault = parse(label.text, &value);

	// Rounding up may have taken the very largest values out of range.
	if (wanted < 0 || (fault ? wanted < INT64_MAX / 2048 : value != wanted))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup(size ? (const char *)data : "", size);
	int64_t value;

	if (!text)
		return 0;
	if (!sfit_parse_time(text, &value)) {
		read_back(sfit_parse_time, sfit_format_time(value), value);
		read_back(sfit_parse_time, sfit_format_duration(value), value);
	}
	if (!sfit_parse_size(text, &value))
		read_back(sfit_parse_size, sfit_format_size(value), value);
	sfit_parse_integer(text, &value);
	free(text);
	return 0;
}
