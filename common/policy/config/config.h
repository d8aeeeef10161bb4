// SPDX-License-Identifier: GPL-2.0-or-later
// Reads sfit.yaml into a policy.
#pragma once

#include "common/policy/config/findings.h"
#include "common/policy/policy.h"

#define SFIT_CONFIG_NAME "sfit.yaml"
#define SFIT_CONFIG_MAX_BYTES ((size_t)4 << 20)
#define SFIT_CONFIG_TOO_LARGE "the file is larger than 4 MiB"

// Returns NULL if the text is not a valid policy. `findings` then has at least one mistake, unless
// memory ran out. "version: 1" alone is a policy without limits.
struct sfit_policy *sfit_config_read(const char *bytes, size_t length,
				     struct sfit_findings *findings);
