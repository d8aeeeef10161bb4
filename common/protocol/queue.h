// SPDX-License-Identifier: GPL-2.0-or-later
// Reports on their way from slurmctld's callbacks, which must not wait for a disk, to the thread
// that journals them. A sender repeats its report until the answer is that it is stored.
#pragma once

#include "common/protocol/journal.h"

#include <pthread.h>

// The most reports that wait in memory, and how many of the latest are recognised when repeated.
// One that is not recognised is journalled twice, which changes nothing.
#define SFIT_QUEUE_LENGTH 4096
#define SFIT_QUEUE_REMEMBERED 16384

// Start from {.lock = PTHREAD_MUTEX_INITIALIZER}. Reports are numbered from 0 as they arrive.
struct sfit_queue {
	pthread_mutex_t lock;
	struct sfit_journal_batch waiting;
	uint64_t arrived, taken, settled; // counts; settled reports are on disk or forgotten
	uint64_t hashes[SFIT_QUEUE_REMEMBERED];
};

enum sfit_queue_answer {
	SFIT_QUEUE_ADDED,
	SFIT_QUEUE_WAITING,
	SFIT_QUEUE_STORED,
	SFIT_QUEUE_FULL,
};

// For any thread. `report` has no newline.
enum sfit_queue_answer sfit_queue_offer(struct sfit_queue *queue, time_t now, const char *report,
					size_t length);

// For one thread: takes all that waits, and then says whether it reached the disk. If not, the
// reports are forgotten, so their senders' next offers add them again.
struct sfit_journal_batch sfit_queue_take(struct sfit_queue *queue);
void sfit_queue_confirm(struct sfit_queue *queue, bool stored);
