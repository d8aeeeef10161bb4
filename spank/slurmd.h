// SPDX-License-Identifier: GPL-2.0-or-later
// What the plugin takes from the Slurm process that has loaded it, beyond SPANK's own interface.
// Every difference between Slurm releases is behind this header.
#pragma once

#include "common/measure/spool.h"

// spank.h needs this first.
#include <stdint.h>

#include <slurm/spank.h>

// The node's NodeName: in slurmd, in slurmstepd or in the epilog.
const char *sfit_slurmd_node_name(void);

// In slurmstepd: the number that a variable of the job starts with; NAN if it is not set.
double sfit_job_variable(spank_t spank, const char *name);

// The path of slurm.conf, or NULL.
const char *sfit_slurmd_conf_path(void);

// Adds the path of this node's spool, or nothing if Slurm has not told it.
void sfit_slurmd_spool_path(struct sfit_text *path);

// With PrologFlags=Contain every node of a job runs a step.
bool sfit_slurmd_runs_extern_step(void);

// With PrologFlags=RunInJob the extern step runs the epilog, but only after it has unloaded SPANK.
bool sfit_slurmd_skips_epilog(void);

// In the epilog, whose environment is slurmd's work and not the user's; NULL or NAN if untold.
const char *sfit_slurmd_job_nodes(void);
double sfit_slurmd_job_node_count(void);
double sfit_slurmd_job_start(void);
double sfit_slurmd_job_cpus(void);
