// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/worker.h"

#include "common/util/thread.h"
#include "job_submit/slurmctld.h"

#include <errno.h>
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
	while (worker->resting && !worker->stopping)
		pthread_cond_wait(&worker->changed, &worker->lock);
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
	sfit_condition_init(&worker->changed);
	worker->stopping = false;

	pthread_mutex_lock(&worker->lock);
	int failure = sfit_thread_start(&worker->thread, name, NULL, run, worker);
	worker->started = !failure;
	pthread_mutex_unlock(&worker->lock);

	if (failure) {
		errno = failure;
		slurm_error("sfit: cannot start the thread %s: %m", name);
		return false;
	}
	return true;
}

static void set_flag(struct sfit_worker *worker, bool *flag, bool value)
{
	pthread_mutex_lock(&worker->lock);
	*flag = value;
	if (worker->started)
		pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

void sfit_worker_wake(struct sfit_worker *worker)
{
	set_flag(worker, &worker->woken, true);
}

void sfit_worker_rest(struct sfit_worker *worker)
{
	set_flag(worker, &worker->resting, true);
}

void sfit_worker_resume(struct sfit_worker *worker)
{
	set_flag(worker, &worker->resting, false);
}

void sfit_worker_stop(struct sfit_worker *worker)
{
	if (!worker->started)
		return;
	set_flag(worker, &worker->stopping, true);
	pthread_join(worker->thread, NULL);
	worker->started = false;
}
