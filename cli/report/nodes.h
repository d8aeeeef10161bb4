// SPDX-License-Identifier: GPL-2.0-or-later
// A record knows nodes by their place in the job's node list. This gives them their names.
#pragma once

#include "cli/output/export.h"
#include "cli/report/notes.h"
#include "cli/report/steps.h"
#include "client/attempt.h"

struct sfit_job_nodes {
	struct sfit_record record;
	const char *problem; // what is wrong with the record, or ""
	char **names;	     // of all the job's nodes
	size_t name_count;   // 0 if the names do not match the record's places
	struct sfit_named_nodes named;
};

// Reads the job's record, or its record so far.
void sfit_job_nodes_read(struct sfit_job_nodes *nodes, const struct sfit_attempt *job);

// Such as "#3" if the name is not known.
const char *sfit_node_name(const struct sfit_job_nodes *nodes, uint32_t place);

// Shares of what the node had; NAN if unknown.
double sfit_node_cpu_share(const struct sfit_record *record, const struct sfit_record_node *node);
double sfit_node_mem_share(const struct sfit_record_node *node);

// curves.c: the record's curves. Without any, these print nothing and give null.
void sfit_print_curves(const struct sfit_run *run, const struct sfit_curves *curves,
		       const struct sfit_job_steps *steps);
json_t *sfit_curves_json(const struct sfit_record *record);
