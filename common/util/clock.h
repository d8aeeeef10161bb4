// SPDX-License-Identifier: GPL-2.0-or-later
// Deadlines and pauses, on CLOCK_MONOTONIC.
#pragma once

#include <errno.h>
#include <stdint.h>
#include <sys/random.h>
#include <time.h>

static inline int64_t sfit_clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// What is left until `deadline`, for poll(): never negative.
static inline int sfit_clock_until(int64_t deadline)
{
	int64_t left = deadline - sfit_clock_ms();

	return left > 0 ? (int)left : 0;
}

static inline void sfit_clock_pause(int64_t ms)
{
	struct timespec left = {ms / 1000, ms % 1000 * 1000000};

	while (ms > 0 && nanosleep(&left, &left) != 0 && errno == EINTR)
		;
}

// The pause after that many earlier failures in a row: it doubles from `first` up to `longest`.
static inline int64_t sfit_backoff(int64_t first, int64_t longest, unsigned failures)
{
	return failures < 32 && first << failures < longest ? first << failures : longest;
}

// A random number from 0 to limit - 1, so that many nodes do not all call at once.
static inline int64_t sfit_random_below(int64_t limit)
{
	uint32_t bits = 0;

	if (limit < 1 || getrandom(&bits, sizeof(bits), GRND_NONBLOCK) < 0)
		return 0;
	return bits % limit;
}
