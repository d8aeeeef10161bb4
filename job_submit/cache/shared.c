// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/cache/shared.h"

#include <stdbool.h>

void *sfit_slot_hold(struct sfit_slot *slot, int *state)
{
	pthread_mutex_lock(&slot->lock);

	struct sfit_shared *shared = slot->current;

	if (shared)
		shared->holders++;
	*state = slot->state;
	pthread_mutex_unlock(&slot->lock);
	return shared;
}

void sfit_slot_release(struct sfit_slot *slot, void *held)
{
	struct sfit_shared *shared = held;

	if (!shared)
		return;
	pthread_mutex_lock(&slot->lock);
	bool was_last = --shared->holders == 0;
	pthread_mutex_unlock(&slot->lock);

	if (was_last)
		shared->destroy(shared);
}

void sfit_slot_put(struct sfit_slot *slot, void *shared, int state)
{
	pthread_mutex_lock(&slot->lock);
	struct sfit_shared *old = slot->current;
	slot->current = shared;
	slot->state = state;
	if (shared)
		slot->current->holders++;
	pthread_mutex_unlock(&slot->lock);

	sfit_slot_release(slot, old);
}
