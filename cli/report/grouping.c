// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/grouping.h"

#include "cli/output/memory.h"

#include <search.h>
#include <string.h>

#define SFIT_ROW struct sfit_group
#define PART(name, NAME)                                                                           \
	SFIT_CELL(name, .text = row->part[SFIT_BY_##NAME] ? row->part[SFIT_BY_##NAME] : "")

// clang-format off
PART(user, USER) PART(account, ACCOUNT) PART(partition, PARTITION) PART(name, NAME)
PART(kind, KIND) PART(qos, QOS) PART(day, DAY)

const struct sfit_column sfit_groupings[SFIT_GROUPINGS + 1] = {
	SFIT_COLUMN(user, "USER", LONG_TEXT, ""),
	SFIT_COLUMN(account, "ACCOUNT", LONG_TEXT, ""),
	SFIT_COLUMN(partition, "PARTITION", LONG_TEXT, ""),
	SFIT_COLUMN(name, "NAME", LONG_TEXT, ""),
	SFIT_COLUMN(kind, "KIND", LONG_TEXT, ""),
	SFIT_COLUMN(qos, "QOS", LONG_TEXT, ""),
	SFIT_COLUMN(day, "DAY", WORD, ""),
};
// clang-format on

bool sfit_groupings_read(struct sfit_columns *by, const char *list, struct sfit_text *why)
{
	return sfit_columns_add(by, sfit_groupings, list, false, NULL) ||
	       sfit_fail(why, "--by takes user, account, partition, name, kind, qos or day, or "
			      "several with commas");
}

static int compare_parts(const void *left, const void *right)
{
	const struct sfit_group *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; i < SFIT_GROUPINGS && !order; i++)
		order = a->part[i] ? strcmp(a->part[i], b->part[i]) : 0;
	return order;
}

void *sfit_group_for(struct sfit_groups *groups, const struct sfit_group *model, size_t size)
{
	struct sfit_group **found = tfind(model, &groups->tree, compare_parts);

	if (found)
		return *found;

	struct sfit_group *group = sfit_alloc(1, size);

	for (size_t i = 0; i < groups->by.count; i++) {
		const enum sfit_grouping by = groups->by.column[i] - sfit_groupings;

		group->part[by] = sfit_string("%s", model->part[by]);
		group->key =
			i ? sfit_string("%s/%s", group->key, group->part[by]) : group->part[by];
	}
	sfit_check_memory(tsearch(group, &groups->tree, compare_parts));
	SFIT_PUSH(groups->rows, groups->count, group);
	return group;
}
