// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/selection.h"

#include "cli/output/progress.h"
#include "client/session.h"

#include <stdlib.h>
#include <string.h>

struct sfit_accounting *sfit_connect(struct sfit_text *why)
{
	// This has to come before the first thread.
	if (!sfit_client_init(why))
		return NULL;

	sfit_progress_start();
	struct sfit_accounting *accounting = sfit_accounting_open(why);
	sfit_progress_stop();
	return accounting;
}

bool sfit_selection_add(struct sfit_selection *selection, const struct sfit_attempt *job)
{
	if (selection->count == selection->capacity) {
		size_t capacity = selection->capacity * 2 + 16;
		void *grown = reallocarray(selection->job, capacity, sizeof(struct sfit_attempt *));

		if (!grown)
			return false;
		selection->job = grown;
		selection->capacity = capacity;
	}

	struct sfit_attempt *copy = sfit_attempt_copy(job);
	if (copy)
		selection->job[selection->count++] = copy;
	return copy;
}

static bool keep(const struct sfit_attempt *job, void *selection)
{
	return sfit_selection_add(selection, job);
}

static int compare(const void *a, const void *b)
{
	return sfit_attempt_compare(*(struct sfit_attempt *const *)a,
				    *(struct sfit_attempt *const *)b);
}

static void sort_unique(struct sfit_selection *selection)
{
	size_t kept = 0;

	if (selection->count)
		qsort(selection->job, selection->count, sizeof(struct sfit_attempt *), compare);
	for (size_t i = 0; i < selection->count; i++) {
		if (kept && sfit_attempt_compare(selection->job[kept - 1], selection->job[i]) == 0)
			free(selection->job[--kept]);
		selection->job[kept++] = selection->job[i];
	}
	selection->count = kept;
}

// Of an array, only the one task that has the array's ID as its own.
static bool holds(const struct sfit_attempt *job, const struct sfit_jobid *id)
{
	if (id->array_task == SFIT_NO_INDEX && id->het_offset == SFIT_NO_INDEX)
		return job->raw_id == id->id;
	return sfit_jobid_matches(id, job);
}

// The last job with the ID that was submitted before that time, or NULL.
static const struct sfit_attempt *holder_before(const struct sfit_selection *selection,
						const struct sfit_jobid *id, time_t time)
{
	const struct sfit_attempt *latest = NULL;

	for (size_t i = 0; i < selection->count; i++) {
		const struct sfit_attempt *job = selection->job[i];

		if (holds(job, id) && job->submit < time &&
		    (!latest || job->submit > latest->submit))
			latest = job;
	}
	return latest;
}

// Job IDs wrap around. An ID on the command line means the latest job that had it.
static void drop_earlier_holders(struct sfit_selection *selection, const struct sfit_jobid *id)
{
	const struct sfit_attempt *first = holder_before(selection, id, INT64_MAX);
	const struct sfit_attempt *earlier = NULL;
	size_t kept = 0;

	while (first && (earlier = holder_before(selection, id, first->submit)) &&
	       sfit_attempt_same_job(earlier, first))
		first = earlier;
	if (!earlier)
		return;
	if (earlier->uid == first->uid) {
		selection->reused_id = id->id;
		selection->reused_at = first->submit;
	}

	// The components of one job may be submitted a moment apart.
	time_t until = earlier->submit + (first->submit - earlier->submit) / 2;
	for (size_t i = 0; i < selection->count; i++) {
		if (selection->job[i]->submit <= until && sfit_jobid_matches(id, selection->job[i]))
			free(selection->job[i]);
		else
			selection->job[kept++] = selection->job[i];
	}
	selection->count = kept;
}

bool sfit_select(struct sfit_selection *selection, struct sfit_accounting *accounting,
		 const struct sfit_filter *filter, const struct sfit_jobid *ids, size_t id_count,
		 enum sfit_steps_wanted steps, struct sfit_text *why)
{
	const struct sfit_visitor visitor = {
		.visit = keep, .context = selection, .progress = sfit_progress_set};

	sfit_progress_start();
	bool ok = id_count ? sfit_accounting_find(accounting, filter, ids, id_count, &visitor, why)
			   : sfit_accounting_walk(accounting, filter, steps, &visitor, why);
	sfit_progress_stop();
	sort_unique(selection);
	for (size_t i = 0; i < id_count; i++)
		drop_earlier_holders(selection, &ids[i]);
	return ok;
}

const struct sfit_attempt *sfit_selection_find(const struct sfit_selection *selection,
					       const struct sfit_jobid *id)
{
	for (size_t i = selection->count; i-- > 0;) {
		if (sfit_jobid_matches(id, selection->job[i]))
			return selection->job[i];
	}
	return NULL;
}

bool sfit_selection_shares(const struct sfit_selection *selection,
			   bool (*same)(const struct sfit_attempt *, const struct sfit_attempt *))
{
	for (size_t i = 1; i < selection->count; i++) {
		if (!same(selection->job[i - 1], selection->job[i]))
			return false;
	}
	return true;
}

bool sfit_same_user(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return a->uid == b->uid;
}

bool sfit_same_cluster(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return strcmp(a->cluster, b->cluster) == 0;
}

void sfit_selection_free(struct sfit_selection *selection)
{
	for (size_t i = 0; i < selection->count; i++) {
		free(selection->job[i]->advice);
		free(selection->job[i]->record_so_far);
		free(selection->job[i]);
	}
	free(selection->job);
	*selection = (struct sfit_selection){0};
}
