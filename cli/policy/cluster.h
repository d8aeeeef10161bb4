// SPDX-License-Identifier: GPL-2.0-or-later
// Fetches the same description of the running cluster that the plugin uses.
#pragma once

#include "common/policy/cluster/cluster.h"

// Free the result with sfit_cluster_free(). NULL, with the reason in `why`, on failure.
struct sfit_cluster *sfit_ask_cluster(struct sfit_text *why);
