// SPDX-License-Identifier: GPL-2.0-or-later
// The running cluster, described as it is to the plugin.
#pragma once

#include "common/policy/cluster/cluster.h"

// Whether a controller answers within two seconds. If so, libslurm is ready for calls to it.
bool sfit_controller_answers(void);

// For sfit_cluster_free(). NULL, with the reason in `why`, if no controller answers.
struct sfit_cluster *sfit_ask_cluster(struct sfit_text *why);
