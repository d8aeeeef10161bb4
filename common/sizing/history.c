// SPDX-License-Identifier: GPL-2.0-or-later
// A hash table with linear probing, so that a lookup in a cold cache misses it about once.
#include "common/sizing/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define FIRST_SLOT_COUNT 256
#define KEPT_TENTHS 9 // of a bound, once it has been passed

static uint64_t mixed(uint64_t bits)
{
	bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return bits ^ bits >> 29;
}

// The kind's slot, or the free one that it would take.
static struct sfit_past_kind *slot_for(const struct sfit_history *history, struct sfit_kind_key key)
{
	for (size_t at = mixed(mixed(key.name ^ history->seed) + key.uid);; at++) {
		struct sfit_past_kind *slot = &history->slots[at & (history->slot_count - 1)];

		if (!slot->count || (slot->name == key.name && slot->uid == key.uid))
			return slot;
	}
}

struct sfit_past_kind *sfit_history_find(const struct sfit_history *history,
					 struct sfit_kind_key key)
{
	struct sfit_past_kind *slot = history->slots ? slot_for(history, key) : NULL;

	return slot && slot->count ? slot : NULL;
}

static void place(struct sfit_history *history, const struct sfit_past_kind *kind)
{
	memcpy(slot_for(history, (struct sfit_kind_key){kind->name, kind->uid}), kind,
	       sizeof(*kind));
	history->kind_count++;
	history->run_count += kind->count;
}

static uint32_t last_end(const struct sfit_past_kind *kind)
{
	return kind->count ? kind->runs[kind->count - 1].end : 0;
}

// A kind, and how much of the history its owner's newer kinds take.
struct ranked_kind {
	struct sfit_past_kind *kind;
	double share;
};

static int newest_first(const struct ranked_kind *a, const struct ranked_kind *b)
{
	return (last_end(a->kind) < last_end(b->kind)) - (last_end(a->kind) > last_end(b->kind));
}

static int by_owner(const void *first, const void *second)
{
	const struct ranked_kind *a = first, *b = second;

	if (a->kind->uid != b->kind->uid)
		return a->kind->uid < b->kind->uid ? -1 : 1;
	return newest_first(a, b);
}

static int by_share(const void *first, const void *second)
{
	const struct ranked_kind *a = first, *b = second;

	if (a->share != b->share)
		return a->share < b->share ? -1 : 1;
	return newest_first(a, b);
}

// Puts last the oldest kinds of the owners who have most, so that no owner pushes out the others.
static void rank(struct ranked_kind *ranked, size_t count)
{
	double kinds = 0, runs = 0;

	qsort(ranked, count, sizeof(*ranked), by_owner);
	for (size_t i = 0; i < count; i++) {
		if (i && ranked[i].kind->uid != ranked[i - 1].kind->uid)
			kinds = runs = 0;
		ranked[i].share =
			fmax(kinds / SFIT_HISTORY_MAX_KINDS, runs / SFIT_HISTORY_MAX_RUNS);
		kinds++;
		runs += ranked[i].kind->count;
	}
	qsort(ranked, count, sizeof(*ranked), by_share);
}

// Moves the kinds into new slots. With `trim`, drops those that rank last.
static bool rebuild(struct sfit_history *history, size_t slot_count, bool trim)
{
	struct sfit_history old = *history;
	struct sfit_past_kind *slots = calloc(slot_count, sizeof(*slots));
	struct ranked_kind *ranked = calloc(old.kind_count + 1, sizeof(*ranked));
	size_t count = 0;

	if (!slots || !ranked) {
		free(slots);
		free(ranked);
		return false;
	}
	// Users choose the names, and must not be able to choose the slots.
	if (getrandom(&old.seed, sizeof(old.seed), GRND_NONBLOCK) < 0)
		old.seed = (uintptr_t)slots;
	*history = (struct sfit_history){.slots = slots,
					 .slot_count = slot_count,
					 .seed = old.seed,
					 .has_overflowed = old.has_overflowed || trim};
	for (size_t i = 0; i < old.slot_count; i++)
		if (old.slots[i].count)
			ranked[count++].kind = &old.slots[i];
	if (trim)
		rank(ranked, count);
	for (size_t i = 0; i < count; i++) {
		if (trim && (history->kind_count >= SFIT_HISTORY_MAX_KINDS / 10UL * KEPT_TENTHS ||
			     history->run_count >= SFIT_HISTORY_MAX_RUNS / 10UL * KEPT_TENTHS))
			free(ranked[i].kind->runs);
		else
			place(history, ranked[i].kind);
	}
	free(ranked);
	free(old.slots);
	return true;
}

