// SPDX-License-Identifier: GPL-2.0-or-later
// The parts of "sfit try".
#pragma once

#include "cli/files/policy_file.h"
#include "common/sizing/planning.h"

// Start from {0}.
struct sfit_sizing_trial {
	enum sfit_sizing sizing;
	struct sfit_planning planning;
	struct sfit_text lines; // that sbatch would print
	struct sfit_text nodes; // a line for each reason that nodes have not to lend
};

// What there is to show.
struct sfit_trial {
	const struct sfit_verdict *verdicts; // one for each component
	size_t count;
	bool accepted;
	const char *notes; // lines on what sfit had to assume, or what sbatch would object to
	const struct sfit_sizing_trial *sizing; // of the first component
	const struct sfit_findings *findings;	// of the policy, for the files of its lines
	const struct sfit_request *request;	// of the first component
};

// One case of "sfit test". It depends on no variable, and not on the current directory or host.
struct sfit_try_case {
	int argc;
	char **argv;
	const struct sfit_loaded_policy *loaded;
	const struct sfit_cluster *cluster; // may be NULL
	void (*check)(const struct sfit_trial *trial, void *context);
	void *context;
};

// Calls `check`, or else returns false.
bool sfit_try_case(const struct sfit_try_case *test, struct sfit_text *why);

void sfit_try_print_text(const struct sfit_trial *trial);
bool sfit_try_print_json(const struct sfit_trial *trial);

// The partition that slurm.conf marks as the default; NULL if there is none, or no slurm.conf.
const char *sfit_try_default_partition(struct sfit_pool *pool);

// Asks slurmdbd for the request's default account and QOS, as Slurm would choose them.
bool sfit_try_find_association(struct sfit_request *request, struct sfit_pool *pool);
