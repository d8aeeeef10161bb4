// SPDX-License-Identifier: GPL-2.0-or-later
// A thread that does, every so often, the slow work that slurmctld's callbacks must not.
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct sfit_worker {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	unsigned (*step)(void); // does one round, and returns the milliseconds until the next
	bool started;
	bool woken;
	bool resting;
	bool stopping;
};

#define SFIT_WORKER(step_function)                                                                 \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER, .step = (step_function)                         \
	}

// Logs a failure. `name` shows in ps, and has at most 15 characters.
bool sfit_worker_start(struct sfit_worker *worker, const char *name);

// Cuts the pause short. Never waits for a round to end.
void sfit_worker_wake(struct sfit_worker *worker);

// Begins no further round until sfit_worker_resume(), and does not wait for the current one.
void sfit_worker_rest(struct sfit_worker *worker);
void sfit_worker_resume(struct sfit_worker *worker);

// Waits for the current round to end.
void sfit_worker_stop(struct sfit_worker *worker);
