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

// The bytes of disk that the directory takes, as far as the caller may read it. No symbolic link is
// followed, and no other file system entered. `directory` may have been opened with O_PATH.
// Sets `is_floor` if a part could not be read. NAN, with the reason in `why`, if the directory
// itself cannot be, is too deep or takes longer than `seconds`.
double sfit_scratch_size(int directory, double seconds, bool *is_floor, struct sfit_text *why);
