// SPDX-License-Identifier: GPL-2.0-or-later
// Single questions to slurmdbd.
#pragma once

#include "cli/accounting/query.h"
#include "client/row.h"
#include "client/database.h"

struct sfit_accounting {
	struct sfit_database database;
	struct sfit_gpu_tres gpu_tres;
	SFIT_LIST *qos;	 // NULL until a name is wanted
	SFIT_LIST *tres; // likewise
};

struct sfit_fetched {
	SFIT_LIST *list;
	slurmdb_job_rec_t **row;
	size_t count;
	bool too_wide; // the question failed because of slurmdbd's MaxQueryTimeRange
};

struct sfit_window {
	unsigned states;
	time_t from, to;
	bool with_steps; // but only those that ran between the two times
};

// The filter's jobs that were in one of the states between the two times; for a final state, that
// ended so between them. With no states, those that were eligible or running.
bool sfit_fetch_window(struct sfit_accounting *accounting, const struct sfit_filter *filter,
		       const struct sfit_window *window, struct sfit_fetched *rows,
		       struct sfit_text *why);

// The filter's jobs with these IDs, with steps, whatever their times and states.
bool sfit_fetch_ids(struct sfit_accounting *accounting, const struct sfit_filter *filter,
		    const struct sfit_jobid *ids, size_t count, struct sfit_fetched *rows,
		    struct sfit_text *why);

void sfit_fetched_free(struct sfit_fetched *rows);
