// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/advice/kind.h"

#include <ctype.h>
#include <string.h>

struct sfit_kind sfit_kind_of(const char *job_name, const char *comment, const char *submit_line)
{
	struct sfit_kind kind = {0};
	size_t length = 0;

	(void)comment;
	(void)submit_line;
	for (size_t i = 0; job_name && job_name[i] && i + 1 < sizeof(kind.name); i++)
		if (!isdigit((unsigned char)job_name[i]))
			kind.name[length++] = job_name[i];
	while (length && strchr("_-.", kind.name[length - 1]))
		kind.name[--length] = '\0';
	return kind;
}
