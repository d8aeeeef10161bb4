// SPDX-License-Identifier: GPL-2.0-or-later
// Past jobs, in so little memory that a million fit. They may be added in any order.
#pragma once

#include "cli/replay/holding.h"
#include "client/row.h"
#include "common/policy/job/job.h"

enum sfit_replay_pass { SFIT_AS_ASKED, SFIT_SIZED, SFIT_PASSES };

struct sfit_logged_user {
	const char *name;
	const char *group;	  // of their first job; may be empty
	uint32_t number;	  // stands for the uid, which a dump may lack
	struct sfit_owner *owner; // for free(); NULL until the replay needs it
};

// A job's text fields. Jobs with equal texts share one copy.
struct sfit_job_words {
	struct sfit_logged_user *user;
	size_t size;
	char text[]; // the cluster and then each word, each with its NUL
};

struct sfit_logged_job {
	struct sfit_past_run run; // the last attempt, with the memory that its owner asked for
	const struct sfit_job_words *words;
	uint64_t kind; // its hash; 0 if the history would not take it

	uint32_t submit, eligible; // of its first attempt
	uint32_t copies;	   // that the row stands for: an array's waiting tasks share one
	uint32_t mem_asked, cpus_asked, gpus, array_size;
	float used; // MiB on its fullest node; 0 if unknown
	struct sfit_need_curve curve;

	uint16_t nodes_asked;		// the fewest; 0 if unknown
	uint8_t mem_option, own_sizing; // SFIT_SIZING_COUNT without --sfit-sizing
	bool has_ended : 1, has_record : 1, was_sized : 1, was_requeued : 1;
	bool is_component : 1, is_interactive : 1, is_unlimited : 1, wants_all_memory : 1;
	bool refuses_requeue : 1, was_cut : 1, is_told_nothing : 1;
	bool is_earlier : 1; // an attempt before the job's last, which is only history

	// What the replay finds.
	bool is_refused : 1, is_evicted : 1;
	uint8_t lowered_field;
	uint32_t asked, given;		  // values of that field; 0 unless it is lowered
	uint32_t mib_asked, mib_reserved; // on each node, after the policy's changes
	float wait[SFIT_PASSES];	  // seconds until the start of its last attempt
	float seconds_lost;		  // by the eviction
	const char *origin;		  // of the refusal or the first change; NULL for neither
	const struct sfit_replay_partition *partition; // NULL unless it is placed on nodes
};

static inline bool sfit_has_figure(const struct sfit_logged_job *job)
{
	return job->has_ended && (job->has_record || job->used > 0);
}

static inline bool sfit_needed_more(const struct sfit_logged_job *job)
{
	return job->given && job->has_ended &&
	       (job->used > (float)job->mib_reserved || job->run.flags & SFIT_PAST_LACKED_MEM);
}

struct sfit_skipped {
	const char *reason;
	size_t rows, first_line; // the line is 0 if no single line is at fault
};

#define SFIT_MOST_REASONS 64

// Start from {0}.
struct sfit_joblog {
	uint64_t tested_fields; // a job's name and directory are kept only if they are among these
	bool keeps_kinds;	// by name
	struct sfit_logged_job *jobs;
	size_t count;
	struct sfit_logged_user **users;
	size_t user_count;
	struct sfit_skipped skipped[SFIT_MOST_REASONS]; // up to one without a reason
	size_t skipped_rows;

	// The rest is private.
	struct sfit_text job_bytes, scratch;
	void *users_by_name, *known_words, *stray_steps; // trees
	struct sfit_pool pool;
};

// What an attempt holds only as numbers, or not at all. No text is NULL.
struct sfit_job_extras {
	const char *qos, *group;
	const char *tres; // that it asked for, as sacct names them
	uint32_t tasks;	  // of an array, that the row stands for
};

// Rounded up; 0 if it is unknown, or more than Slurm could store.
static inline uint32_t sfit_whole(double amount)
{
	return amount > 0 && amount < NO_VAL ? (uint32_t)ceil(amount) : 0;
}

// For tdestroy() of a tree whose items are in a pool.
static inline void sfit_keep_item(void *item __attribute__((unused)))
{
}

// These give false if memory ran out.
bool sfit_joblog_add(struct sfit_joblog *joblog, const struct sfit_attempt *attempt,
		     const struct sfit_job_extras *extras);

// What a step held on a node, by Slurm's figure. `index` is the task or the component.
bool sfit_joblog_add_step(struct sfit_joblog *joblog, uint32_t id, uint32_t index, double mib);

// `reason` must outlive the joblog.
void sfit_joblog_skip(struct sfit_joblog *joblog, const char *reason, size_t line);

// Makes one job of the attempts of each, and puts the jobs in the order of submission.
void sfit_joblog_settle(struct sfit_joblog *joblog);

// The job's value of a field that is text; "" if it has none. SFIT_NO_FIELD gives its kind.
const char *sfit_logged_word(const struct sfit_logged_job *job, enum sfit_field field);

// The request, as far as accounting shows it. It borrows from the joblog.
void sfit_logged_request(const struct sfit_logged_job *logged, struct sfit_job *job);

void sfit_joblog_free(struct sfit_joblog *joblog);
