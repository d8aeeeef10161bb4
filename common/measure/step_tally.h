// SPDX-License-Identifier: GPL-2.0-or-later
// Measures one step from its own cgroup, by the same rules as a job. It stays in the memory of the
// step's slurmstepd, and only the result goes to the job's tally.
#pragma once

#include "common/measure/tally.h"

struct sfit_step_tally {
	struct sfit_cgroup *cgroup;
	double limit; // bytes, by Slurm; NAN if there is none
	struct sfit_tally tally;
};

// The first two are as for sfit_cgroup_open(). NULL if the step has no cgroup.
struct sfit_step_tally *sfit_step_tally_open(const char *root, const char *membership,
					     struct sfit_moment began, double limit);
void sfit_step_tally_close(struct sfit_step_tally *step);

void sfit_step_tally_sample(struct sfit_step_tally *step, bool before_tasks, bool tasks_gone);

// Adds the step, which has ended, to the job's tally. `use` comes with its `id`, `cpus` and
// `nodes_missing`, and with the `oom` that samples do not count.
void sfit_step_tally_finish(const struct sfit_step_tally *step,
			    const struct sfit_step_totals *totals, struct sfit_step_use use,
			    struct sfit_tally *job);
