// SPDX-License-Identifier: GPL-2.0-or-later
// The guard keeps a node that lends memory from running out of it. The pool is the cgroup that
// holds all of the node's jobs. When those hold nearly all of the pool's size, the guard evicts a
// borrower.
//
// In case jobs grow faster than the guard looks, the pool has a limit in the kernel while any job
// is lowered: memory.high on cgroup v2, which slows all jobs down, and memory.limit_in_bytes on v1,
// at which the kernel kills by oom_score_adj.
//
// The node agent runs the guard. While it cannot, the batch steps of the lowered jobs do. The file
// jobs/pool (see watched.h) describes the pool to all of them, and they lock jobs/ to change it.
#pragma once

#include "common/lending/watched.h"

// A lowered job's batch step stays connected to this socket of the agent's guard.
#define SFIT_SOCKET_GUARD "/guard"

// For a lowered job that starts, after sfit_watched_add(). False if the pool cannot be guarded.
bool sfit_guard_begin(int jobs, const struct sfit_watched_job *job);

// If no lowered job is left, gives the pool the limit back that it had before.
void sfit_guard_end_if_unused(int jobs);

// For every step of any job, before Slurm makes its cgroups and after. On cgroup v1, mkdir fails in
// a pool that is at its limit, and Slurm then fails the job and drains the node. So the pool has no
// limit between these calls. Neither waits for a lock.
void sfit_guard_step_starts(int jobs);
void sfit_guard_step_has_started(int jobs);

// Evicts as many borrowers as it must, and adds a line for each to `log`. Returns the milliseconds
// after which to look again, or -1 if no job is lowered.
int sfit_guard_look(int jobs, struct sfit_text *log);

// Takes the kernel's limit off the pool, until the next look finds room. That stops the kernel from
// killing one job after another while an eviction has yet to free memory.
void sfit_guard_lift_limit(int jobs);

// Lets the calling thread run at once when it wakes, also while the jobs keep every CPU busy.
void sfit_guard_take_priority(void);
