// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/step_tally.h"

#include <stdlib.h>

struct sfit_step_tally *sfit_step_tally_open(const char *root, const char *membership,
					     struct sfit_moment began, double limit)
{
	struct sfit_step_tally *step = malloc(sizeof(*step));

	if (!step || !(step->cgroup = sfit_cgroup_open_step(root, membership))) {
		free(step);
		return NULL;
	}
	step->limit = limit;
	sfit_tally_init(&step->tally, began);
	return step;
}

void sfit_step_tally_close(struct sfit_step_tally *step)
{
	if (step)
		sfit_cgroup_close(step->cgroup);
	free(step);
}

void sfit_step_tally_sample(struct sfit_step_tally *step, bool before_tasks, bool tasks_gone)
{
	struct sfit_sample sample;

	sfit_cgroup_sample(step->cgroup, &sample);
	// On cgroup v2, Slurm sets the limit on a cgroup below the step's.
	sample.limit = fmin(sample.limit, step->limit);
	if (before_tasks)
		sfit_tally_set_baseline(&step->tally, &sample);
	step->tally.sampled = sfit_moment_now().monotonic;
	sfit_tally_add_sample(&step->tally, &sample, step->tally.sampled, tasks_gone);
}

void sfit_step_tally_finish(const struct sfit_step_tally *step,
			    const struct sfit_step_totals *totals, struct sfit_step_use use,
			    struct sfit_tally *job)
{
	const struct sfit_tally *own = &step->tally;
	struct sfit_need memory = own->memory;
	enum sfit_accuracy accuracy;

	sfit_need_add_step(&memory, totals);
	// The batch step is sampled only after srun has started a step. Until then it was the job.
	if (strcmp(use.id, SFIT_BATCH_STEP) == 0 && sfit_known(memory.polled))
		memory.polled = fmax(memory.polled, job->held_before_srun);

	const double need = sfit_need_estimate(&memory, &accuracy);

	// The step's own peak can show a spike that an earlier peak of the job has hidden.
	if (accuracy == SFIT_ACCURACY_EXACT)
		job->memory.polled = fmax(job->memory.polled, need);
	use.need = ceil(need / SFIT_MIB);
	use.cputime = own->cputime;
	use.start = own->began.monotonic - job->began.monotonic;
	use.seconds = own->sampled - own->began.monotonic;
	use.oom = fmax(use.oom, fmax(own->oom, own->node_oom));
	use.is_floor = accuracy == SFIT_ACCURACY_LOWER_BOUND || use.oom > 0;
	sfit_steps_put(&job->step_list, &use);
}
