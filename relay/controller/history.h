// SPDX-License-Identifier: GPL-2.0-or-later
// The publisher's part in the history: it alone writes the file. It appends each run that it has
// recorded, and leaves all slow work to `sfit-relay recall`, whose result it then swaps in.
#pragma once

#include "client/attempt.h"
#include "common/sizing/past_run.h"
#include "common/util/spawn.h"

#include <sys/stat.h>

#define SFIT_BACKFILLED_NAME "history.next"
#define SFIT_BACKFILL_HAS_MORE 3 // an exit status

// Start from {.state_directory}.
struct sfit_keeper {
	const char *state_directory;
	struct sfit_text unwritten;
	struct stat left;    // the file, as we last left it
	off_t recalled_size; // when the last recall began or was swapped in
	bool is_settled;     // no recall is called for
	struct sfit_child recall;
	unsigned failures; // in a row
	int64_t next_try, next_due;
};

// False for an attempt that history has no use for.
bool sfit_past_run_from(const struct sfit_attempt *job, struct sfit_kind_key *key,
			struct sfit_past_run *run);

// Takes an attempt whose record is in accounting, so that a recall can find it again.
void sfit_keeper_add(struct sfit_keeper *keeper, const struct sfit_attempt *job);

// Writes what has been added, and starts or ends a recall. It does not wait for one.
void sfit_keeper_tend(struct sfit_keeper *keeper);
