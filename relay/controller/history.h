// SPDX-License-Identifier: GPL-2.0-or-later
// Only the publisher writes the history's file. It appends each run that it has
// recorded, and leaves all slow work to `sfit-relay backfill`, whose result replaces the file.
#pragma once

#include "client/attempt.h"
#include "common/util/spawn.h"

#include <sys/stat.h>

#define SFIT_BACKFILLED_NAME "history.next"
#define SFIT_BACKFILL_HAS_MORE 3 // an exit status

// Start from {.state_directory}.
struct sfit_keeper {
	const char *state_directory;
	struct sfit_text unwritten;
	struct stat last_seen; // the file, after our last write
	off_t backfilled_size; // when the last backfill began or ended
	bool is_up_to_date;    // no backfill is needed
	struct sfit_child backfill;
	unsigned failures; // in a row
	int64_t next_try, next_due;
};

// False for an attempt that does not belong in the history.
bool sfit_past_run_from(const struct sfit_attempt *job, struct sfit_kind_key *key,
			struct sfit_past_run *run);

// Takes an attempt whose record is in accounting, so that a backfill can find it again.
void sfit_keeper_add(struct sfit_keeper *keeper, const struct sfit_attempt *job);

// Writes what has been added, and starts or ends a backfill. It does not wait for one.
void sfit_keeper_tend(struct sfit_keeper *keeper);
