// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/queue.h"

#include "common/util/hash.h"

#define FORGOTTEN 0

static enum sfit_queue_answer offer_locked(struct sfit_queue *queue, uint64_t hash, time_t now,
					   const char *report, size_t length)
{
	for (uint64_t age = 1; age <= queue->arrived && age <= SFIT_QUEUE_REMEMBERED; age++) {
		uint64_t number = queue->arrived - age;

		if (queue->hashes[number % SFIT_QUEUE_REMEMBERED] == hash)
			return number < queue->settled ? SFIT_QUEUE_STORED : SFIT_QUEUE_WAITING;
	}
	if (queue->arrived - queue->settled >= SFIT_QUEUE_LENGTH)
		return SFIT_QUEUE_FULL;
	queue->hashes[queue->arrived++ % SFIT_QUEUE_REMEMBERED] = hash;
	sfit_journal_add(&queue->waiting, now, report, length);
	return SFIT_QUEUE_ADDED;
}

enum sfit_queue_answer sfit_queue_offer(struct sfit_queue *queue, time_t now, const char *report,
					size_t length)
{
	uint64_t hash = sfit_hash(report, length);

	pthread_mutex_lock(&queue->lock);
	enum sfit_queue_answer answer =
		offer_locked(queue, hash == FORGOTTEN ? 1 : hash, now, report, length);
	pthread_mutex_unlock(&queue->lock);
	return answer;
}

struct sfit_journal_batch sfit_queue_take(struct sfit_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	struct sfit_journal_batch batch = queue->waiting;
	queue->waiting = (struct sfit_journal_batch){0};
	queue->taken = queue->arrived;
	pthread_mutex_unlock(&queue->lock);
	return batch;
}

void sfit_queue_confirm(struct sfit_queue *queue, bool stored)
{
	pthread_mutex_lock(&queue->lock);
	for (uint64_t number = queue->settled; !stored && number < queue->taken; number++)
		queue->hashes[number % SFIT_QUEUE_REMEMBERED] = FORGOTTEN;
	queue->settled = queue->taken;
	pthread_mutex_unlock(&queue->lock);
}
