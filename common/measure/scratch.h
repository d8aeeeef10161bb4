// SPDX-License-Identifier: GPL-2.0-or-later
// Finds a job's scratch directory, and adds up what is in it.
#pragma once

#include "common/util/text.h"

#include <stdint.h>

#define SFIT_SCRATCH_MAX_DEPTH 200

struct sfit_scratch_names {
	uint32_t job_id;  // %j
	const char *user; // %u
	uint32_t uid;	  // %U
	const char *node; // %n
};

// Adds the directory's path. False unless the pattern is absolute, has %j, and has no other % than
// those above.
bool sfit_scratch_path(const char *pattern, const struct sfit_scratch_names *names,
		       struct sfit_text *path);

// Returns the directory's disk usage in bytes, without following symbolic links or entering other
// file systems. `directory` may be an O_PATH descriptor. Sets `is_floor` if some part was
// unreadable. Returns NAN, with the reason in `why`, if the directory itself is unreadable, is too
// deep, or takes over `seconds` to walk.
double sfit_scratch_size(int directory, double seconds, bool *is_floor, struct sfit_text *why);
