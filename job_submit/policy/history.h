// SPDX-License-Identifier: GPL-2.0-or-later
// The history in slurmctld's memory. A thread follows the file that the publisher keeps.
#pragma once

#include "common/history/hint.h"

void sfit_history_start(const char *path);
void sfit_history_stop(void);

// Has the file looked at now.
void sfit_history_wake(void);

// Adds what the owner's earlier runs say, if anything. It never waits: while runs are being added,
// there is no hint. `submission` needs no `kind_name`.
void sfit_history_hint(struct sfit_accepted_job submission, uint32_t uid, const char *submit_line,
		       struct sfit_text *line);

// Adds " kinds=N runs=N".
void sfit_history_status(struct sfit_text *out);
