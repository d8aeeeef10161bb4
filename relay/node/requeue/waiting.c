// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/requeue/waiting.h"

#include <string.h>

#define LEAST_OOM_KILLS 3

// Three tasks, and a third of those that have ended with less, have had to run again.
static bool keep_dying(const job_info_msg_t *tasks, double raised_value)
{
	size_t oom_kills = 0, survivors = 0;

	for (uint32_t i = 0; i < tasks->record_count; i++) {
		const slurm_job_info_t *task = &tasks->job_array[i];
		bool is_raised = sfit_memory_of(task).value >= raised_value;

		oom_kills += is_raised && task->restart_cnt;
		survivors += !is_raised && sfit_state_of(task) == JOB_COMPLETE;
	}
	return oom_kills >= LEAST_OOM_KILLS && 2 * oom_kills >= survivors;
}

static bool is_due(const slurm_job_info_t *task, enum sfit_mem_option option,
		   const struct sfit_next_memory *next)
{
	struct sfit_memory memory = sfit_memory_of(task);

	return sfit_state_of(task) == JOB_PENDING && !task->restart_cnt &&
	       memory.option == option && memory.value > 0 && memory.value < next->waiting;
}

// One record stands for all the tasks that the scheduler has not looked at, as "5-99%4".
static void add_tasks(struct sfit_text *list, const slurm_job_info_t *task)
{
	const char *several = task->array_task_str;

	if (list->length)
		sfit_text_add(list, ",");
	else
		sfit_text_printf(list, "%u_", task->array_job_id);
	if (several)
		sfit_text_add_bytes(list, several, strcspn(several, "%"));
	else
		sfit_text_printf(list, "%u", task->array_task_id);
}

// A task that keeps its size costs at most one more run, so a failure is not reported.
void sfit_raise_waiting_tasks(const slurm_job_info_t *ended, const struct sfit_next_memory *next)
{
	const enum sfit_mem_option option = sfit_memory_of(ended).option;
	job_info_msg_t *tasks = sfit_load_jobs(ended->array_job_id);
	struct sfit_text list = {0};

	if (!tasks)
		return;
	for (uint32_t i = 0; i < tasks->record_count; i++)
		if (is_due(&tasks->job_array[i], option, next))
			add_tasks(&list, &tasks->job_array[i]);
	if (list.length && !list.failed && keep_dying(tasks, next->waiting))
		sfit_set_memory(list.data, ended, next->waiting, true);
	sfit_text_free(&list);
	slurm_free_job_info_msg(tasks);
}
