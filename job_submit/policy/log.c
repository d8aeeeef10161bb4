// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/policy/log.h"

#include "job_submit/slurmctld.h"
#include "job_submit/worker.h"

#include <string.h>

// While lines keep coming the thread looks by itself, which spares each caller the waking.
#define BUSY_MS 5
#define IDLE_MS 60000
#define QUEUE_BYTES (128 << 10)

static unsigned write_lines(void);
static struct sfit_worker worker = SFIT_WORKER(write_lines);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char queue[QUEUE_BYTES]; // one string after another
static size_t queued;
static bool running, idle;

static unsigned write_lines(void)
{
	static char lines[QUEUE_BYTES];

	pthread_mutex_lock(&lock);
	size_t length = queued;
	memcpy(lines, queue, length);
	queued = 0;
	idle = !length;
	pthread_mutex_unlock(&lock);

	for (const char *line = lines; line < lines + length; line += strlen(line) + 1)
		slurm_info("sfit: %s", line);
	return length ? BUSY_MS : IDLE_MS;
}

void sfit_log_later(const char *line)
{
	size_t size = strlen(line) + 1;

	pthread_mutex_lock(&lock);
	bool fits = running && size <= QUEUE_BYTES - queued, wake = idle;
	if (fits) {
		memcpy(queue + queued, line, size);
		queued += size;
		idle = false;
	}
	pthread_mutex_unlock(&lock);

	// A full queue means that the log is stalled, and the rest of slurmctld waits on it too.
	if (!fits)
		slurm_info("sfit: %s", line);
	else if (wake)
		sfit_worker_wake(&worker);
}

static void set_running(bool value)
{
	pthread_mutex_lock(&lock);
	running = value;
	pthread_mutex_unlock(&lock);
}

void sfit_log_start(void)
{
	set_running(sfit_worker_start(&worker, "sfit-log"));
}

void sfit_log_stop(void)
{
	set_running(false);
	sfit_worker_stop(&worker);
	write_lines();
}
