// SPDX-License-Identifier: GPL-2.0-or-later
// Asks the controller for a description of the cluster, in the form of
// common/policy/cluster/description.h. Needs slurm_init() or sfit_client_init() first.
#pragma once

#include "client/shapes.h"
#include "common/policy/cluster/cluster.h"

// Keeps what seldom changes from one description to the next. Start from {0}.
struct sfit_describer {
	slurm_conf_t *conf;
	reserve_info_msg_t *reservations;
	struct sfit_node_shapes shapes;
	time_t nodes_updated;
	int64_t nodes_due; // sfit_clock_ms()
	uint64_t members;  // a hash of the partitions' nodes and their totals
};

// Adds a whole description to `text`. Nodes that PrivateData hides from the caller are unknown in
// it.
bool sfit_describe_cluster(struct sfit_describer *describer, struct sfit_text *text,
			   struct sfit_text *why);

// The same, once, and within two seconds if no controller answers.
bool sfit_ask_description(struct sfit_text *text, struct sfit_text *why);

// That description, read as the plugin reads it. For sfit_cluster_free(); NULL on failure.
struct sfit_cluster *sfit_ask_cluster(struct sfit_text *why);
