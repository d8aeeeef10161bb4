// SPDX-License-Identifier: GPL-2.0-or-later
// Reading jobs from slurmdbd.
#pragma once

#include "cli/accounting/filter.h"
#include "cli/accounting/jobid.h"

struct sfit_accounting;

// Which jobs get Slurm's own figures. Fetching them costs slurmdbd a query for each job.
enum sfit_steps_wanted {
	SFIT_STEPS_NONE,
	SFIT_STEPS_UNRECORDED,
	SFIT_STEPS_UNRECORDED_OR_GPU,
	SFIT_STEPS_ALL,
};

struct sfit_visitor {
	// Called once for each attempt, in no useful order. The job is valid only during the call.
	// False means that memory ran out, and ends the walk.
	bool (*visit)(const struct sfit_attempt *job, void *context);
	void *context;
	// Optional: told the share of the work that is done.
	void (*progress)(double share);
	// Optional: makes the walk a search for the latest jobs, in small windows. Asked each time
	// that all the jobs which ended from `reached` on have been visited.
	bool (*has_enough)(time_t reached, void *context);
	// Optional: the seconds of a search's first window, where few jobs are expected.
	time_t first_window;
};

// NULL, with the reason, if there is no accounting or slurmdbd does not answer.
struct sfit_accounting *sfit_accounting_open(struct sfit_text *why);
void sfit_accounting_close(struct sfit_accounting *accounting);

// The jobs that sacct would list for the filter. The period is read in windows of a few thousand
// jobs, so memory does not grow with its length.
bool sfit_accounting_walk(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			  enum sfit_steps_wanted steps, const struct sfit_visitor *visitor,
			  struct sfit_text *why);

// The jobs with these IDs that pass the filter, with their steps. A job that several of the IDs
// name may be visited more than once.
bool sfit_accounting_find(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			  const struct sfit_jobid *ids, size_t count,
			  const struct sfit_visitor *visitor, struct sfit_text *why);

// Gives Slurm's own figures to jobs that were read without them.
bool sfit_accounting_add_steps(struct sfit_accounting *accounting, struct sfit_attempt *const *jobs,
			       size_t count, struct sfit_text *why);

// Empty if it cannot be had. Lives as long as the connection.
const char *sfit_accounting_qos_name(struct sfit_accounting *accounting, uint32_t id);

// Of slurmdb_tres_rec_t, or NULL. Lives as long as the connection.
SFIT_LIST *sfit_accounting_tres(struct sfit_accounting *accounting);
