// SPDX-License-Identifier: GPL-2.0-or-later
// The policy in force. A thread watches sfit.yaml, parses a changed file aside and swaps it in.
#pragma once

#include "common/policy/policy.h"

enum sfit_file_state {
	SFIT_FILE_MISSING,
	SFIT_FILE_OK,
	SFIT_FILE_REJECTED,
};

struct sfit_loaded {
	struct sfit_policy *policy;
	struct sfit_label digest;
	unsigned holders;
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
