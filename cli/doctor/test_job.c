// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/doctor/slurm_files.h"
#include "cli/accounting/query.h"
#include "common/util/clock.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ARGUMENTS = 64, POLL_MS = 1000 };

// Through sbatch itself, so that the job takes the path of a user's. Returns its ID, or 0.
static uint32_t submit(struct sfit_diagnosis *diagnosis, char *const *options)
{
	const char *argv[MAX_ARGUMENTS + 1] = {
		"sbatch",    "--parsable",	   "--job-name=sfit-doctor", "--time=1",
		"--chdir=/", "--output=/dev/null", "--wrap=sleep 1",
	};
	sfit_auto_text reply = {0};
	size_t count = 0;
	uint32_t id = 0;

	while (argv[count])
		count++;
	while (*options && count < MAX_ARGUMENTS)
		argv[count++] = *options++;

	if (*options)
		sfit_problem(diagnosis, "Give fewer options.",
			     "There are too many sbatch options.");
	else if (!sfit_output_of(argv, &reply))
		sfit_problem(diagnosis, "Put sbatch on the PATH.", "sbatch cannot be run: %m.");
	else if (!(id = strtoul(sfit_text_str(&reply), NULL, 10)))
		sfit_problem(diagnosis,
			     "Give the options that it needs, as in \"sfit doctor --test-job -- -p "
			     "debug\".",
			     "sbatch refused the test job.");
	return id;
}

struct outcome {
	bool ended;
	bool recorded;
	bool measured;
};

static bool note_outcome(const struct sfit_attempt *job, void *context)
{
	struct outcome *outcome = context;

	outcome->ended = job->end != 0;
	outcome->recorded = job->record_status == SFIT_LINE_OK;
	outcome->measured = job->run.recorded.need >= 0 && job->run.recorded.cputime >= 0;
	return true;
}

static struct outcome await_record(uint32_t id, int wait_seconds)
{
	int64_t deadline = sfit_clock_ms() + wait_seconds * 1000LL;
	struct outcome outcome = {0};
	struct sfit_visitor visitor = {.visit = note_outcome, .context = &outcome};
	struct sfit_filter any = {0};
	struct sfit_jobid job = {
		.id = id, .array_task = SFIT_NO_INDEX, .het_offset = SFIT_NO_INDEX};
	sfit_auto_text why = {0};

	while (!outcome.recorded && sfit_clock_until(deadline)) {
		sfit_clock_pause(POLL_MS);
		// A connection goes on seeing the database as it was at its first query.
		struct sfit_accounting *accounting = sfit_accounting_open(&why);
		if (accounting)
			sfit_accounting_find(accounting, &any, &job, 1, &visitor, &why);
		sfit_accounting_close(accounting);
	}
	return outcome;
}

void sfit_doctor_try_job(struct sfit_diagnosis *diagnosis, char *const *sbatch_options,
			 int wait_seconds)
{
	static const char look[] = "Run \"sfit doctor\" on its node. Lines with \"sfit\" in "
				   "slurmd's log there, or in slurmctld's, name the cause.";
	uint32_t id = submit(diagnosis, sbatch_options);

	if (!id)
		return;
	if (!diagnosis->findings)
		printf("Waiting up to %d s for test job %u and its record.\n", wait_seconds, id);
	fflush(stdout);

	struct outcome outcome = await_record(id, wait_seconds);
	if (!outcome.ended) {
		char name[16];
		snprintf(name, sizeof(name), "%u", id);
		slurm_kill_job2(name, SIGKILL, 0, NULL);
		sfit_problem(diagnosis,
			     "Name a partition with free nodes, or give a longer --wait.",
			     "Test job %u did not end in time, and was cancelled.", id);
	} else if (!outcome.recorded) {
		sfit_problem(diagnosis, look, "Test job %u ended, but has no record.", id);
	} else if (!outcome.measured) {
		sfit_problem(diagnosis, look, "Test job %u's record lacks memory or CPU time.", id);
	} else if (diagnosis->findings) {
		sfit_passed(diagnosis, "Test job %u has its record.", id);
	} else {
		printf("Test job %u has its record.\n", id);
	}
}
