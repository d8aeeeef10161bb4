// SPDX-License-Identifier: GPL-2.0-or-later
// Follows a directory of the spool in which each job has a file that is named by its number.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/inotify.h>

typedef void sfit_job_handler(uint32_t job_id, uint32_t event, const void *context);

// Calls `handle` for each such file, with an event of 0, and then for each of inotify's `events` on
// one, until slurmd has gone. Changes the working directory. False if it cannot be watched.
bool sfit_follow_jobs(int directory, uint32_t events, sfit_job_handler *handle,
		      const void *context);
