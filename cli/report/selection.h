// SPDX-License-Identifier: GPL-2.0-or-later
// The jobs that a report is about.
#pragma once

#include "cli/accounting/query.h"

// sfit_accounting_open(), with a sign of progress if slurmdbd is slow to answer.
struct sfit_accounting *sfit_connect(struct sfit_text *why);

// Start from {0}.
struct sfit_selection {
	struct sfit_attempt **job; // in the order of sfit_attempt_compare(), each once
	size_t count;
	size_t capacity;

	// An ID that was named and that an earlier job of its owner had too, or 0.
	uint32_t reused_id;
	time_t reused_at;
};

// The filter's jobs with these IDs, or with no IDs, all of its jobs.
bool sfit_select(struct sfit_selection *selection, struct sfit_accounting *accounting,
		 const struct sfit_filter *filter, const struct sfit_jobid *ids, size_t id_count,
		 enum sfit_steps_wanted steps, struct sfit_text *why);

// The last job that the ID names, or NULL.
const struct sfit_attempt *sfit_selection_find(const struct sfit_selection *selection,
					       const struct sfit_jobid *id);

// Adds a copy at the end. False if memory ran out.
bool sfit_selection_add(struct sfit_selection *selection, const struct sfit_attempt *job);

// Whether each job has that in common with the next.
bool sfit_selection_shares(const struct sfit_selection *selection,
			   bool (*same)(const struct sfit_attempt *, const struct sfit_attempt *));
bool sfit_same_user(const struct sfit_attempt *a, const struct sfit_attempt *b);
bool sfit_same_cluster(const struct sfit_attempt *a, const struct sfit_attempt *b);

void sfit_selection_free(struct sfit_selection *selection);
