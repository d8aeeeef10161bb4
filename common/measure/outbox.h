// SPDX-License-Identifier: GPL-2.0-or-later
// The reports that wait on a node, in the outbox of common/measure/spool.h.
#pragma once

#include "common/util/text.h"

#include <time.h>

#define SFIT_OUTBOX_MAX_REPORTS 10000
#define SFIT_OUTBOX_MAX_DAYS 7

struct sfit_outbox_report {
	char name[64];
	time_t written;
	bool is_draft; // still being written, or left so by a crash
};

struct sfit_outbox {
	struct sfit_outbox_report *reports; // oldest first; for free()
	size_t count;
};

// `directory` and `path` are as for openat(). False with errno set.
bool sfit_outbox_list(int directory, const char *path, struct sfit_outbox *outbox);

// How many reports wait in the outbox at `path`, and for how many seconds the oldest has.
// False with errno set: only the user that slurmd runs as may look.
bool sfit_outbox_backlog(const char *path, size_t *count, time_t *oldest_age);
