// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay advise REPORT STATUS`: asks slurmctld what a batch job that is ending should ask for
// next time. REPORT is this node's report so far, and STATUS the script's wait status. Prints
// sbatch's options, or nothing.
#include "client/controller.h"
#include "client/job.h"
#include "common/record/merge.h"
#include "common/sizing/history_file.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/node/requeue/jobs.h"
#include "relay/relay.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TRIES 3
#define PAUSE_MS 100

// The run as if the job had had only this node.
static bool take_report(const struct sfit_node_report *report, struct sfit_run *run)
{
	struct sfit_merge *merge = sfit_merge_new(
		&(struct sfit_allocation){.node_names = (const char *[]){report->node},
					  .node_count = 1,
					  .cpus = report->cpus,
					  .memory = NAN,
					  .start = report->began,
					  .end = report->ended});
	struct sfit_record record = {0};
	const bool ok = merge && sfit_merge_add(merge, report) && sfit_merge_finish(merge, &record);

	// The limit tells what the job could use, whatever sfit has reserved for it.
	record.asked = record.given = NAN;
	run->mem_allocated = record.limit * run->nodes;
	if (ok)
		sfit_run_take_record(run, &record);
	sfit_record_free(&record);
	sfit_merge_free(merge);
	return ok;
}

static bool describe_run(const slurm_job_info_t *job, const struct sfit_node_report *report,
			 bool script_failed, struct sfit_past_run *past)
{
	const uint32_t state = sfit_state_of(job);
	struct sfit_run run = sfit_run_unknown();

	run.source = SFIT_SOURCE_SFIT;
	run.outcome = state == JOB_TIMEOUT		       ? SFIT_TIMED_OUT
		      : state == JOB_RUNNING && !script_failed ? SFIT_COMPLETED
							       : SFIT_CUT_SHORT;
	run.was_stopped = state != JOB_RUNNING && state != JOB_TIMEOUT;
	run.nodes = job->num_nodes;
	run.cpus = job->num_cpus;
	run.time_limit = job->time_limit < NO_VAL ? 60.0 * job->time_limit : INFINITY;
	if (!take_report(report, &run))
		return false;
	*past = sfit_past_run_of(&run, "");
	past->submit = (uint32_t)job->submit_time;
	past->end = (uint32_t)report->ended;
	past->job_id = job->job_id;
	past->task = SFIT_NO_TASK;
	// Other nodes may have needed more memory, and other tasks of an array more of anything.
	if (job->num_nodes > 1 || job->array_job_id)
		past->flags |= SFIT_PAST_KEEPS_MEM;
	if (job->array_job_id)
		past->flags |= SFIT_PAST_KEEPS_TIME;
	return true;
}

int sfit_advise_command(int count __attribute__((unused)), char **arguments)
{
	struct sfit_text question = {0}, answer = {0};
	struct sfit_node_report report;
	struct sfit_past_run run;
	job_info_msg_t *jobs = NULL;
	int code = SFIT_ANSWER_ASK_AGAIN;

	if (sfit_node_report_parse(arguments[0], strlen(arguments[0]), &report, NULL) !=
	    SFIT_LINE_OK)
		return EXIT_FAILURE;
	sfit_silence(STDERR_FILENO);
	slurm_init(NULL);
	sfit_job_load(report.job_id, &jobs);

	const slurm_job_info_t *job = sfit_job_among(jobs, report.job_id);

	if (!job || !describe_run(job, &report, strcmp(arguments[1], "0") != 0, &run))
		return EXIT_FAILURE;
	sfit_text_printf(&question, "%u ", report.job_id);
	sfit_history_add_line(&question, (struct sfit_kind_key){0}, &run);
	sfit_text_truncate(&question, strcspn(sfit_text_str(&question), "\n"));
	for (int i = 0; i < TRIES && code == SFIT_ANSWER_ASK_AGAIN; i++) {
		sfit_clock_pause(i ? PAUSE_MS : 0);
		code = sfit_controller_call(SFIT_CALL_advice, sfit_text_str(&question), &answer);
	}
	fputs(sfit_text_str(&answer), stdout);
	sfit_text_free(&question);
	sfit_text_free(&answer);
	return code == SFIT_ANSWER_STORED ? EXIT_SUCCESS : EXIT_FAILURE;
}
