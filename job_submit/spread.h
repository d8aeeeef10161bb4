// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps a job that the policy has spread evenly at the tasks that it asked for.
#pragma once

#include "common/policy/job/verdict.h"
#include "job_submit/slurmctld.h"

// Removes the mark that a new job may have inherited from the job that submits it.
void sfit_drop_spread_mark(job_desc_msg_t *desc);

// Marks a job that has been spread. `spread` is that of the verdict.
void sfit_mark_spread(job_desc_msg_t *desc, const struct sfit_job *job, uint64_t spread);

// Whether the job has SFIT_SPREAD in its environment, and the update changes its count of nodes,
// tasks or GPUs.
bool sfit_breaks_spread(const job_desc_msg_t *update, const job_desc_msg_t *job);

// Puts the job's task count into an update that would otherwise raise it as a side effect, or fail
// for that reason because the job is running. Returns whether it did.
bool sfit_keep_task_count(job_desc_msg_t *update, const job_desc_msg_t *job, bool has_started);
