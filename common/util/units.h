// SPDX-License-Identifier: GPL-2.0-or-later
// Times in minutes and sizes in MiB, as people write them. Independent of the locale.
#pragma once

#include <stdint.h>

#define SFIT_UNLIMITED INT64_MAX

// Arithmetic on amounts that are not negative. A result that overflows is SFIT_UNLIMITED.
static inline int64_t sfit_times(int64_t a, int64_t b)
{
	int64_t product;

	return __builtin_mul_overflow(a, b, &product) ? SFIT_UNLIMITED : product;
}

static inline int64_t sfit_plus(int64_t a, int64_t b)
{
	return a > SFIT_UNLIMITED - b ? SFIT_UNLIMITED : a + b;
}

static inline int64_t sfit_larger(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t sfit_smaller(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

// total / parts, rounded up.
static inline int64_t sfit_divide_up(int64_t total, int64_t parts)
{
	if (total == SFIT_UNLIMITED)
		return total;
	return total / parts + (total % parts != 0);
}

// The parsers return NULL on success. Otherwise they return the reason, worded to follow the text:
// "is negative". They ignore letter case and surrounding blanks, and round fractions up.

// Every form of sbatch --time, and 90m, 1.5h, 2 days, 1d12h. "unlimited", "infinite" and "-1" give
// SFIT_UNLIMITED. Zero stays zero, though as a time limit Slurm takes it for unlimited.
const char *sfit_parse_time(const char *text, int64_t *minutes);

// A bare number of MiB, or one with K, M, G, T or P and perhaps B or iB: all powers of 1024.
const char *sfit_parse_size(const char *text, int64_t *mib);

// A whole number, which may have a sign.
const char *sfit_parse_integer(const char *text, int64_t *value);

// Returned by value, for use in place: printf("%s", sfit_format_size(mib).text).
struct sfit_label {
	char text[32];
};

// All are exact. These two give what sbatch takes: "04:00:00", "7-00:00:00"; "28000M", "48G".
struct sfit_label sfit_format_time(int64_t minutes);
struct sfit_label sfit_format_size(int64_t mib);

// For people and for sfit.yaml, but not for sbatch: "30m", "4h", "1d23h45m".
struct sfit_label sfit_format_duration(int64_t minutes);
