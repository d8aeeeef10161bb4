// SPDX-License-Identifier: GPL-2.0-or-later
// Tells copies of sfit.yaml apart, so that one can be compared with the policy in force.
#pragma once

#include "common/units/units.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

// 64-bit FNV-1a as 16 hexadecimal digits. It guards against mistakes, not forgery.
static inline struct sfit_label sfit_config_digest(const char *bytes, size_t length)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);
	struct sfit_label digest;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
	snprintf(digest.text, sizeof(digest.text), "%016" PRIx64, hash);
	return digest;
}
