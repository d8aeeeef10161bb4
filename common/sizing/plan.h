// SPDX-License-Identifier: GPL-2.0-or-later
// What sfit may do with a batch job's memory, as settled at submission. The plan travels in the
// job's environment, which Slurm keeps for every attempt and nobody can change.
#pragma once

#include "common/sizing/phrase.h"
#include "common/sizing/run.h"

#define SFIT_PLAN_VARIABLE "SFIT_PLAN"

// Slurm sets this only after a restart. SPANK's own item for it is always 0.
#define SFIT_RESTARTS_VARIABLE "SLURM_RESTART_COUNT"

// Flags are 0 or 1.
struct sfit_plan {
	double option; // an sfit_mem_option; this and the next are NAN if unknown
	double asked;  // MiB, as the policy and Slurm's defaults left it
	double retries;
	double may_be_cut; // only in a plan of release 1.1, which may have lowered the job's limit
	double truncates;  // the first attempt empties the output, which later ones add to
};

void sfit_plan_format(const struct sfit_plan *plan, struct sfit_text *text);

// Takes NULL.
bool sfit_plan_parse(const char *text, struct sfit_plan *plan);

static inline bool sfit_is_memory_option(double option)
{
	return option >= 0 && option <= SFIT_OPTION_MEM_PER_GPU;
}

// "--mem-per-cpu=4G"
struct sfit_phrase sfit_say_memory(double option, double mib);
