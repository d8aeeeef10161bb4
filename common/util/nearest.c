// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/nearest.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define NAME_MAX_LENGTH 32

// Insertions, deletions, replacements and swaps of neighbours.
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a), columns = strlen(b);
	uint8_t cost[NAME_MAX_LENGTH + 1][NAME_MAX_LENGTH + 1] = {{0}};

	for (size_t i = 0; i <= rows; i++) {
		for (size_t k = 0; k <= columns; k++) {
			size_t best = i + k;

			if (i && k) {
				best = MIN(cost[i - 1][k], cost[i][k - 1]) + 1;
				best = MIN(best, cost[i - 1][k - 1] + (a[i - 1] != b[k - 1]));
			}
			if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
				best = MIN(best, cost[i - 2][k - 2] + 1);
			cost[i][k] = (uint8_t)best;
		}
	}
	return cost[rows][columns];
}

const char *sfit_nearest_name(const char *text, const char *const *names, size_t count)
{
	char typed[NAME_MAX_LENGTH + 1] = "";
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	text += strspn(text, "-");
	for (size_t i = 0; text[i] && i < NAME_MAX_LENGTH; i++)
		typed[i] = (char)(text[i] == '_' ? '-' : tolower((unsigned char)text[i]));
	for (size_t i = 0; i < count; i++) {
		if (!names[i])
			continue;
		size_t distance = edit_distance(typed, names[i]);

		if (distance > (strlen(typed) + 2) / 3) {
			if (strlen(typed) < 3 ||
			    !(strstr(typed, names[i]) || strstr(names[i], typed)))
				continue;
			distance += NAME_MAX_LENGTH;
		}
		if (distance < least) {
			least = distance;
			nearest = names[i];
		}
	}
	return nearest;
}
