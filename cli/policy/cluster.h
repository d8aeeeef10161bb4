// SPDX-License-Identifier: GPL-2.0-or-later
// The partitions of the running cluster.
#pragma once

#include "client/compat.h"
#include "common/policy/hardware.h"

struct sfit_live_partition {
	const partition_info_t *info;
	struct sfit_hardware hardware; // empty unless all of its nodes can be seen
};

struct sfit_cluster {
	struct sfit_live_partition *partitions;
	size_t count;
	partition_info_msg_t *answer;
	struct sfit_pool pool;
};

// Gives up after two seconds if no controller answers. Either way the result is for
// sfit_cluster_free().
bool sfit_cluster_load(struct sfit_cluster *cluster, struct sfit_text *why);
void sfit_cluster_free(struct sfit_cluster *cluster);
