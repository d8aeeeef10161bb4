// SPDX-License-Identifier: GPL-2.0-or-later
// The one way in which the plugin runs a thread. A worker does, every so often, the slow work that
// slurmctld's callbacks must not do.
#pragma once

#include "common/util/supervisor.h"

#include <limits.h>
#include <pthread.h>
#include <slurm/spank.h> // declares slurm_error() and the other log functions

// Set by init() before any worker starts. They are copies, as a reconfigure frees slurm_conf's.
extern struct sfit_paths {
	char slurm_conf[PATH_MAX]; // "" if Slurm does not say
	char state[PATH_MAX];	   // StateSaveLocation
} sfit_paths;

struct sfit_worker {
	const char *name;	       // shows in ps; at most 15 characters
	void (*begin)(void);	       // optional; runs in init(), before the thread starts
	unsigned (*step)(void);	       // one round; returns the milliseconds until the next
	void (*end)(void);	       // optional; runs in fini(), after the thread has ended
	struct sfit_supervisor *relay; // optional; the thread keeps this relay running
	bool may_hang; // stopping only pauses the thread, and `end` and a second `begin` do not run

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool has_thread, woken, stopping;
};

#define SFIT_WORKER(...)                                                                           \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER, __VA_ARGS__                                     \
	}

// Logs a failure, after which `has_thread` is false.
void sfit_worker_start(struct sfit_worker *worker);

// Starts the next round now. Never waits for a round to end.
void sfit_worker_wake(struct sfit_worker *worker);

// Waits for the current round to end, unless the worker may hang.
void sfit_worker_stop(struct sfit_worker *worker);
