// SPDX-License-Identifier: GPL-2.0-or-later
// Something that never changes, that callbacks in many threads read, and that one thread replaces
// whole. It is freed when its last holder lets go.
#pragma once

#include <pthread.h>

// The first member of what is shared. Start from {destroy}.
struct sfit_shared {
	void (*destroy)(struct sfit_shared *shared);
	unsigned holders;
};

struct sfit_slot {
	pthread_mutex_t lock;
	struct sfit_shared *current;
	int state; // its owner's word on it, which changes in the same step
};

#define SFIT_SLOT                                                                                  \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER                                                  \
	}

// NULL if the slot is empty.
void *sfit_slot_hold(struct sfit_slot *slot, int *state);

// Takes NULL.
void sfit_slot_release(struct sfit_slot *slot, void *held);

// `shared` may be NULL, or what the slot has already.
void sfit_slot_put(struct sfit_slot *slot, void *shared, int state);
