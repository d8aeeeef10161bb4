// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/attempt.h"

#include <stdlib.h>
#include <string.h>

struct sfit_attempt *sfit_attempt_copy(const struct sfit_attempt *job)
{
	struct sfit_attempt own = *job, *copy;
	const char **strings[] = {&own.name,	      &own.user,	   &own.account,
				  &own.partition,     &own.cluster,	   &own.nodelist,
				  &own.comment,	      &own.work_dir,	   &own.resources,
				  &own.admin_comment, &own.system_comment, &own.requested,
				  &own.constraints,   &own.reservation,	   &own.wckey};
	size_t size = sizeof(own);

	for (size_t i = 0; i < SFIT_COUNT(strings); i++)
		size += strlen(*strings[i]) + 1;
	if (!(copy = malloc(size)))
		return NULL;

	char *next = (char *)(copy + 1);
	for (size_t i = 0; i < SFIT_COUNT(strings); i++) {
		const char *original = *strings[i];

		*strings[i] = next;
		next = stpcpy(next, original) + 1;
	}
	*copy = own;
	return copy;
}

static int64_t family_of(const struct sfit_attempt *job)
{
	return job->array_id ? job->array_id : job->het_id ? job->het_id : job->raw_id;
}

int sfit_attempt_compare(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	const int64_t differences[] = {
		strcmp(a->cluster, b->cluster),
		family_of(a) - family_of(b),
		(int64_t)a->array_task - b->array_task,
		(int64_t)a->raw_id - b->raw_id,
		a->submit - b->submit,
	};

	for (size_t i = 0; i < SFIT_COUNT(differences); i++) {
		if (differences[i])
			return differences[i] < 0 ? -1 : 1;
	}
	return 0;
}

// Accounting shows a requeue as a new submission. A job can be requeued as it ends, or afterwards
// for as long as slurmctld still knows it.
bool sfit_attempt_same_job(const struct sfit_attempt *job, const struct sfit_attempt *next)
{
	if (job->raw_id != next->raw_id || job->uid != next->uid ||
	    strcmp(job->cluster, next->cluster) != 0)
		return false;
	return job->is_requeued ||
	       (next->submit - (job->end ? job->end : job->submit) <= SFIT_LATEST_REQUEUE &&
		strcmp(job->name, next->name) == 0);
}

struct sfit_past_run sfit_attempt_as_past(const struct sfit_attempt *job)
{
	struct sfit_past_run run = sfit_past_run_of(&job->run, job->partition);
	bool is_task = job->array_id && job->array_task != SFIT_NO_INDEX;

	run.submit = (uint32_t)job->submit;
	run.end = (uint32_t)job->end;
	run.job_id = is_task ? job->array_id : job->raw_id;
	run.task = is_task ? job->array_task : SFIT_NO_TASK;
	return run;
}

double sfit_attempt_billing_hours(const struct sfit_attempt *job)
{
	return job->run.outcome == SFIT_NOT_STARTED ? NAN : job->billing * job->elapsed / 3600;
}

// When a requeued job is given more memory, Slurm overwrites the request of its earlier attempt.
// From 25.11, a requeue after the job's end shows only in that request being over the allocation.
static void recover_request(struct sfit_attempt *job)
{
	struct sfit_run *run = &job->run;
	const unsigned parts = run->mem_option == SFIT_OPTION_MEM_PER_CPU ? run->cpus : run->nodes;
	const bool was_requeued = job->is_requeued || job->mem_requested > run->mem_allocated;

	if (!sfit_known(run->recorded.given) && was_requeued && sfit_run_lacked_memory(run) &&
	    parts && run->mem_option != SFIT_OPTION_MEM_PER_GPU &&
	    run->mem_allocated / parts < run->mem_asked)
		run->mem_asked = run->mem_allocated / parts;
}

void sfit_attempt_read_record(struct sfit_attempt *job)
{
	struct sfit_record record;
	enum sfit_record_format format;

	// A requeued job inherits its comment, so one that has not ended may show an earlier run's.
	if (!sfit_run_ended(&job->run))
		return;

	job->record_status =
		sfit_comment_read(job->admin_comment, job->system_comment, &record, &format, NULL);
	if (job->record_status == SFIT_LINE_OK) {
		job->run.source = format == SFIT_FORMAT_JS1 ? SFIT_SOURCE_JS1 : SFIT_SOURCE_SFIT;
		job->accuracy = record.accuracy;
		sfit_run_take_record(&job->run, &record);
		recover_request(job);
	}
	sfit_record_free(&record);
}

void sfit_attempt_use_steps(struct sfit_attempt *job)
{
	struct sfit_run *run = &job->run;

	if (sfit_run_was_measured(run) || run->outcome == SFIT_NOT_STARTED)
		return;

	run->source = SFIT_SOURCE_SLURM;
	run->cputime = job->steps.cputime;
	run->need = run->most_need = job->steps.mem_per_node;
	// Steps that still run have told accounting nothing, so a share would be too low.
	if (run->outcome != SFIT_RUNNING && run->cpus)
		run->cpu_share = sfit_run_cpus_busy(run) / run->cpus;
	if (run->nodes)
		run->limit = run->mem_allocated / run->nodes;
}
