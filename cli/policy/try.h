// SPDX-License-Identifier: GPL-2.0-or-later
// The parts of "sfit try".
#pragma once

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
};

void sfit_try_print_text(const struct sfit_trial *trial);
bool sfit_try_print_json(const struct sfit_trial *trial);

// The partition that slurm.conf marks as the default; NULL if there is none, or no slurm.conf.
const char *sfit_try_default_partition(struct sfit_pool *pool);

// Asks slurmdbd for the request's default account and QOS, as Slurm would choose them.
bool sfit_try_find_association(struct sfit_request *request, struct sfit_pool *pool);
