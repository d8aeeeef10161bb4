// SPDX-License-Identifier: GPL-2.0-or-later
// What is yet to happen in a simulation of the queue, in the order of time.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Events of one moment happen in this order.
enum sfit_event_type { SFIT_ATTEMPT_ENDS, SFIT_GUARD_CHECKS, SFIT_JOB_RETURNS };

struct sfit_event {
	int64_t time;
	enum sfit_event_type type;
	void *subject; // an attempt, which the event owns; a node; or a job
};

// Start from {0}, and free `heap`.
struct sfit_events {
	struct sfit_event *heap; // the earliest is first
	size_t count, capacity;
};

void sfit_events_add(struct sfit_events *events, struct sfit_event event);

// Takes the earliest. There must be one.
struct sfit_event sfit_events_take(struct sfit_events *events);
