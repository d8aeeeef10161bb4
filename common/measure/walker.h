// SPDX-License-Identifier: GPL-2.0-or-later
// How a step reaches its job's scratch walker, which puts the peak size of the job's scratch
// directory into the tally.
//
// In the spool's file "walkers", a walker locks the byte whose offset is its job ID. That lock
// gives its PID. On SFIT_WALKER_SIGNAL it measures at once, if its time limit allows, and sets the
// tally's `walked`. If that is earlier than `walk_called`, the peak may have been missed.
#pragma once

#include "common/measure/spool.h"

#include <signal.h>

#define SFIT_WALKER_SIGNAL SIGUSR1

// Waits until the job has no other walker. The lock lasts as long as the process.
bool sfit_walker_lock(const struct sfit_spool *spool, uint32_t job_id);

// False if the job has no walker.
bool sfit_walker_signal(const char *spool_path, uint32_t job_id, int signal);

// For a step that ends, since the directory may go with the job. Waits at most `seconds`.
void sfit_walker_call(const char *spool_path, int tally_fd, uint32_t job_id, double seconds);
