// SPDX-License-Identifier: GPL-2.0-or-later
// Sizes of Slurm's range expressions.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A longer expression would take too long to count.
#define SFIT_COUNTED_BYTES_MAX (64 << 10)

// "1-9:2,20%3" has 6 tasks; one named twice counts twice. False if malformed or above 2^31.
bool sfit_count_array_tasks(const char *indexes, uint32_t *count);

// What follows the %: 3 for the above, and 0 if there is nothing.
int64_t sfit_array_throttle(const char *indexes);

// "rack[1-2]n[01-04],login" has 9 hosts. False if malformed or above 2^31.
bool sfit_count_hosts(const char *hostlist, uint32_t *count);

// The same, but counts a repeated host once, unless the list has more than 8,192 hosts.
bool sfit_count_distinct_hosts(const char *hostlist, uint32_t *count);

// How often the list names its most frequent host. 0 if it is malformed or has over 8,192 hosts.
uint32_t sfit_most_mentions(const char *hostlist);
