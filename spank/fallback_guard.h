// SPDX-License-Identifier: GPL-2.0-or-later
// A thread in the batch step of each lowered job. It runs the guard while the node agent does not,
// and otherwise sleeps.
#pragma once

#include "common/lending/watched.h"

// False if there is no thread. `job` and `spool_path` must stay valid.
bool sfit_fallback_guard_start(int jobs, const struct sfit_watched_job *job,
			       const char *spool_path);

// One look of the guard, on the caller's thread. Returns the milliseconds until the next is due.
int sfit_fallback_guard_look(void);

// After sfit_watched_remove(). Lets the thread finish an eviction, and keeps it from another.
void sfit_fallback_guard_end(int jobs);
