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

// The path of this node's spool; empty if Slurm has not told it.
const char *sfit_slurmd_spool_path(void);

// With PrologFlags=Contain every node of a job runs a step. Always false in the slurmstepd of
// 23.02 and 23.11.
bool sfit_slurmd_runs_extern_step(void);

// From Slurm 24.11, a thread of the extern step calls seteuid() to end X11 forwarding, just as the
// exit hook runs. In 24.11 and 25.05 it does so for every job. This takes, or gives back, the lock
// that keeps it waiting.
void sfit_slurmd_keep_root(bool keeps);

// In the epilog, whose environment comes from slurmd and not from the user; -1 or NAN if unknown.
int sfit_slurmd_job_node_count(void);
double sfit_slurmd_job_start(void);
double sfit_slurmd_job_cpus(void);

// From the init hook in slurmstepd. Changes the MiB that this slurmstepd takes the job and the step
// to have on the node. Slurm then sets the cgroups' limits and RLIMIT_RSS by those, as it would for
// a job that was allocated so much. False, with nothing changed, if that is not possible.
bool sfit_slurmd_set_memory(spank_t spank, uint64_t of_job, uint64_t of_step);
