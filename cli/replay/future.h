// SPDX-License-Identifier: GPL-2.0-or-later
// Runs that have not ended yet, on their way into a history.
#pragma once

#include "common/sizing/history.h"

// Start from {0}.
struct sfit_future {
	struct sfit_coming_run *heap; // the first to end at its top
	size_t count, capacity;
};

// Both give false if memory ran out.
bool sfit_future_add(struct sfit_future *future, struct sfit_kind_key key,
		     const struct sfit_past_run *run);
bool sfit_future_pass(struct sfit_future *future, uint32_t now, struct sfit_history *history);

void sfit_future_free(struct sfit_future *future);
