// SPDX-License-Identifier: GPL-2.0-or-later
// Turns Slurm's job_desc_msg_t into the plain job that a policy judges.
#pragma once

#include "common/policy/job/job.h"
#include "common/policy/request/release.h"

// A request for nothing, in the members that sfit reads.
extern const job_desc_msg_t sfit_empty_desc;

// The member of job_desc_msg_t that holds each option for GPUs.
struct sfit_gpu_spelling {
	enum sfit_field field;
	size_t offset;
	const char *variable; // that sbatch exports for it
};

#define SFIT_GPU_SPELLING_COUNT 4
extern const struct sfit_gpu_spelling sfit_gpu_spellings[SFIT_GPU_SPELLING_COUNT];

// The words that are copied as they are.
struct sfit_word_member {
	enum sfit_field field;
	size_t offset;
};

#define SFIT_WORD_MEMBER_COUNT 16
extern const struct sfit_word_member sfit_word_members[SFIT_WORD_MEMBER_COUNT];

// The string member at an offset from either table.
static inline char **sfit_desc_string(const job_desc_msg_t *desc, size_t offset)
{
	return (char **)((const char *)desc + offset);
}

/*
 * Any content of `desc` is safe. The job borrows strings from it and from `pool`, and lacks `user`.
 * False if the request is malformed, with the cause in `why`, or if memory ran out.
 */
bool sfit_job_from_desc(const job_desc_msg_t *desc, struct sfit_job *job, struct sfit_pool *pool,
			struct sfit_text *why);

// The CPUs that the job's tasks and nodes take at least.
int64_t sfit_job_implied_cpus(const struct sfit_job *job);
