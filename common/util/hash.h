// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/util/units.h"

#include <inttypes.h>
#include <stdio.h>

// 64-bit FNV-1a. It guards against accidents, not forgery. Journals on disk depend on it.
static inline uint64_t sfit_hash(const char *bytes, size_t length)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

// The hash in 16 hexadecimal digits, as used to compare sfit.yaml with the policy in force.
static inline struct sfit_label sfit_digest(const char *bytes, size_t length)
{
	struct sfit_label digest;

	snprintf(digest.text, sizeof(digest.text), "%016" PRIx64, sfit_hash(bytes, length));
	return digest;
}
