// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/log.h"

#include <string.h>

// While lines keep coming the thread polls, so that callbacks need not wake it.
#define BUSY_MS 5
#define IDLE_MS 60000
#define QUEUE_BYTES (256 << 10)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char queue[QUEUE_BYTES]; // lines, each ended by a NUL
static size_t queued;
static bool idle;

static unsigned write_lines(void)
{
	static char lines[QUEUE_BYTES];

	pthread_mutex_lock(&lock);
	size_t length = queued;
	memcpy(lines, queue, length);
	queued = 0;
	idle = !length;
	pthread_mutex_unlock(&lock);

	for (const char *at = lines; at < lines + length; at += strlen(at) + 1)
		slurm_info("sfit: %s", at);
	return length ? BUSY_MS : IDLE_MS;
}

static void write_last_lines(void)
{
	write_lines();
}

struct sfit_worker sfit_log_worker =
	SFIT_WORKER(.name = "sfit-log", .step = write_lines, .end = write_last_lines);

void sfit_log_later(struct sfit_text *line)
{
	const size_t size = line->length + 1;

	pthread_mutex_lock(&lock);
	const bool fits = sfit_log_worker.has_thread && size <= QUEUE_BYTES - queued, wake = idle;
	if (fits) {
		memcpy(queue + queued, sfit_text_str(line), size);
		queued += size;
		idle = false;
	}
	pthread_mutex_unlock(&lock);

	// A full queue means that the log is stalled, and the rest of slurmctld waits on it too.
	if (!fits)
		slurm_info("sfit: %s", sfit_text_str(line));
	else if (wake)
		sfit_worker_wake(&sfit_log_worker);
	sfit_text_free(line);
}
