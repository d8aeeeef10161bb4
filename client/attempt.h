// SPDX-License-Identifier: GPL-2.0-or-later
// One attempt of a job as accounting has it, free of Slurm's types. A job that is resized while
// it runs leaves one more row each time, of which the last stands for the attempt.
#pragma once

#include "common/sizing/past_run.h"
#include "common/policy/job/sizing.h"
#include "common/record/comment.h"

#include <time.h>

#define SFIT_NO_INDEX UINT32_MAX
#define SFIT_LATEST_REQUEUE 3600 // seconds after a job's end

// What Slurm gathered from the job's finished steps. Memory is in MiB; unknown is NAN.
struct sfit_step_figures {
	double cputime;
	double mem_total; // of the step whose tasks' peaks add up to most
	double mem_largest_task;
	double mem_mean_task;
	double mem_per_node;
	double gpu_share; // high-water marks
	double gpu_mem;
};

struct sfit_step_name {
	uint32_t id;
	const char *name;
};

struct sfit_attempt {
	char id[48]; // as sacct shows it: 123, 123_7, 123+1, 123_[8-20]
	const char *name;
	const char *user; // empty if the user has no association
	const char *account;
	const char *partition;
	const char *cluster;
	const char *nodelist;
	const char *comment; // the user's; kept only with AccountingStoreFlags=job_comment
	const char *work_dir;
	const char *resources; // what it was given, or else asked for: see tres.h
	const char *requested; // likewise
	const char *constraints, *reservation, *wckey;
	const char *admin_comment;
	const char *system_comment;
	const char *state;	  // such as COMPLETED; lives as long as the program
	const char *submitted_by; // sbatch, salloc or srun; likewise
	struct sfit_kind kind;

	uint32_t state_code; // as slurmdbd stores it
	bool is_resized, is_requeued;
	bool refuses_requeue;	     // on its command line
	enum sfit_sizing own_sizing; // its --sfit-sizing, or SFIT_SIZING_COUNT
	bool is_told_nothing;	     // see sfit_must_be_told_nothing()
	uint64_t db_index;
	uint32_t node_count; // in `nodelist`; a resize can lower `run.nodes` in earlier rows too
	uint32_t raw_id;
	uint32_t array_id;    // 0 if none
	uint32_t array_task;  // SFIT_NO_INDEX if none, and for tasks that wait together
	uint32_t array_tasks; // that the row stands for; 0 outside an array
	uint32_t het_id;      // 0 if none
	uint32_t het_offset;
	uint32_t uid;
	uint32_t gid;
	uint32_t qos_id;
	uint32_t wait_status;
	double mem_requested;	     // MiB, for the whole job
	time_t submit, start, end;   // 0 if it has not happened
	unsigned elapsed, suspended; // by Slurm's clock, in whole seconds
	double wait;	// seconds in the queue while it was eligible; NAN if it never was
	double billing; // what Slurm charges for each unit of time; NAN if unknown

	enum sfit_line_status record_status;
	enum sfit_accuracy accuracy;
	bool has_steps;
	struct sfit_step_figures steps;
	const struct sfit_step_name *step_names; // only if the command found the job by its ID
	size_t step_name_count;
	struct sfit_run run; // from the record if there is one, or else from the steps

	// What to ask for, if a table is to show it.
	const char *advice;
	unsigned advice_runs;

	const char *record_so_far; // with SFIT_SOURCE_LIVE, which only a report fills in
};

// A copy with its own strings, to be released with free(). NULL if memory ran out.
struct sfit_attempt *sfit_attempt_copy(const struct sfit_attempt *job);

// By cluster and job ID, with an array's tasks and a job's components together, then by attempt.
// 0 only for the same attempt.
int sfit_attempt_compare(const struct sfit_attempt *a, const struct sfit_attempt *b);

// Whether `next` is the same job again, and not a later one that was given its ID.
bool sfit_attempt_same_job(const struct sfit_attempt *job, const struct sfit_attempt *next);

struct sfit_past_run sfit_attempt_as_past(const struct sfit_attempt *job);

double sfit_attempt_billing_hours(const struct sfit_attempt *job); // NAN if unknown

// Fills `run` from the job's comments. Comes after the request has been filled in.
void sfit_attempt_read_record(struct sfit_attempt *job);

// Fills `run` from `steps`, unless there is a record.
void sfit_attempt_use_steps(struct sfit_attempt *job);
