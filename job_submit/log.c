// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/log.h"

#include "job_submit/slurmctld.h"
#include "job_submit/worker.h"

#include <string.h>

// While lines keep coming the thread looks by itself, which spares each caller the waking.
#define BUSY_MS 5
#define IDLE_MS 60000
#define QUEUE_BYTES (256 << 10)

// In the queue, each is followed by its amounts if it has any, and by its line.
struct entry {
	size_t amounts_size, offset;
};

static unsigned write_lines(void);
static struct sfit_worker worker = SFIT_WORKER(write_lines);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char queue[QUEUE_BYTES];
static size_t queued;
static bool running, idle;

static void write_line(const char *line, const struct sfit_amounts *amounts, size_t offset)
{
	struct sfit_text text = {0};

	if (amounts)
		sfit_add_amounts(amounts, &text);
	slurm_info("sfit: %.*s%s%s", (int)offset, line, sfit_text_str(&text), line + offset);
	sfit_text_free(&text);
}

static unsigned write_lines(void)
{
	static char lines[QUEUE_BYTES];

	pthread_mutex_lock(&lock);
	size_t length = queued;
	memcpy(lines, queue, length);
	queued = 0;
	idle = !length;
	pthread_mutex_unlock(&lock);

	for (const char *at = lines; at < lines + length; at += strlen(at) + 1) {
		struct sfit_amounts amounts;
		struct entry entry;

		memcpy(&entry, at, sizeof(entry));
		memcpy(&amounts, at + sizeof(entry), entry.amounts_size);
		at += sizeof(entry) + entry.amounts_size;
		write_line(at, entry.amounts_size ? &amounts : NULL, entry.offset);
	}
	return length ? BUSY_MS : IDLE_MS;
}

static void enqueue(const void *bytes, size_t size)
{
	memcpy(queue + queued, bytes, size);
	queued += size;
}

void sfit_log_later(const char *line, const struct sfit_amounts *amounts, size_t offset)
{
	struct entry entry = {amounts ? amounts->size : 0, offset};
	size_t size = strlen(line) + 1;

	pthread_mutex_lock(&lock);
	bool fits = running && sizeof(entry) + entry.amounts_size + size <= QUEUE_BYTES - queued,
	     wake = idle;
	if (fits) {
		enqueue(&entry, sizeof(entry));
		if (amounts)
			enqueue(amounts, amounts->size);
		enqueue(line, size);
		idle = false;
	}
	pthread_mutex_unlock(&lock);

	// A full queue means that the log is stalled, and the rest of slurmctld waits on it too.
	if (!fits)
		write_line(line, amounts, offset);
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
