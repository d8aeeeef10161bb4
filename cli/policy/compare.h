// SPDX-License-Identifier: GPL-2.0-or-later
// Holds a policy against the partitions of the running cluster.
#pragma once

#include "common/config/config.h"

// Adds a warning for each disagreement. Returns false within two seconds if there is no
// slurm.conf or no controller answers. Calls slurm_init() if nothing has yet.
bool sfit_compare_with_cluster(const struct sfit_policy *policy, struct sfit_findings *findings);
