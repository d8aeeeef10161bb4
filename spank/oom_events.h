// SPDX-License-Identifier: GPL-2.0-or-later
// Learns from the kernel of OOM kills in a job as they happen, and whose limit caused them.
#pragma once

#include "common/lending/watched.h"

#include <poll.h>
#include <sys/types.h>

struct sfit_oom_events {
	bool unified;
	int job, step; // their memory cgroups
	int fd; // v1: an eventfd, for an OOM of the step or above it; v2: the job's memory.events
	int of_extern;	 // v2: the extern step's memory.events
	int above;	 // v1: an eventfd, for an OOM above the job
	int freezer;	 // v1: the step's freezer.state
	double kills;	 // that have been dealt with
	double own_ooms; // v2: likewise
};

enum sfit_oom_cause { SFIT_NO_OOM, SFIT_OOM_OF_JOB, SFIT_OOM_OF_NODE };

// For the step of that task. Also sets the job's `cgroup` and `unified`. False if it has no memory
// cgroup; the other functions then see no event.
bool sfit_oom_events_open(struct sfit_oom_events *events, pid_t task, const char *cgroup_root,
			  struct sfit_watched_job *job);
void sfit_oom_events_close(struct sfit_oom_events *events);

// On cgroup v2, has the kernel kill all of the step's processes at an OOM kill of one.
void sfit_oom_events_kill_together(const struct sfit_oom_events *events);

struct pollfd sfit_oom_events_pollfd(const struct sfit_oom_events *events);

// Takes what has happened since the last call. Does not wait.
enum sfit_oom_cause sfit_oom_events_cause(struct sfit_oom_events *events);

// After an event: whether it killed a process of the job outside its extern step. On cgroup v1 that
// takes a moment.
bool sfit_oom_events_await_kill(struct sfit_oom_events *events);
