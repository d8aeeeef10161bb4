// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/totals.h"

#include <search.h>
#include <string.h>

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

struct sfit_groups sfit_group_jobs(const struct sfit_joblog *joblog, const struct sfit_columns *by)
{
	struct sfit_groups groups = {.by = *by};
	struct sfit_group model = {0};
	struct sfit_phrase day;

	for (size_t i = 0; i < joblog->count; i++) {
		const struct sfit_logged_job *job = &joblog->jobs[i];

		if (job->is_earlier)
			continue;
		for (size_t k = 0; k < by->count; k++) {
			const enum sfit_grouping grouping = by->column[k] - sfit_groupings;

			model.part[grouping] = part_of(job, grouping, &day);
		}
		sfit_add_to_totals(sfit_group_for(&groups, &model, sizeof(struct sfit_totals)),
				   job);
	}
	tdestroy(groups.tree, sfit_keep_item);
	groups.tree = NULL;
	return groups;
}
