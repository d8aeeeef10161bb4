// SPDX-License-Identifier: GPL-2.0-or-later
// Resizes the tasks of an array that have not started.
#pragma once

#include "relay/node/requeue/jobs.h"

void sfit_raise_waiting_tasks(const slurm_job_info_t *ended, const struct sfit_next_memory *next);
