// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/retry.h"

#include "common/util/spawn.h"
#include "common/sizing/plan.h"
#include "common/util/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Far below UnkillableStepTimeout. A relay that takes longer goes on alone.
#define RELAY_WAIT_MS 10000

static struct {
	bool has_plan;
	struct sfit_plan plan;
	uint32_t job_id, restarts;
	double given; // of the plan's option; NAN if unknown
	bool is_task;
	int status;
} attempt;

static double amount_given(spank_t spank, const struct sfit_step *step)
{
	const double on_node = step->limit / SFIT_MIB;

	if (attempt.plan.option == SFIT_OPTION_MEM_PER_GPU)
		return sfit_positive(floor(
			on_node / sfit_positive(sfit_job_variable(spank, "SLURM_GPUS_ON_NODE"))));
	if (attempt.plan.option == SFIT_OPTION_MEM_PER_CPU)
		return sfit_positive(sfit_job_variable(spank, "SLURM_MEM_PER_CPU"));
	return attempt.plan.option == SFIT_OPTION_MEM ? on_node : NAN;
}

// By release 1.1, while the job waited.
static bool was_cut(void)
{
	return attempt.plan.may_be_cut > 0 && attempt.given < attempt.plan.asked;
}

// The owner may have raised it too, but hardly a waiting task to just twice as much, or four times.
static bool was_raised(void)
{
	double doublings = log2(attempt.given / attempt.plan.asked);

	return attempt.plan.retries > 0 && doublings > 0 &&
	       (attempt.restarts || (attempt.is_task && doublings == floor(doublings)));
}

static struct sfit_sized sized(void)
{
	if (was_cut() || was_raised())
		return (struct sfit_sized){attempt.plan.asked * SFIT_MIB, attempt.given * SFIT_MIB};
	return (struct sfit_sized){0};
}

// Slurm tells of them only once the script has been forked.
static void read_restarts(spank_t spank)
{
	attempt.restarts = (uint32_t)fmin(fmax(sfit_job_variable(spank, SFIT_RESTARTS_VARIABLE), 0),
					  UINT16_MAX);
}

void sfit_retry_begin(spank_t spank, struct sfit_step *step)
{
	char text[512];

	if (spank_getenv(spank, SFIT_PLAN_VARIABLE, text, sizeof(text)) != ESPANK_SUCCESS)
		return;
	spank_unsetenv(spank, SFIT_PLAN_VARIABLE);
	attempt.has_plan = sfit_plan_parse(text, &attempt.plan);
	if (!attempt.has_plan)
		return;
	attempt.job_id = step->job_id;
	attempt.given = amount_given(spank, step);
	attempt.is_task = sfit_known(sfit_job_variable(spank, "SLURM_ARRAY_TASK_ID"));
	step->sized = sized();
	// Slurm renews the variables of the other two options, but this one is sbatch's. srun reads
	// it.
	if (attempt.plan.option == SFIT_OPTION_MEM_PER_GPU && sfit_known(attempt.given) &&
	    sfit_known(sfit_job_variable(spank, "SLURM_MEM_PER_GPU"))) {
		snprintf(text, sizeof(text), "%.0f", attempt.given);
		spank_setenv(spank, "SLURM_MEM_PER_GPU", text, 1);
	}
}

static void empty_if_file(int fd)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
	    ftruncate(fd, 0) != 0)
		slurm_error("sfit: cannot empty the job's output file: %m");
}

void sfit_retry_start_output(spank_t spank)
{
	const struct sfit_plan *plan = &attempt.plan;

	if (!attempt.has_plan)
		return;
	read_restarts(spank);
	if (!attempt.restarts && plan->truncates > 0) {
		empty_if_file(STDOUT_FILENO);
		empty_if_file(STDERR_FILENO);
	}
	if (was_raised())
		dprintf(STDERR_FILENO,
			"sfit: %s with %s in place of %s, since %s ran out of memory\n",
			attempt.restarts ? "the job runs again" : "this task runs",
			sfit_say_memory(plan->option, attempt.given).text,
			sfit_format_size((int64_t)plan->asked).text,
			attempt.restarts ? "it" : "earlier ones");
}

struct sfit_sized sfit_retry_script_ended(spank_t spank)
{
	if (attempt.has_plan) {
		spank_get_item(spank, S_TASK_EXIT_STATUS, &attempt.status);
		read_restarts(spank);
	}
	return sized();
}

// `status` is NULL outside the batch step. `said` gets what the relay has to say.
static void call_relay(uint32_t job_id, const int *status, struct sfit_text *said)
{
	char job[16], restarts[16], ending[16];
	const char *argv[] = {SFIT_RELAY_PATH,		"requeue", job,
			      status ? restarts : NULL, ending,	   NULL};

	snprintf(job, sizeof(job), "%u", job_id);
	snprintf(restarts, sizeof(restarts), "%u", attempt.restarts);
	snprintf(ending, sizeof(ending), "%d", status ? *status : 0);
	sfit_spawn_and_wait(argv, sfit_slurmd_conf_path(), RELAY_WAIT_MS, said);
}

void sfit_retry_step_ends(const struct sfit_tally *tally)
{
	const bool killed = tally && tally->oom > 0;
	struct sfit_text said = {0};
	int status = attempt.status;

	if (!attempt.has_plan)
		return;
	// Slurm fails a job whose batch step had a kill, whatever the script returns.
	if (killed && !status && tally->steps - fmax(tally->has_extern, 0) == 1)
		status = W_EXITCODE(1, 0);
	if (killed && (was_cut() || (status && attempt.plan.retries > 0)))
		call_relay(attempt.job_id, &status, &said);
	if (said.length)
		slurm_spank_log("sfit: %s", sfit_text_str(&said));
	sfit_text_free(&said);
}

void sfit_retry_job_ended(const struct sfit_node_report *report)
{
	struct sfit_text said = {0};

	if (report->oom > 0)
		call_relay(report->job_id, NULL, &said);
	if (said.length)
		slurm_info("sfit: job %u: %s", report->job_id, sfit_text_str(&said));
	sfit_text_free(&said);
}
