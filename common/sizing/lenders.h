// SPDX-License-Identifier: GPL-2.0-or-later
// Where memory can be lent. The plugin and the commands both go by these functions. Each "why"
// returns NULL if nothing is in the way.
#pragma once

#include "common/policy/cluster/cluster.h"
#include "common/protocol/update.h"

#include <slurm/slurm.h>

const char *sfit_why_site_cannot_lend(const slurm_conf_t *conf);

// Leaves out what the nodes say.
const char *sfit_why_partition_cannot_lend(const struct sfit_live_partition *partition);

// How to learn what the nodes' agents have told the controller.
struct sfit_node_source {
	// False if the node is silent.
	bool (*last_said)(const char *node, struct sfit_node_status *status, void *context);
	// Called for each usable node that does not lend. If NULL, the search ends at the first.
	void (*objects)(const char *node, const char *why, void *context);
	void *context;
};

// The MiB of the partition's smallest usable node. 0 unless it has one, and all of them lend.
int64_t sfit_smallest_lender(const struct sfit_cluster *cluster,
			     const struct sfit_live_partition *partition,
			     const struct sfit_node_source *source);
