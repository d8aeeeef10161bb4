// SPDX-License-Identifier: GPL-2.0-or-later
// Threads inside a Slurm daemon.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <time.h>

// Starts `run` with every signal blocked, since the daemon handles signals in its own threads.
// `attributes` may be NULL. Returns 0 or an errno value.
static inline int sfit_thread_start(pthread_t *thread, const char *name,
				    const pthread_attr_t *attributes, void *(*run)(void *),
				    void *argument)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int error = pthread_create(thread, attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error)
		pthread_setname_np(*thread, name);
	return error;
}

// A condition whose deadlines are on CLOCK_MONOTONIC.
static inline void sfit_condition_init(pthread_cond_t *condition)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &monotonic);
	pthread_condattr_destroy(&monotonic);
}
