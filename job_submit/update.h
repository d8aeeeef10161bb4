// SPDX-License-Identifier: GPL-2.0-or-later
// Works out the jobs that an update could leave behind.
#pragma once

#include "common/policy/job/job.h"
#include "job_submit/slurmctld.h"

// The fields that the update may change. Hold and release change none.
uint64_t sfit_update_fields(const job_desc_msg_t *update);

// The descriptions borrow their strings from the update and from the copy.
struct sfit_update {
	job_desc_msg_t *copy;
	job_desc_msg_t changes; // those that can take effect
	job_desc_msg_t before, after;
	char array[32]; // a new throttle, as that of an array of unknown size
	size_t next;
	bool may_stop_halfway;
};

// Reads the job's script and environment from disk, as Slurm's copy of a job does.
void sfit_update_begin(struct sfit_update *update, const job_desc_msg_t *changes, void *job_record);

// False, with advice in `why`, if the job would keep GPUs that it no longer shows.
bool sfit_update_is_traceable(const struct sfit_update *update, struct sfit_text *why);

/*
 * Slurm applies an update field by field, and keeps what it has applied when one fails. This moves
 * `after` on to the next job at which it might stop, ending with the whole update; then false.
 */
bool sfit_update_advance(struct sfit_update *update);
bool sfit_update_is_complete(const struct sfit_update *update);

void sfit_update_end(struct sfit_update *update);
