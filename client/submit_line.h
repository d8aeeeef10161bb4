// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's command line shows. Accounting keeps its words with spaces between them and no
// quotes, so only the words before the first command or script are taken for the job's own options.
#pragma once

#include "common/policy/job/field.h"
#include "common/policy/job/sizing.h"

#include <stdbool.h>

struct sfit_submit_line {
	const char *program;	// "salloc", "srun", or else "sbatch"; lives as long as the program
	bool exclusive;		// --exclusive, without a value
	bool all_memory;	// --mem=0
	enum sfit_field memory; // the option that gave the memory, or SFIT_NO_FIELD
	bool is_shell;		// for a person to type in
	bool refuses_requeue;
	enum sfit_sizing sizing; // SFIT_SIZING_COUNT without --sfit-sizing
};

struct sfit_submit_line sfit_submit_line_read(const char *line);
