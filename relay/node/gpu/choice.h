// SPDX-License-Identifier: GPL-2.0-or-later
// Decides which of a node's GPUs are a job's. In doubt it chooses none, so that a job never gets
// another job's figures.
#pragma once

#include "relay/node/gpu/driver.h"

// What Slurm gave a job on one node.
struct sfit_grant {
	size_t count;
	uint64_t numbers; // a bit for each, in Slurm's numbering
	bool is_shared;	  // shards or MPS

	bool is_confined; // the job may not open some of the node's device files
	size_t on_node;	  // the node's GPU count in Slurm, or 0 if not queried
};

// Reads a job's "gpu:a100:2(IDX:0,3),nic:1(IDX:0)", or the count in a node's "gpu:a100:4(S:0-1)".
struct sfit_grant sfit_grant_parse(const char *gres);

bool sfit_choose_gpus(const struct sfit_survey *survey, struct sfit_grant grant,
		      struct sfit_survey *chosen, struct sfit_text *why);
