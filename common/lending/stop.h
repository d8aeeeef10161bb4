// SPDX-License-Identifier: GPL-2.0-or-later
// Stops a job whole, so that its script runs no further line and no trap. Slurm's own requeue
// begins with SIGTERM, which does not achieve that.
#pragma once

#include "common/lending/watched.h"

#include <sys/types.h>

// Signals the job's processes on this node, but for Slurm's own. Returns one of them, or 0.
pid_t sfit_signal_job(const struct sfit_watched_job *job, int signal);

// sfit_signal_job() takes milliseconds. On cgroup v1, one write to a step's freezer.state stops all
// of the step's processes. sfit_open_freezer() opens that file in advance, or returns -1. Call
// sfit_thaw() only if sfit_freeze() returned true: Slurm itself freezes a suspended job.
int sfit_open_freezer(const struct sfit_watched_job *job, const char *step);
bool sfit_freeze(int freezer);
void sfit_thaw(int freezer);

// Notes the reason, and kills those processes. No process sees another one die. An
// evicted job also loses its files in tmpfs: see tmpfs.h.
void sfit_stop_job(int jobs, const struct sfit_watched_job *job, enum sfit_stop_reason reason);
