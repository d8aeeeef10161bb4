// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/events.h"

#include "cli/output/memory.h"

static bool is_before(const struct sfit_event *a, const struct sfit_event *b)
{
	return a->time != b->time ? a->time < b->time : a->type < b->type;
}

void sfit_events_add(struct sfit_events *events, struct sfit_event event)
{
	struct sfit_event *heap =
		sfit_with_room(events->heap, events->count, &events->capacity, sizeof(event));
	size_t at = events->count++;

	for (; at && is_before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = event;
	events->heap = heap;
}

struct sfit_event sfit_events_take(struct sfit_events *events)
{
	struct sfit_event *heap = events->heap;
	const struct sfit_event first = heap[0], last = heap[--events->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < events->count; at = child) {
		child += child + 1 < events->count && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}
