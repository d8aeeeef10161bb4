// SPDX-License-Identifier: GPL-2.0-or-later
// Advice as settings that a workflow manager reads: a Snakemake profile or a Nextflow config.
#pragma once

#include "common/sizing/advice.h"
#include "common/sizing/kind.h"
#include "common/util/text.h"

#include <stdio.h>

struct sfit_advised_kind {
	const struct sfit_kind *kind;
	const struct sfit_advice *advice;
	const struct sfit_run *last; // the run whose request the advice changes
};

// The kinds must be that workflow manager's, and one user's, so that no name comes twice.
void sfit_print_workflow_settings(FILE *out, enum sfit_workflow workflow,
				  const struct sfit_advised_kind *kinds, size_t count);

// Prints the Snakemake profile in `path`, with the settings for the kinds in place of its own
// amounts. The kinds must be Snakemake's.
bool sfit_print_merged_profile(FILE *out, const char *path, const struct sfit_advised_kind *kinds,
			       size_t count, struct sfit_text *why);
