// SPDX-License-Identifier: GPL-2.0-or-later
// Holds a submission to sfit.yaml.
#pragma once

#include "job_submit/slurmctld.h"

// Returns SLURM_SUCCESS or a Slurm error code, and adds what the user should read to *err_msg,
// unless err_msg is NULL. May run in several threads at once.
int sfit_handle_submission(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
