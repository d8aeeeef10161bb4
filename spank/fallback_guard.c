// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/fallback_guard.h"

#include "common/lending/guard.h"
#include "common/lending/stop.h"
#include "common/measure/spool.h"
#include "common/util/clock.h"
#include "common/util/thread.h"
#include "spank/slurmd.h"

#include <poll.h>
#include <unistd.h>

#define END_WAIT_SECONDS 5
#define PAUSE_WITHOUT_POOL_MS 1000

static struct {
	int jobs;
	const struct sfit_watched_job *job;
	const char *spool_path;
	pthread_mutex_t looking;
} guard = {.looking = PTHREAD_MUTEX_INITIALIZER};

int sfit_fallback_guard_look(void)
{
	sfit_auto_text log = {0};

	pthread_mutex_lock(&guard.looking);

	const enum sfit_stop_reason stopped = sfit_watched_stopped(guard.jobs, guard.job->job_id);

	// A guard may have died halfway through evicting this job.
	if (stopped)
		sfit_stop_job(guard.jobs, guard.job, stopped);

	const int pause = sfit_guard_look(guard.jobs, &log);

	if (log.length)
		slurm_info("sfit: %s", sfit_text_str(&log));
	pthread_mutex_unlock(&guard.looking);
	return pause < 0 ? PAUSE_WITHOUT_POOL_MS : pause;
}

// The agent's guard sends nothing, so the connection becomes readable only when that guard ends.
static void *run(void *unused __attribute__((unused)))
{
	sfit_guard_take_priority();
	for (;;) {
		const int agent = sfit_spool_connect(guard.spool_path, SFIT_SOCKET_GUARD);

		if (agent >= 0) {
			poll(&(struct pollfd){.fd = agent, .events = POLLIN}, 1, -1);
			close(agent);
		}
		sfit_clock_pause(sfit_fallback_guard_look());
	}
	return NULL;
}

bool sfit_fallback_guard_start(int jobs, const struct sfit_watched_job *job, const char *spool_path)
{
	pthread_t thread;

	guard.jobs = jobs;
	guard.job = job;
	guard.spool_path = spool_path;
	return sfit_thread_start(&thread, "sfit-fallback", NULL, run, NULL) == 0 &&
	       pthread_detach(thread) == 0;
}

void sfit_fallback_guard_end(int jobs)
{
	const struct timespec deadline = {.tv_sec = time(NULL) + END_WAIT_SECONDS};

	pthread_mutex_timedlock(&guard.looking, &deadline);
	sfit_guard_end_if_unused(jobs);
}
