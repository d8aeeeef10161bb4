// SPDX-License-Identifier: GPL-2.0-or-later
// The history in slurmctld's memory. A thread follows the file that the publisher keeps.
#pragma once

#include "common/sizing/hint.h"

void sfit_history_start(const char *path);
void sfit_history_stop(void);

// Has the file looked at now.
void sfit_history_wake(void);

// The kind's runs, valid until released. It never waits: while runs are being added, it gives NULL,
// as for a kind that has none.
struct sfit_past_kind *sfit_history_hold(uint32_t uid, const struct sfit_kind *kind);

// Takes NULL.
void sfit_history_release(const struct sfit_past_kind *past);

// Adds " kinds=N runs=N".
void sfit_history_status(struct sfit_text *out);
