// SPDX-License-Identifier: GPL-2.0-or-later
// How a request differs between the supported releases of Slurm.
#pragma once

#include <slurm/slurm.h>

#define SFIT_SLURM_SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))
#define SFIT_SLURM_SINCE_PATCH(year, month, patch)                                                 \
	(SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, patch))

// What precedes a GRES name in the tres_per_* strings.
#define SFIT_GRES_PREFIX (SFIT_SLURM_SINCE(23, 11) ? "gres/" : "gres:")

// Whether tres_per_task repeats --cpus-per-task, and what precedes a count there.
#define SFIT_CPUS_IN_TRES_PER_TASK SFIT_SLURM_SINCE(23, 11)
#define SFIT_PER_TASK_SEPARATOR (SFIT_SLURM_SINCE(24, 5) ? '=' : ':')

// sbatch turns --ntasks-per-node on a fixed number of nodes into --ntasks.
#define SFIT_SBATCH_DERIVES_TASKS (!SFIT_SLURM_SINCE(23, 2))

// A batch script's SLURM_TASKS_PER_NODE has --ntasks-per-node for each node, even if --ntasks is
// less. mpirun would start that many ranks.
#define SFIT_COUNTS_ROOM_AS_TASKS (!SFIT_SLURM_SINCE(23, 2))

// Marks a job that sfit has spread. It is empty, or else has the right SLURM_TASKS_PER_NODE, which
// the SPANK plugin copies.
#define SFIT_SPREAD_VARIABLE "SFIT_SPREAD"

// sbatch turns --ntasks with --ntasks-per-node into a least number of nodes.
#define SFIT_SBATCH_DERIVES_NODES SFIT_SLURM_SINCE(23, 11)

// A --nodelist longer than --nodes is a pool to choose from, and no longer raises the count.
#define SFIT_NODELIST_MAY_BE_POOL SFIT_SLURM_SINCE(23, 2)

// Under --distribution=arbitrary, a node gets CPUs and GPUs for the tasks that --nodelist gives it.
#define SFIT_ALLOCATES_AS_LISTED SFIT_SLURM_SINCE(23, 11)

// MaxMemPerCPU raises --cpus-per-task also for --mem with --ntasks.
#define SFIT_MEMORY_RAISES_EACH_TASK SFIT_SLURM_SINCE(24, 11)

// AllowAccounts and DenyAccounts include sub-accounts, and hold only where associations do.
#define SFIT_ACCOUNT_LISTS_ARE_TREES SFIT_SLURM_SINCE(23, 2)

// AccountingStorageEnforce=associations and limits, in slurm_conf.accounting_storage_enforce.
#define SFIT_ENFORCE_ASSOCIATIONS 1
#define SFIT_ENFORCE_LIMITS 2

// The node counts of "-N 2,4,8" as a char **, or NULL where Slurm has no such list.
#define SFIT_HAS_JOB_SIZES SFIT_SLURM_SINCE(23, 2)
#if SFIT_HAS_JOB_SIZES
#define SFIT_JOB_SIZES(desc) (&(desc)->job_size_str)
#else
#define SFIT_JOB_SIZES(desc) ((void)(desc), (char **)NULL)
#endif

// A user's --exclusive=topo, which takes whole nodes too.
#ifdef JOB_SHARED_TOPO
#define SFIT_SHARED_TOPO JOB_SHARED_TOPO
#else
#define SFIT_SHARED_TOPO 4
#endif

#if !SFIT_SLURM_SINCE(26, 5)
#define slurm_free_conf slurm_free_ctl_conf
#endif
