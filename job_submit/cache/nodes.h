// SPDX-License-Identifier: GPL-2.0-or-later
// What the nodes' agents have last told the controller. Any thread may call these, also under
// slurmctld's locks: they take one mutex, under which nothing waits.
#pragma once

#include "common/policy/cluster/cluster.h"
#include "common/protocol/live_table.h"
#include "common/util/clock.h"

extern struct sfit_live_table sfit_live_table; // the update call fills it: see job_submit/calls.c

// False if the node is silent.
static inline bool sfit_node_last_said(const char *name, struct sfit_node_status *status)
{
	return sfit_live_table_node(&sfit_live_table, name, sfit_clock_ms(), status);
}

// Changes whenever sfit_node_last_said() changes for any node, also when a node becomes silent.
static inline uint64_t sfit_node_changes(void)
{
	return sfit_live_table_census(&sfit_live_table, sfit_clock_ms()).changes;
}

// As sfit_smallest_lender(), but goes through the nodes only after one of them has changed.
int64_t sfit_cached_smallest_lender(const struct sfit_cluster *cluster,
				    const struct sfit_live_partition *partition);

// Adds the node reports of an owner's running jobs, or of some hundreds of them.
void sfit_list_running(uint32_t owner, struct sfit_text *reports);
