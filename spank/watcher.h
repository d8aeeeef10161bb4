// SPDX-License-Identifier: GPL-2.0-or-later
// The thread in slurmstepd that watches a job which is lowered or has `retry`. At an OOM kill it
// stops the whole job, before the script can go on. As with the sampler, hooks only ask the
// thread and wait for a bounded time.
#pragma once

#include "common/lending/watched.h"

#include <sys/types.h>

struct sfit_watch {
	struct sfit_watched_job job; // the watcher adds `cgroup` and `unified`
	bool is_batch;
	const char *spool_path, *cgroup_root;
	enum sfit_stop_reason stop_at_once; // if the step's first task must not run

	// Called on the thread, after an OOM kill at which the job is not stopped.
	void (*ask_for_retry)(void);
};

// False if there is no thread. The other functions then do nothing.
bool sfit_watcher_start(const struct sfit_watch *watch);

// The step's first task has been forked, and has not yet run.
void sfit_watcher_task_forked(pid_t pid);

// Ends the thread, once it has dealt with any OOM kill so far. Returns why the job was stopped.
enum sfit_stop_reason sfit_watcher_tasks_ended(void);

// For the batch step, at its very end: the job is no longer watched.
void sfit_watcher_finish(void);
