// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's command line shows. Accounting keeps its words with spaces between them and no
// quotes, so only the words before the first command or script are taken for the job's own options.
#pragma once

#include "common/policy/job/field.h"
#include "common/policy/job/sizing.h"
#include "common/util/span.h"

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

// These take bounded time, and a line that is NULL.

// The first value of an option such as "--signal". Empty if there is none.
struct sfit_span sfit_submit_line_option(const char *line, const char *name);

// What follows the options: the script or the command, with its arguments.
struct sfit_span sfit_submit_line_command(const char *line);

// How many seconds before its time limit the job gets the signal of --signal, or 0.
unsigned sfit_submit_line_warn_time(const char *line);
