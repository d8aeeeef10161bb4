// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "job_submit/slurmctld.h"

// Advice needs a job's --sfit-kind and --signal, but accounting has no field for either, and does
// not keep #SBATCH lines. So this adds them to the job's SubmitLine, unless they are there already.
void sfit_complete_submit_line(job_desc_msg_t *desc);
