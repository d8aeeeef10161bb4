// SPDX-License-Identifier: GPL-2.0-or-later
// Explains where the running cluster does not lend memory, by the checks that the plugin makes.
#pragma once

#include "client/compat.h"
#include "common/policy/cluster/cluster.h"
#include "common/policy/config/findings.h"
#include "common/policy/model.h"
#include "common/protocol/update.h"

// The nodes that are not silent, sorted by name. Start from {0}.
struct sfit_heard_nodes {
	struct sfit_heard_node {
		const char *name;
		struct sfit_node_status status;
	} * nodes;
	size_t count;
};

// False if the controller does not list its nodes to this user.
bool sfit_ask_nodes(struct sfit_heard_nodes *heard);

// NULL if the node is silent.
const struct sfit_heard_node *sfit_find_heard(const struct sfit_heard_nodes *heard,
					      const char *name);

// Adds "n[1-4],big7". A long list is shortened.
void sfit_add_hosts(struct sfit_text *text, SFIT_HOSTLIST *hosts);

// As sfit_smallest_lender(). Adds a line for each reason that nodes have not to lend: "n[1-4]:
// WHY".
int64_t sfit_explain_lenders(const struct sfit_cluster *cluster,
			     const struct sfit_live_partition *partition,
			     const struct sfit_heard_nodes *heard, struct sfit_text *lines);

// Warns of each `sizing: auto` and `retry` that slurm.conf or the nodes get in the way of.
void sfit_check_sizing(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
		       struct sfit_findings *findings);
