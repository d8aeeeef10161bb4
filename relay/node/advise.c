// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay advise REPORT STATUS`: asks slurmctld what a batch job that is ending should ask for
// next time. REPORT is this node's report so far, and STATUS is 0 if the script succeeded. Prints
// sbatch's options, or nothing.
#include "client/controller.h"
#include "client/job.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/node/requeue/jobs.h"
#include "relay/relay.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TRIES 3
#define PAUSE_MS 100

static void describe(const slurm_job_info_t *job, bool script_succeeded,
		     struct sfit_advice_question *question)
{
	const uint32_t state = sfit_state_of(job);

	question->outcome = state == JOB_TIMEOUT		       ? SFIT_TIMED_OUT
			    : state == JOB_RUNNING && script_succeeded ? SFIT_COMPLETED
								       : SFIT_CUT_SHORT;
	question->is_cancelled = state == JOB_CANCELLED;
	question->array_submitted = job->array_job_id ? job->submit_time : -1;
	question->nodes = job->num_nodes;
	question->cpus = job->num_cpus;
}

int sfit_advise_command(int count __attribute__((unused)), char **arguments)
{
	struct sfit_text line = {0}, answer = {0};
	struct sfit_advice_question question;
	job_info_msg_t *jobs = NULL;
	int code = SFIT_ANSWER_ASK_AGAIN;

	if (sfit_node_report_parse(arguments[0], strlen(arguments[0]), &question.report, NULL) !=
	    SFIT_LINE_OK)
		return EXIT_FAILURE;
	sfit_silence(STDERR_FILENO);
	slurm_init(NULL);
	sfit_job_load(question.report.job_id, &jobs);

	const slurm_job_info_t *job = sfit_job_among(jobs, question.report.job_id);

	// Options would not tell which component of a heterogeneous job they are for.
	if (!job || job->het_job_id)
		return EXIT_FAILURE;
	describe(job, strcmp(arguments[1], "0") == 0, &question);
	sfit_advice_question_format(&question, &line);
	for (int i = 0; i < TRIES && code == SFIT_ANSWER_ASK_AGAIN; i++) {
		sfit_clock_pause(i ? PAUSE_MS : 0);
		code = sfit_controller_call(SFIT_CALL_advice, sfit_text_str(&line), &answer);
	}
	fputs(sfit_text_str(&answer), stdout);
	sfit_text_free(&line);
	sfit_text_free(&answer);
	return code == SFIT_ANSWER_STORED ? EXIT_SUCCESS : EXIT_FAILURE;
}
