// SPDX-License-Identifier: GPL-2.0-or-later
// Reads jobs from slurmdbd, by time window or by ID, for the command and the relay.
#pragma once

#include "client/filter.h"

// With 200 or more values in a list, MySQL and MariaDB only estimate what an index would find.
// Most jobs are in no array, so that estimate makes them read the whole table.
#define SFIT_IDS_PER_QUERY 190

// Start from {0}, and open `database`.
struct sfit_accounting {
	struct sfit_database database;
	bool is_background; // pause after each query, to leave slurmdbd half of the time
	struct sfit_gpu_tres gpu_tres;
	SFIT_LIST *qos, *tres; // NULL until the command needs them
};

// Which jobs get Slurm's own figures from their steps. That costs slurmdbd a query for each job.
enum sfit_steps_wanted {
	SFIT_STEPS_NONE,
	SFIT_STEPS_UNRECORDED,
	SFIT_STEPS_UNRECORDED_OR_GPU,
	SFIT_STEPS_ALL,
};

struct sfit_visitor {
	// Called once for each attempt, in no useful order. The job is valid only during the call.
	// False means that memory ran out, and stops the reading.
	bool (*visit)(const struct sfit_attempt *job, void *context);
	void *context;
	// Optional: gets the share of the work that is done.
	void (*progress)(double share);
	// Optional: stops the reading early, and makes the windows small. Called after each window,
	// when all the jobs that ended at or after `reached` have been visited.
	bool (*has_enough)(time_t reached, void *context);
	// Optional, with has_enough: the seconds of the first window, if few jobs are expected.
	time_t first_window;
};

// Visits the jobs that sacct would list for the filter, from the latest back. Each query is for a
// window of at most a few thousand jobs, so memory does not grow with the length of the period.
bool sfit_accounting_walk(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			  enum sfit_steps_wanted steps, const struct sfit_visitor *visitor,
			  struct sfit_text *why);

// Adds to the filter's accounts all that are below them now, as far as the caller may see them.
bool sfit_add_sub_accounts(struct sfit_accounting *accounting, struct sfit_filter *filter,
			   struct sfit_text *why);

// Gives Slurm's own figures to jobs that were read without their steps.
bool sfit_accounting_add_steps(struct sfit_accounting *accounting, struct sfit_attempt *const *jobs,
			       size_t count, struct sfit_text *why);

// The rows of up to SFIT_IDS_PER_QUERY jobs, with steps, whatever the filter's times and states.
// NULL after a failure. Read the list with sfit_accounting_next(), and then free it.
SFIT_LIST *sfit_accounting_by_id(struct sfit_accounting *accounting,
				 const struct sfit_filter *filter, slurm_selected_step_t *ids,
				 size_t count, struct sfit_text *why);

// As sfit_list_next(), but skips the rows that are not attempts.
const slurmdb_job_rec_t *sfit_accounting_next(SFIT_LIST *rows, SFIT_LIST_ITERATOR **each);

// Calls the visitor. Looks up the user's name first, if accounting lacks it.
bool sfit_visit(const struct sfit_visitor *visitor, struct sfit_attempt *job,
		struct sfit_text *why);
