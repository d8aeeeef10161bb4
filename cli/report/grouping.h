// SPDX-License-Identifier: GPL-2.0-or-later
// The --by of `sfit top` and `sfit replay`.
#pragma once

#include "cli/output/columns.h"

enum sfit_grouping {
	SFIT_BY_USER,
	SFIT_BY_ACCOUNT,
	SFIT_BY_PARTITION,
	SFIT_BY_NAME,
	SFIT_BY_KIND,
	SFIT_BY_QOS,
	SFIT_BY_DAY,
	SFIT_GROUPINGS
};

// The first member of a row of sums.
struct sfit_group {
	const char *key;		  // the parts, with slashes between them
	const char *part[SFIT_GROUPINGS]; // NULL for those that do not group
};

// The columns that --by can name, in the order of enum sfit_grouping.
extern const struct sfit_column sfit_groupings[];

// Start from {0}, with `by`. The rows last until the command exits.
struct sfit_groups {
	struct sfit_columns by; // of sfit_groupings
	const void **rows;
	size_t count;
	void *tree; // of the rows, by their parts
};

bool sfit_groupings_read(struct sfit_columns *by, const char *list, struct sfit_text *why);

// The row with the model's parts. A new one has `size` bytes, and is otherwise zero.
void *sfit_group_for(struct sfit_groups *groups, const struct sfit_group *model, size_t size);
