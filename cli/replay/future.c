// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/future.h"

#include "cli/replay/room.h"

struct sfit_coming_run {
	uint64_t kind;
	uint32_t uid;
	struct sfit_past_run run;
};

bool sfit_future_add(struct sfit_future *future, struct sfit_kind_key key,
		     const struct sfit_past_run *run)
{
	struct sfit_coming_run *heap =
		sfit_with_room(future->heap, future->count, &future->capacity, sizeof(*heap));
	size_t at = future->count;

	if (!heap)
		return false;
	for (; at && heap[(at - 1) / 2].run.end > run->end; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = (struct sfit_coming_run){key.name, key.uid, *run};
	future->heap = heap;
	future->count++;
	return true;
}

static void drop_first(struct sfit_future *future)
{
	struct sfit_coming_run *heap = future->heap;
	const struct sfit_coming_run last = heap[--future->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < future->count; at = child) {
		child += child + 1 < future->count && heap[child + 1].run.end < heap[child].run.end;
		if (last.run.end <= heap[child].run.end)
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
}

bool sfit_future_pass(struct sfit_future *future, uint32_t now, struct sfit_history *history)
{
	for (; future->count && future->heap->run.end <= now; drop_first(future))
		if (!sfit_history_add(history,
				      (struct sfit_kind_key){future->heap->kind, future->heap->uid},
				      &future->heap->run))
			return false;
	return true;
}

void sfit_future_free(struct sfit_future *future)
{
	free(future->heap);
}
