// SPDX-License-Identifier: GPL-2.0-or-later
// Reads sfit.yaml into a policy.
#pragma once

#include "common/policy/config/files.h"
#include "common/policy/config/findings.h"
#include "common/policy/policy.h"

// These return NULL if the policy is not valid. `findings` then has at least one mistake, unless
// memory ran out. "version: 1" alone is a policy without limits.

// Reads sfit.yaml and the files that it names. If sfit.yaml itself cannot be used, there is no
// mistake, and the first lookup of `files` says why.
struct sfit_policy *sfit_config_read_files(struct sfit_files *files,
					   struct sfit_findings *findings);

// Reads a policy in one file, or a bundle. Opens no file.
struct sfit_policy *sfit_config_read(const char *bytes, size_t length,
				     struct sfit_findings *findings);

// The same for a policy that has been in force. Releases before 1.2 ignored tags, so this does.
struct sfit_policy *sfit_config_read_saved(const char *bytes, size_t length,
					   struct sfit_findings *findings);
