// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/controller/accounting.h"

#include "client/row.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every attempt of the selected jobs and no other component, as they are stored and without steps.
static slurmdb_job_cond_t new_condition(void)
{
	return (slurmdb_job_cond_t){
		.cluster_list = sfit_list_of(slurm_conf.cluster_name),
		.step_list = slurm_list_create(NULL),
		.db_flags = SLURMDB_JOB_FLAG_NOTSET,
		.flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC |
			 JOBCOND_FLAG_NO_WHOLE_HETJOB | JOBCOND_FLAG_NO_DEFAULT_USAGE,
	};
}

static void free_condition(slurmdb_job_cond_t *condition)
{
	int saved = errno;

	slurm_list_destroy(condition->cluster_list);
	slurm_list_destroy(condition->step_list);
	sfit_list_free(condition->state_list);
	errno = saved;
}

// A job that was cancelled while pending may be given a start time, but has no nodes.
static bool has_started(const struct sfit_attempt *row)
{
	return row->start && row->node_count && strcmp(row->nodelist, "None assigned") != 0;
}

bool sfit_accounting_read(struct sfit_database *database, const uint32_t *job_ids, size_t count,
			  struct sfit_rows *rows)
{
	static struct sfit_gpu_tres gpu;
	slurm_selected_step_t selected[SFIT_ACCOUNTING_BATCH];
	slurmdb_job_cond_t condition = new_condition();

	for (size_t i = 0; i < count; i++) {
		selected[i] = sfit_selected_job(job_ids[i], NO_VAL, NO_VAL);
		slurm_list_append(condition.step_list, &selected[i]);
	}
	*rows = (struct sfit_rows){.source = sfit_database_jobs(database, &condition)};
	free_condition(&condition);
	if (rows->source)
		rows->rows = calloc(slurm_list_count(rows->source) + 1, sizeof(*rows->rows));
	if (!rows->rows || !sfit_gpu_tres_learn(&gpu, database))
		return false;

	SFIT_LIST_ITERATOR *each = NULL;
	for (const slurmdb_job_rec_t *job; (job = sfit_list_next(rows->source, &each));) {
		sfit_row_read(job, &gpu, &rows->rows[rows->count]);
		rows->count += has_started(&rows->rows[rows->count]);
	}
	sfit_rows_sort(rows->rows, rows->count);
	return true;
}

void sfit_accounting_free(struct sfit_rows *rows)
{
	sfit_list_free(rows->source);
	free(rows->rows);
	*rows = (struct sfit_rows){0};
}

// A condition cannot name a row. The raw ID of an array's last task is also that of the array, so a
// task goes by its index; and final state with end time tells the attempts apart.
int sfit_accounting_write(struct sfit_database *database, const struct sfit_attempt *row,
			  bool to_system_comment, const char *content)
{
	slurm_selected_step_t selected =
		row->array_id && row->array_task != SFIT_NO_INDEX
			? sfit_selected_job(row->array_id, row->array_task, NO_VAL)
			: sfit_selected_job(row->raw_id, NO_VAL, NO_VAL);
	slurmdb_job_cond_t condition = new_condition();
	slurmdb_job_rec_t change = {.derived_ec = NO_VAL};
	char state[16];

	snprintf(state, sizeof(state), "%u", row->state_code);
	slurm_list_append(condition.step_list, &selected);
	condition.state_list = sfit_list_of(state);
	condition.usage_start = condition.usage_end = row->end;
	*(to_system_comment ? &change.system_comment : &change.admin_comment) = (char *)content;

	SFIT_LIST *changed = sfit_database_modify(database, &condition, &change);
	free_condition(&condition);
	if (!changed)
		return -1;
	int count = slurm_list_count(changed);
	slurm_list_destroy(changed);
	return count;
}
