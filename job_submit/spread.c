// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/spread.h"

#include "common/policy/job/quantity.h"
#include "job_submit/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void sfit_drop_spread_mark(job_desc_msg_t *desc)
{
	if (sfit_environment_get(desc, SFIT_SPREAD_VARIABLE))
		sfit_environment_set(desc, SFIT_SPREAD_VARIABLE, NULL);
}

void sfit_mark_spread(job_desc_msg_t *desc, const struct sfit_job *job, uint64_t spread)
{
	const int64_t tasks = sfit_asked(job, SFIT_NTASKS), nodes = sfit_asked(job, SFIT_NODES);
	char tasks_per_node[96] = "";

	// As "3(x2),2(x1)" for 8 tasks on 3 nodes.
	if (SFIT_COUNTS_ROOM_AS_TASKS && spread & SFIT_BIT(SFIT_NTASKS_PER_NODE) && nodes &&
	    tasks % nodes)
		snprintf(tasks_per_node, sizeof(tasks_per_node),
			 "%" PRId64 "(x%" PRId64 "),%" PRId64 "(x%" PRId64 ")", tasks / nodes + 1,
			 tasks % nodes, tasks / nodes, nodes - tasks % nodes);
	sfit_environment_set(desc, SFIT_SPREAD_VARIABLE, tasks_per_node);
}

static bool changes_count(uint32_t update, uint32_t old)
{
	return update != NO_VAL && update != old;
}

static bool changes_tres(const char *update, const char *old)
{
	return update && strcmp(update, old ? old : "") != 0;
}

// NumNodes=ALL only asks for the job's size.
static bool changes_layout(const job_desc_msg_t *update, const job_desc_msg_t *job)
{
	return (update->min_nodes != INFINITE &&
		changes_count(update->min_nodes, job->min_nodes)) ||
	       changes_count(update->max_nodes, job->max_nodes) ||
	       changes_count(update->num_tasks, job->num_tasks) ||
	       (update->ntasks_per_node != NO_VAL16 &&
		update->ntasks_per_node != job->ntasks_per_node) ||
	       changes_tres(update->tres_per_job, job->tres_per_job) ||
	       changes_tres(update->tres_per_task, job->tres_per_task);
}

// The job would keep its added --ntasks-per-node or --gpus-per-node. On more nodes, its
// SLURM_TASKS_PER_NODE would then have more tasks than it asked for, and mpirun would start them.
bool sfit_breaks_spread(const job_desc_msg_t *update, const job_desc_msg_t *job)
{
	return changes_layout(update, job) && sfit_environment_get(job, SFIT_SPREAD_VARIABLE);
}

// Does not look for SFIT_SPREAD, as slurmctld has no environment for a job of srun or salloc.
bool sfit_keep_task_count(job_desc_msg_t *update, const job_desc_msg_t *job, bool has_started)
{
	const bool has_spare_room =
		job->num_tasks && job->ntasks_per_node != NO_VAL16 &&
		job->num_tasks < (uint64_t)job->min_nodes * job->ntasks_per_node;

	if (!has_spare_room || update->num_tasks != NO_VAL ||
	    (!has_started && changes_layout(update, job)))
		return false;
	update->num_tasks = job->num_tasks;
	return true;
}
