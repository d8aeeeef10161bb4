// SPDX-License-Identifier: GPL-2.0-or-later
// Node reports and accounting's view of the allocation become one record.
#pragma once

#include "common/record/node_report.h"

// One attempt, from its accounting row. A resized attempt has several rows: take `start` from the
// first and `end` from the last, add up `suspended`, and give the most nodes and CPUs it held.
struct sfit_allocation {
	const char *const *node_names; // the node list, expanded; must outlive the merge
	size_t node_count;
	double cpus;	  // all nodes; this and the next two may be NAN
	double memory;	  // MiB, all nodes
	double suspended; // seconds
	double start;	  // Unix time
	double end;
	bool resized;
};

struct sfit_merge;

// NULL if memory ran out.
struct sfit_merge *sfit_merge_new(const struct sfit_allocation *allocation);
void sfit_merge_free(struct sfit_merge *merge);

// Takes a copy of a report of this attempt; false if its node is not in the allocation. Order and
// repeats change nothing: of a node's differing reports, the one that saw most is kept.
bool sfit_merge_add(struct sfit_merge *merge, const struct sfit_node_report *report);

// How many different nodes have reported.
size_t sfit_merge_count(const struct sfit_merge *merge);

// Initialises and fills `record`, for sfit_record_free(). False if memory ran out.
bool sfit_merge_finish(const struct sfit_merge *merge, struct sfit_record *record);
