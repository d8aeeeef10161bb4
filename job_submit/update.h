// SPDX-License-Identifier: GPL-2.0-or-later
// Holds an update of a job to sfit.yaml, and ends a lower reservation where it must.
#pragma once

#include "job_submit/slurmctld.h"

// Like sfit_handle_submission().
int sfit_handle_update(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg);

// Copies a job, for sfit_job_copy_free(). Slurm reads the job's script and environment from disk to
// do so. `requested` gets the job as its owner asked for it, and borrows the copy's strings.
job_desc_msg_t *sfit_job_copy(void *job_record, job_desc_msg_t *requested);
void sfit_job_copy_free(job_desc_msg_t *copy);