static int compare_runs(const struct sfit_past_run *a, const struct sfit_past_run *b)
{
	if (a->end != b->end)
		return a->end < b->end ? -1 : 1;
	if (a->job_id != b->job_id)
		return a->job_id < b->job_id ? -1 : 1;
	return (a->task > b->task) - (a->task < b->task);
}

// The oldest run goes first. But of an array, the tasks that used most memory and time, and the
// last OOM kill and time-out, go last. Otherwise only its small tasks might be left.
static size_t first_to_go(const struct sfit_past_run *runs, size_t count)
{
	size_t largest = 0, longest = 0, killed = count, timed_out = count;

	for (size_t i = 0; i < count; i++) {
		if (runs[i].job_id != runs->job_id)
			continue;
		largest = runs[i].need >= runs[largest].need ? i : largest;
		longest = runs[i].seconds >= runs[longest].seconds ? i : longest;
		killed = runs[i].flags & SFIT_PAST_LACKED_MEM ? i : killed;
		timed_out = runs[i].flags & SFIT_PAST_LACKED_TIME ? i : timed_out;
	}
	for (size_t i = 0; i < count; i++)
		if (runs[i].job_id == runs->job_id && i != largest && i != longest && i != killed &&
		    i != timed_out)
			return i;
	return 0;
}

static bool add_to_kind(struct sfit_past_kind *kind, const struct sfit_past_run *run)
{
	struct sfit_past_run *runs = kind->runs;
	size_t at = kind->count;

	while (at && compare_runs(&runs[at - 1], run) > 0)
		at--;
	if (at && compare_runs(&runs[at - 1], run) == 0) {
		runs[at - 1] = *run;
		return true;
	}
	if (!(runs = reallocarray(runs, kind->count + 1, sizeof(*run))))
		return false;
	memmove(runs + at + 1, runs + at, (kind->count++ - at) * sizeof(*run));
	runs[at] = *run;
	kind->runs = runs;
	if (kind->count > SFIT_RUNS_PER_KIND) {
		at = first_to_go(runs, kind->count--);
		memmove(runs + at, runs + at + 1, (kind->count - at) * sizeof(*run));
	}
	return true;
}

bool sfit_history_add(struct sfit_history *history, struct sfit_kind_key key,
		      const struct sfit_past_run *run)
{
	if (history->kind_count >= history->slot_count / 5 * 4 &&
	    !rebuild(history, history->slots ? 2 * history->slot_count : FIRST_SLOT_COUNT, false))
		return false;

	struct sfit_past_kind *kind = slot_for(history, key);
	size_t before = kind->count;

	kind->name = key.name;
	kind->uid = key.uid;
	if (!add_to_kind(kind, run))
		return false;
	history->kind_count += !before;
	history->run_count += kind->count - before;
	return (history->kind_count <= SFIT_HISTORY_MAX_KINDS &&
		history->run_count <= SFIT_HISTORY_MAX_RUNS) ||
	       rebuild(history, history->slot_count, true);
}

const struct sfit_past_run *sfit_recent_runs(const struct sfit_past_kind *kind, time_t now,
					     size_t *count)
{
	const struct sfit_past_run *runs = kind->runs;

	for (*count = kind->count; *count && runs->end < now - SFIT_HISTORY_SECONDS; --*count)
		runs++;
	return runs;
}

void sfit_history_free(struct sfit_history *history)
{
	for (size_t i = 0; i < history->slot_count; i++)
		free(history->slots[i].runs);
	free(history->slots);
	*history = (struct sfit_history){0};
}
