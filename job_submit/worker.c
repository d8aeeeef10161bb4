// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/worker.h"

#include "job_submit/slurmctld.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

// False once the worker is to stop.
static bool pause_for(struct sfit_worker *worker, unsigned milliseconds)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += (long)(milliseconds % 1000) * 1000000;
	until.tv_sec += milliseconds / 1000 + until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;

	pthread_mutex_lock(&worker->lock);
	while (!worker->woken && !worker->stopping &&
	       pthread_cond_timedwait(&worker->changed, &worker->lock, &until) == 0)
		continue;
	worker->woken = false;

	bool go_on = !worker->stopping;

	pthread_mutex_unlock(&worker->lock);
	return go_on;
}

static void *run(void *argument)
{
	struct sfit_worker *worker = argument;

	while (pause_for(worker, worker->step()))
		continue;
	return NULL;
}

bool sfit_worker_start(struct sfit_worker *worker, const char *name)
{
	pthread_condattr_t monotonic;
	sigset_t all, before;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&worker->changed, &monotonic);
	pthread_condattr_destroy(&monotonic);
	worker->stopping = false;

	// slurmctld takes its signals in one thread of its own.
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_mutex_lock(&worker->lock);
	int failure = pthread_create(&worker->thread, NULL, run, worker);
	worker->started = !failure;
	pthread_mutex_unlock(&worker->lock);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	if (failure) {
		errno = failure;
		slurm_error("sfit: cannot start the thread %s: %m", name);
		return false;
	}
	pthread_setname_np(worker->thread, name);
	return true;
}

static void raise_flag(struct sfit_worker *worker, bool *flag)
{
	pthread_mutex_lock(&worker->lock);
	*flag = true;
	if (worker->started)
		pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

void sfit_worker_wake(struct sfit_worker *worker)
{
	raise_flag(worker, &worker->woken);
}

void sfit_worker_stop(struct sfit_worker *worker)
{
	if (!worker->started)
		return;
	raise_flag(worker, &worker->stopping);
	pthread_join(worker->thread, NULL);
	worker->started = false;
}
