// SPDX-License-Identifier: GPL-2.0-or-later
// The policy in force. A thread watches sfit.yaml, parses a changed file aside and swaps it in.
#pragma once

#include "common/policy/policy.h"
#include "job_submit/cache/shared.h"

#include <stdatomic.h>
#include <time.h>

enum sfit_file_state {
	SFIT_FILE_MISSING,
	SFIT_FILE_OK,
	SFIT_FILE_UNREADABLE, // this and the rest are rejected
	SFIT_FILE_UNSAFE,
	SFIT_FILE_MISTAKEN,
};

// What a block or rule has done, or would have.
struct sfit_counts {
	atomic_ulong matched, effects[SFIT_EFFECT_COUNT];
};

struct sfit_loaded {
	struct sfit_shared shared;
	struct sfit_policy *policy;
	struct sfit_label digest;
	struct sfit_text content; // empty unless everyone may read its file
	time_t since;
	struct sfit_counts counts[]; // for each section
};

// Reads the file before it returns, or else the copy of the last good one in `saved_path`.
void sfit_reload_start(const char *config_path, const char *saved_path);
void sfit_reload_stop(void);

// Looks at the file now, not within the next second.
void sfit_reload_wake(void);

// The policy stays valid until released. NULL if there has never been a good one.
struct sfit_loaded *sfit_policy_hold(enum sfit_file_state *state);

// Takes NULL.
void sfit_policy_release(struct sfit_loaded *loaded);
