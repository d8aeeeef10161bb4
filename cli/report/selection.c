// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/selection.h"

#include "cli/output/progress.h"
#include "client/session.h"

#include <stdlib.h>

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

static bool keep(const struct sfit_attempt *job, void *context)
{
	struct sfit_selection *selection = context;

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

static int compare(const void *a, const void *b)
{
	return sfit_attempt_compare(*(struct sfit_attempt *const *)a,
				    *(struct sfit_attempt *const *)b);
}

// Job IDs wrap around, and whoever names one means its latest holder.
static bool had_its_id_earlier(const struct sfit_attempt *job, const struct sfit_attempt *later)
{
	return sfit_attempt_same_job(job, later) && job->uid != later->uid;
}

static void sort_and_weed(struct sfit_selection *selection, bool by_id)
{
	size_t kept = 0;

	if (selection->count)
		qsort(selection->job, selection->count, sizeof(struct sfit_attempt *), compare);
	for (size_t i = 0; i < selection->count; i++) {
		struct sfit_attempt *job = selection->job[i];

		while (kept && (sfit_attempt_compare(selection->job[kept - 1], job) == 0 ||
				(by_id && had_its_id_earlier(selection->job[kept - 1], job))))
			free(selection->job[--kept]);
		selection->job[kept++] = job;
	}
	selection->count = kept;
}

bool sfit_select(struct sfit_selection *selection, struct sfit_accounting *accounting,
		 const struct sfit_filter *filter, const struct sfit_jobid *ids, size_t id_count,
		 enum sfit_steps_wanted steps, struct sfit_text *why)
{
	const struct sfit_visitor visitor = {keep, selection, sfit_progress_set};

	sfit_progress_start();
	bool ok = id_count ? sfit_accounting_find(accounting, filter, ids, id_count, &visitor, why)
			   : sfit_accounting_walk(accounting, filter, steps, &visitor, why);
	sfit_progress_stop();
	sort_and_weed(selection, id_count > 0);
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

void sfit_selection_free(struct sfit_selection *selection)
{
	for (size_t i = 0; i < selection->count; i++)
		free(selection->job[i]);
	free(selection->job);
	*selection = (struct sfit_selection){0};
}
