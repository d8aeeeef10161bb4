// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/totals.h"

#include <search.h>
#include <string.h>

#define SFIT_ROW struct sfit_totals
#define PART(name, NAME) SFIT_CELL(name, .text = row->part[SFIT_BY_##NAME])

// clang-format off
PART(user, USER) PART(account, ACCOUNT) PART(partition, PARTITION) PART(name, NAME)
PART(kind, KIND) PART(qos, QOS) PART(day, DAY)

const struct sfit_column sfit_replay_groupings[SFIT_GROUPINGS + 1] = {
	SFIT_COLUMN(user, "USER", LONG_TEXT, ""),
	SFIT_COLUMN(account, "ACCOUNT", LONG_TEXT, ""),
	SFIT_COLUMN(partition, "PARTITION", LONG_TEXT, ""),
	SFIT_COLUMN(name, "NAME", LONG_TEXT, ""),
	SFIT_COLUMN(kind, "KIND", LONG_TEXT, ""),
	SFIT_COLUMN(qos, "QOS", LONG_TEXT, ""),
	SFIT_COLUMN(day, "DAY", WORD, ""),
};
// clang-format on

void sfit_add_to_totals(struct sfit_totals *totals, const struct sfit_logged_job *job)
{
	const bool runs_twice = sfit_runs_twice(job), has_figure = sfit_has_figure(job);
	const double hours = job->has_ended ? job->run.seconds / 3600.0 : 0;
	const double hours_lost = job->partition ? job->seconds_lost / 3600.0 : runs_twice * hours;
	const double gib_asked = (double)job->mib_asked * job->run.nodes / 1024;
	const double gib_reserved = (double)job->mib_reserved * job->run.nodes / 1024;

	totals->jobs += job->copies;
	totals->refused += job->is_refused ? job->copies : 0;
	totals->changed += job->origin && !job->is_refused ? job->copies : 0;
	totals->judged += has_figure;
	totals->unrecorded += has_figure && !job->has_record;
	totals->cut += job->given ? job->copies : 0;
	totals->not_judged += job->given && !has_figure && !sfit_needed_more(job) ? job->copies : 0;
	totals->retried += sfit_needed_more(job);
	totals->placed += job->partition != NULL;
	totals->requeued += runs_twice;
	totals->core_hours += job->run.cpus * hours;
	totals->core_hours_lost += job->run.cpus * hours_lost;
	totals->gib_hours_before += gib_asked * hours;
	totals->gib_hours_after +=
		gib_reserved * hours_lost + (runs_twice ? gib_asked : gib_reserved) * hours;
	totals->hours_gained += (double)(job->wait[SFIT_AS_ASKED] - job->wait[SFIT_SIZED]) / 3600;
}

static const char *part_of(const struct sfit_logged_job *job, enum sfit_grouping by,
			   struct sfit_phrase *day)
{
	static const enum sfit_field fields[] = {[SFIT_BY_ACCOUNT] = SFIT_ACCOUNT,
						 [SFIT_BY_PARTITION] = SFIT_PARTITION,
						 [SFIT_BY_NAME] = SFIT_JOB_NAME,
						 [SFIT_BY_KIND] = SFIT_NO_FIELD,
						 [SFIT_BY_QOS] = SFIT_QOS};

	if (by == SFIT_BY_USER)
		return job->words->user->name;
	if (by != SFIT_BY_DAY)
		return sfit_logged_word(job, fields[by]);
	*day = sfit_say_figure(SFIT_COLUMN_DATE, job->run.end);
	day->text[job->run.end ? strcspn(day->text, " ") : 0] = '\0';
	return day->text;
}

static int compare_parts(const void *left, const void *right)
{
	const char *const *a = ((const struct sfit_totals *)left)->part;
	const char *const *b = ((const struct sfit_totals *)right)->part;

	for (size_t i = 0; i < SFIT_GROUPINGS; i++)
		if (a[i] && strcmp(a[i], b[i]) != 0)
			return strcmp(a[i], b[i]);
	return 0;
}

static struct sfit_totals *new_group(const struct sfit_totals *model, const struct sfit_columns *by,
				     struct sfit_pool *pool)
{
	struct sfit_totals *group = sfit_pool_array(pool, 1, sizeof(*group));

	for (size_t i = 0; group && i < by->count; i++) {
		const char *part = by->column[i]->get(model).text;

		part = group->part[by->column[i] - sfit_replay_groupings] =
			sfit_pool_copy(pool, part, strlen(part));
		group->key = i ? sfit_pool_printf(pool, "%s/%s", group->key, part) : part;
	}
	return group;
}

struct sfit_totals **sfit_group_jobs(const struct sfit_joblog *joblog,
				     const struct sfit_columns *by, struct sfit_pool *pool,
				     size_t *count)
{
	struct sfit_totals **groups = NULL, model = {0};
	struct sfit_phrase day;
	void *tree = NULL;

	*count = 0;
	for (size_t i = 0; i < joblog->count && !pool->failed; i++) {
		const struct sfit_logged_job *job = &joblog->jobs[i];

		if (job->is_earlier)
			continue;
		for (size_t k = 0; k < by->count; k++) {
			const enum sfit_grouping grouping = by->column[k] - sfit_replay_groupings;

			model.part[grouping] = part_of(job, grouping, &day);
		}

		struct sfit_totals **found = tfind(&model, &tree, compare_parts);
		struct sfit_totals *group = found ? *found : new_group(&model, by, pool);

		if (!found) {
			SFIT_APPEND(pool, groups, *count, group);
			pool->failed |= group && !tsearch(group, &tree, compare_parts);
		}
		if (group)
			sfit_add_to_totals(group, job);
	}
	tdestroy(tree, sfit_keep_item);
	return groups;
}
