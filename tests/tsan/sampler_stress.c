// SPDX-License-Identifier: GPL-2.0-or-later
// Runs the steps of one job side by side, for ThreadSanitizer. Each is a process, as in Slurm,
// whose hooks come at any moment of its sampler's cycle. They find no job cgroup, and so are only
// timed.
#include "spank/sampler.h"
#include "spank/slurmd.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEPS 40
#define SPOOL "spool"

const char *sfit_slurmd_spool_path(void)
{
	return SPOOL;
}

void slurm_info(const char *format __attribute__((unused)), ...)
{
}

static int run_step(unsigned number)
{
	const struct sfit_spank_options options = {.interval = 0.1, .cgroup_root = "."};
	const struct sfit_step step = {.job_id = 1, .batch = number == 1, .has_tasks = number > 0};
	const struct sfit_tally *tally;

	sfit_sampler_start(&step, &options);
	usleep(number % 3 * 60000);
	sfit_sampler_task_forked(0);
	usleep(number * 10000);
	if (step.has_tasks)
		sfit_sampler_tasks_ended((struct sfit_sized){.asked = 4e9, .given = 2e9});
	tally = sfit_sampler_stop();
	return tally && tally->steps >= 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Runs in an empty directory.
int main(void)
{
	struct sfit_spool spool;
	struct sfit_tally tally;

	for (unsigned number = 0; number < STEPS; number++)
		if (fork() == 0)
			return run_step(number);
	for (int status; wait(&status) > 0;)
		if (status)
			errx(1, "a step failed");
	if (!sfit_spool_open(&spool, SPOOL, NULL) ||
	    !sfit_spool_load_tally(&spool, 1, &tally, NULL) || tally.steps != STEPS ||
	    tally.open_steps != 0)
		errx(1, "the tally lacks steps");
	printf("%d steps in one tally\n", STEPS);
	return 0;
}
