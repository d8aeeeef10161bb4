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
};

// The filter's jobs with these IDs, or with no IDs, all of its jobs.
bool sfit_select(struct sfit_selection *selection, struct sfit_accounting *accounting,
		 const struct sfit_filter *filter, const struct sfit_jobid *ids, size_t id_count,
		 enum sfit_steps_wanted steps, struct sfit_text *why);

// The last job that the ID names, or NULL.
const struct sfit_attempt *sfit_selection_find(const struct sfit_selection *selection,
					       const struct sfit_jobid *id);

void sfit_selection_free(struct sfit_selection *selection);
