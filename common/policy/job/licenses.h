// SPDX-License-Identifier: GPL-2.0-or-later
// Counts in Slurm's lists of licenses, such as "matlab:2,ansys@db".
#pragma once

#include "common/policy/job/pattern.h"

// The sum of the counts of the licenses that match. Slurm adds up a name that is repeated, too.
// SFIT_UNLIMITED if a count is the name of a variable, which only Slurm knows.
int64_t sfit_count_licenses(const struct sfit_patterns *names, const char *list, int64_t *effort);
