// SPDX-License-Identifier: GPL-2.0-or-later
// What sfit may do with a batch job's memory, as settled at submission. The plan travels in the
// job's environment, which Slurm keeps for every attempt and nobody can change.
#pragma once

#include "common/sizing/phrase.h"
#include "common/sizing/run.h"

#define SFIT_PLAN_VARIABLE "SFIT_PLAN"

// Slurm sets this only after a restart. SPANK's own item for it is always 0.
#define SFIT_RESTARTS_VARIABLE "SLURM_RESTART_COUNT"

// Amounts are values of the job's memory option, in MiB. NAN is unknown, or does not apply.
struct sfit_plan {
	double option;	 // an sfit_mem_option
	double asked;	 // as the policy and Slurm's defaults left it
	double reserved; // what `sizing: auto` lowered the option to
	double retries;
	double ceiling; // the most that `retry` can be expected to give
	bool shrinks;	// with --mem-update, Slurm lowers the job's memory while it runs

	// Only in a plan of release 1.1. It may have lowered the option, without saying to what.
	// And it had Slurm append to the output, which the first attempt must therefore empty.
	bool may_be_cut, truncates;
};

// Whether a job whose option now has that value has the reservation that sfit gave it. An update by
// its owner, and a retry, end that.
static inline bool sfit_is_lowered(const struct sfit_plan *plan, double option, double value)
{
	return option == plan->option && value < plan->asked &&
	       (value == plan->reserved || plan->may_be_cut);
}

void sfit_plan_format(const struct sfit_plan *plan, struct sfit_text *text);

// Takes NULL.
bool sfit_plan_parse(const char *text, struct sfit_plan *plan);

static inline bool sfit_is_memory_option(double option)
{
	return option >= 0 && option <= SFIT_OPTION_MEM_PER_GPU;
}

// "--mem-per-cpu=4G"
struct sfit_phrase sfit_say_memory(double option, double mib);
