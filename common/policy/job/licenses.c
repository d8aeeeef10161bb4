// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/licenses.h"

#include <stdio.h>
#include <stdlib.h>

#define SEPARATORS ",;|"

// Reads what follows a name, as slurmctld's _build_license_list() does: "(NODES)" and ":COUNT".
static int64_t read_count(const char **at)
{
	char *end;

	if (**at == '(')
		*at += strcspn(*at, ")");
	*at += strcspn(*at, SEPARATORS ":=");
	if (**at != ':' && **at != '=')
		return 1;
	int32_t count = (int32_t)strtol(*at + 1, &end, 10);

	*at = end + strcspn(end, SEPARATORS);
	return *at == end && count >= 0 ? count : SFIT_UNLIMITED;
}

int64_t sfit_count_licenses(const struct sfit_patterns *names, const char *list, int64_t *effort)
{
	int64_t total = 0;
	char name[256];

	if (!sfit_spend_on_text(effort, list, 10))
		return 0;
	while (*(list += strspn(list, SEPARATORS)) && (*effort -= 100) >= 0) {
		size_t length = strcspn(list, SEPARATORS ":=(");

		snprintf(name, sizeof(name), "%.*s", (int)length, list);
		list += length;
		int64_t count = read_count(&list);

		if (sfit_match_items(names, SFIT_LICENSES, name, effort).any)
			total = count > SFIT_UNLIMITED - total ? SFIT_UNLIMITED : total + count;
	}
	return total;
}
