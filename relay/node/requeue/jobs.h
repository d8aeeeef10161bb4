// SPDX-License-Identifier: GPL-2.0-or-later
// The jobs that `sfit-relay requeue` and `sfit-relay loan` work on, as slurmctld has them.
#pragma once

#include "client/compat.h"
#include "common/protocol/protocol.h"
#include "common/sizing/ending.h"

struct sfit_memory {
	enum sfit_mem_option option;
	double value; // 0 for all of a node's
};

// True, after a pause, if slurmctld did not answer a call that was first made less than a day ago.
bool sfit_is_worth_repeating(int error, int64_t since);

// Keeps trying if slurmctld does not answer. NULL with errno if it fails. The ID of an array
// brings all of its tasks.
job_info_msg_t *sfit_load_jobs(uint32_t job_id);

// Takes NULL for `jobs`, and gives NULL if it is not among them.
const slurm_job_info_t *sfit_job_among(const job_info_msg_t *jobs, uint32_t job_id);

static inline uint32_t sfit_state_of(const slurm_job_info_t *job)
{
	return job->job_state & JOB_STATE_BASE;
}

struct sfit_memory sfit_memory_of(const slurm_job_info_t *job);

// "123_7" for a task, since an array's own ID would mean all of them.
struct sfit_job_name {
	char text[32];
};
struct sfit_job_name sfit_job_name(const slurm_job_info_t *job);

// These return 0 or Slurm's error code. `jobs` is such a name.
int sfit_requeue(const char *jobs, bool only_if_running);
int sfit_forbid_requeue(const char *jobs);
int sfit_release(const char *jobs);
int sfit_ask_put_back(const char *jobs);

// Of the memory option that `like` has.
int sfit_set_memory(const char *jobs, const slurm_job_info_t *like, double value);

// Makes the call `ending` or `loan` about the job. Returns an SFIT_ANSWER_*, or another error code.
int sfit_ask_about_job(enum sfit_call call, const slurm_job_info_t *job, struct sfit_text *answer);
