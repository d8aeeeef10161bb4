// SPDX-License-Identifier: GPL-2.0-or-later
// Merges the node reports of one attempt into its record. Call sfit_merge_new() with accounting's
// view of the job, sfit_merge_add() for each report, and then sfit_merge_finish(), which:
// 1. Takes one report for each node. A node without a usable report counts as not reported, never
//    as idle, and makes the accuracy lower-bound.
// 2. Works out the run time, from the nodes' clocks and accounting's suspended time.
// 3. Combines the nodes' figures, each by its rule in figure.h, and joins their curves, steps
//    and GPUs.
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

// Copies a report of this attempt. False if its node is not in the allocation. Order and duplicates
// do not matter: if a node sent different reports, the most complete one is kept.
bool sfit_merge_add(struct sfit_merge *merge, const struct sfit_node_report *report);

// How many different nodes have reported.
size_t sfit_merge_count(const struct sfit_merge *merge);

// Initialises and fills `record`, for sfit_record_free(). False if memory ran out.
bool sfit_merge_finish(const struct sfit_merge *merge, struct sfit_record *record);
