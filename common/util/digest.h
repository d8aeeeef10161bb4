// SPDX-License-Identifier: GPL-2.0-or-later
// A hash of a file's text, to compare a copy of sfit.yaml with the policy that slurmctld has
// loaded.
#pragma once

#include "common/util/hash.h"
#include "common/util/units.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

// 16 hexadecimal digits.
static inline struct sfit_label sfit_config_digest(const char *bytes, size_t length)
{
	struct sfit_label digest;

	snprintf(digest.text, sizeof(digest.text), "%016" PRIx64, sfit_hash(bytes, length));
	return digest;
}
