// SPDX-License-Identifier: GPL-2.0-or-later
// The input's lines are a job's name, comment, directory and submit line. A workflow's names are
// printed into configs without quoting, so they must have nothing that needs it.
#include "common/sizing/kind.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_" SFIT_KIND_GAP

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// On its own, so that the sanitizer sees a read past its end.
static char *copy(const char *text)
{
	return text ? strdup(text) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup(size ? (const char *)data : "", size), *rest = text;
	char *name = copy(strsep(&rest, "\n"));
	char *comment = copy(strsep(&rest, "\n"));
	char *directory = copy(strsep(&rest, "\n"));
	char *line = copy(rest);
	struct sfit_kind kind = sfit_kind_of(name, comment, line, directory);

	if (kind.name[SFIT_KIND_SIZE - 1] || (kind.workflow && !kind.is_label &&
					      (!*kind.name || kind.name[strspn(kind.name, PLAIN)])))
		abort();
	free(line);
	free(directory);
	free(comment);
	free(name);
	free(text);
	return 0;
}
