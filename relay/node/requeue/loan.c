// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay loan JOB`: asks slurmctld whether a job that is starting has a lowered reservation.
// Prints the job's memory option and its value as numbers, and then the answer; or else why there
// is none.
#include "client/controller.h"
#include "relay/background.h"
#include "relay/node/requeue/jobs.h"
#include "relay/relay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int sfit_loan_command(int count __attribute__((unused)), char **arguments)
{
	const uint32_t job_id = (uint32_t)strtoul(arguments[0], NULL, 10);
	struct sfit_text answer = {0};

	sfit_silence(STDERR_FILENO);
	slurm_init(NULL);

	const slurm_job_info_t *job = sfit_job_among(sfit_load_jobs(job_id), job_id);
	const int code = job ? sfit_ask_about_job(SFIT_CALL_loan, job, &answer) : errno;

	if (!job || code != SFIT_ANSWER_STORED) {
		printf("cannot confirm its lowered reservation: %s\n",
		       sfit_controller_explain(code));
		return EXIT_FAILURE;
	}
	printf("%d %.0f %s\n", (int)sfit_memory_of(job).option, sfit_memory_of(job).value,
	       sfit_text_str(&answer));
	return EXIT_SUCCESS;
}
