// SPDX-License-Identifier: GPL-2.0-or-later
// Sizes of Slurm's range expressions, without expanding them. What is named twice counts twice.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// "1-9:2,20%3" has 6 tasks. False if malformed or above 2^31.
bool sfit_count_array_tasks(const char *indexes, uint32_t *count);

// "rack[1-2]n[01-04],login" has 9 hosts. False if malformed or above 2^31.
bool sfit_count_hosts(const char *hostlist, uint32_t *count);
