// SPDX-License-Identifier: GPL-2.0-or-later
// The latest runs of each kind, in bounded memory. Runs may be added in any order and more than
// once, so the publisher and the backfill from accounting need no coordination.
#pragma once

#include "common/sizing/past_run.h"

#include <stdatomic.h>
#include <time.h>

#define SFIT_RUNS_PER_KIND 50
#define SFIT_HISTORY_MAX_KINDS 200000
#define SFIT_HISTORY_MAX_RUNS 1000000

struct sfit_past_kind {
	uint64_t name;
	uint32_t uid;
	uint32_t count;		    // 0 in a slot that is free
	struct sfit_past_run *runs; // the oldest first
	// When the owner last got each hint. Any reader may set these.
	_Atomic uint32_t told_of_excess, told_of_running_out;
};

// Start from {0}.
struct sfit_history {
	struct sfit_past_kind *slots;
	size_t slot_count, kind_count, run_count;
	uint64_t seed;
	bool has_overflowed; // a bound has been passed, and kinds have been dropped
};

// Replaces any earlier entry for the same run. False if memory ran out.
bool sfit_history_add(struct sfit_history *history, struct sfit_kind_key key,
		      const struct sfit_past_run *run);

// NULL if the kind has no run. Valid until the history next changes.
struct sfit_past_kind *sfit_history_find(const struct sfit_history *history,
					 struct sfit_kind_key key);

// Those of the kind's runs that are not too old to count, and how many they are.
const struct sfit_past_run *sfit_recent_runs(const struct sfit_past_kind *kind, time_t now,
					     size_t *count);

void sfit_history_free(struct sfit_history *history);
