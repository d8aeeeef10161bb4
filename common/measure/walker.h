// SPDX-License-Identifier: GPL-2.0-or-later
// How others reach a job's walker: the process of `sfit-relay scratch` that measures the job's
// scratch directory and puts the peak into its tally.
//
// A walker locks the byte of the spool's file "walkers" that has its job's number, which tells its
// PID. On SFIT_WALKER_SIGNAL it measures at once if it can afford to, and sets the tally's
// `walked`. While that is before the `walk_called` of a step, the peak may have been missed.
#pragma once

#include "common/measure/spool.h"

#include <signal.h>

#define SFIT_WALKER_SIGNAL SIGUSR1

// Waits until the job has no other walker. The lock lasts as long as the process.
bool sfit_walker_enlist(const struct sfit_spool *spool, uint32_t job_id);

// False if the job has no walker.
bool sfit_walker_signal(const struct sfit_spool *spool, uint32_t job_id, int signal);

// For a step that ends, since the directory may go with the job. Waits at most `seconds`.
void sfit_walker_call(const char *spool_path, int tally_fd, uint32_t job_id, double seconds);
