// SPDX-License-Identifier: GPL-2.0-or-later
// What sbatch would send to the controller, for the release of Slurm that sfit was built for.
#pragma once

#include "common/policy/request/desc.h"
#include "cli/sbatch/options.h"

#define SFIT_MAX_COMPONENTS 128

struct sfit_sbatch_call {
	int argc; // argv[0] is the program
	char **argv;
	char **environment;
	char *script; // its text, which is cut up in place; NULL without a script
};

// Start from {0}. The components point into the call's strings, and hold only what sfit reads.
struct sfit_submission {
	job_desc_msg_t *components; // one, unless the job is heterogeneous
	size_t count;
	const char *clusters; // of --clusters; may be NULL
	bool has_deadline, has_mem_update;
	struct sfit_pool pool;
};

// The index in argv of the script's name, or argc without one; -1 for a bad option.
int sfit_sbatch_find_script(int argc, char **argv, struct sfit_text *why);

// False for a call that sbatch itself would refuse.
bool sfit_sbatch_read(const struct sfit_sbatch_call *call, struct sfit_submission *submission,
		      struct sfit_text *why);

// The stages of sfit_sbatch_read() for one component: what was typed, then what sbatch infers.
bool sfit_sbatch_fill(struct sfit_options *options, job_desc_msg_t *desc, struct sfit_pool *pool,
		      struct sfit_text *why);
bool sfit_sbatch_infer(job_desc_msg_t *desc, struct sfit_text *why);
