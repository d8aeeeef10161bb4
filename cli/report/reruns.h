// SPDX-License-Identifier: GPL-2.0-or-later
// How to run again just those tasks of an array that ran out of memory or time.
#pragma once

#include "cli/report/evidence.h"

struct sfit_rerun {
	const char *cause; // "memory", "time" or "memory and time"
	size_t count;
	struct sfit_text tasks; // as --array takes them
	struct sfit_advice advice;
};

// Start from {0}.
struct sfit_reruns {
	size_t count;
	struct sfit_rerun rerun[3];
};

// `tasks` are of one array, have ended and are in the order of sfit_attempt_compare(). False if
// memory ran out.
bool sfit_reruns_find(struct sfit_reruns *reruns, const struct sfit_attempt *const *tasks,
		      size_t count, const struct sfit_advice *for_all, struct sfit_site *site);
void sfit_reruns_free(struct sfit_reruns *reruns);
