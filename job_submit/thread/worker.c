// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/thread/worker.h"

#include "common/util/clock.h"
#include "common/util/thread.h"

struct sfit_paths sfit_paths;

// Waits until `deadline`. Clears *next_step if the worker is woken. False if the thread is to end.
static bool pause_until(struct sfit_worker *worker, int64_t deadline, int64_t *next_step)
{
	const struct timespec until = {deadline / 1000, deadline % 1000 * 1000000};

	pthread_mutex_lock(&worker->lock);
	while (!worker->woken && !worker->stopping &&
	       pthread_cond_timedwait(&worker->changed, &worker->lock, &until) == 0)
		continue;
	while (worker->stopping && worker->may_hang)
		pthread_cond_wait(&worker->changed, &worker->lock);
	if (worker->woken)
		*next_step = 0;
	worker->woken = false;

	const bool goes_on = !worker->stopping;

	pthread_mutex_unlock(&worker->lock);
	return goes_on;
}

static int64_t tend_relay(struct sfit_supervisor *relay)
{
	const char *const argv[] = {SFIT_RELAY_PATH, relay->command, sfit_paths.state, NULL};

	return sfit_supervisor_tend(relay, argv, sfit_paths.slurm_conf);
}

static void *run(void *argument)
{
	struct sfit_worker *worker = argument;
	int64_t next_step = 0, next_tend = INT64_MAX;

	do {
		if (sfit_clock_ms() >= next_step) {
			const unsigned pause = worker->step();

			next_step = sfit_clock_ms() + pause;
		}
		if (worker->relay)
			next_tend = tend_relay(worker->relay);
	} while (pause_until(worker, next_tend < next_step ? next_tend : next_step, &next_step));
	return NULL;
}

static void set_flag(struct sfit_worker *worker, bool *flag, bool value)
{
	pthread_mutex_lock(&worker->lock);
	*flag = value;
	if (worker->has_thread)
		pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

void sfit_worker_start(struct sfit_worker *worker)
{
	set_flag(worker, &worker->stopping, false);
	if (worker->has_thread)
		return;
	if (worker->begin)
		worker->begin();
	sfit_condition_init(&worker->changed);

	pthread_mutex_lock(&worker->lock);
	const int error = sfit_thread_start(&worker->thread, worker->name, NULL, run, worker);
	worker->has_thread = !error;
	pthread_mutex_unlock(&worker->lock);

	if ((errno = error))
		slurm_error("sfit: cannot start the thread %s: %m", worker->name);
}

void sfit_worker_wake(struct sfit_worker *worker)
{
	set_flag(worker, &worker->woken, true);
}

void sfit_worker_stop(struct sfit_worker *worker)
{
	set_flag(worker, &worker->stopping, true);
	if (worker->may_hang)
		return;
	if (worker->has_thread)
		pthread_join(worker->thread, NULL);
	set_flag(worker, &worker->has_thread, false);
	if (worker->relay)
		sfit_supervisor_stop(worker->relay);
	if (worker->end)
		worker->end();
}
