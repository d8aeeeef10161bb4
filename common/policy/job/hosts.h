// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's host lists, such as "rack[1-2]n[01-04],login".
#pragma once

#include "common/policy/job/pool.h"

#include <stdint.h>

// Calls `visit` with each host, until `visit` returns false. Returns false if the list is
// malformed, or if `visit` stopped early.
bool sfit_each_host(const char *list, bool (*visit)(const char *host, size_t length, void *context),
		    void *context);

// Whether `list` has each host of `wanted`. False also if either is malformed, or the effort runs
// out (see pattern.h).
bool sfit_hosts_include(const char *list, const char *wanted, struct sfit_pool *pool,
			int64_t *effort);
