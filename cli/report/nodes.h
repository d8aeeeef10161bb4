// SPDX-License-Identifier: GPL-2.0-or-later
// A record knows nodes by their place in the job's node list. This gives them their names.
#pragma once

#include "client/attempt.h"
#include "cli/report/notes.h"

struct sfit_job_nodes {
	struct sfit_record record;
	char **name;	 // of each of record.nodes
	char **gpu_node; // the name of the node of each of record.gpu_list
	char idle[160];
	struct sfit_text unused_gpus;
	struct sfit_named_nodes named;
};

// Reads the job's record; `problem` gets what is wrong with it, if anything. False if memory ran
// out. Either way the result is for sfit_job_nodes_free().
bool sfit_job_nodes_read(struct sfit_job_nodes *nodes, const struct sfit_attempt *job,
			 struct sfit_text *problem);
void sfit_job_nodes_free(struct sfit_job_nodes *nodes);

// Shares of what the node had; NAN if unknown.
double sfit_node_cpu_share(const struct sfit_record *record, const struct sfit_record_node *node);
double sfit_node_mem_share(const struct sfit_record_node *node);
