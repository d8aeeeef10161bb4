// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's hooks. All of them succeed, since a failure would end a job or drain a node.
#include "common/policy/job/sizing.h"
#include "common/policy/request/release.h"
#include "spank/agent.h"
#include "spank/attempt.h"
#include "spank/cores.h"
#include "spank/farewell.h"
#include "spank/finish.h"
#include "spank/limit.h"
#include "spank/sampler.h"
#include "spank/slurmd.h"
#include "spank/srun.h"

#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>

SPANK_PLUGIN(sfit, 1)

// "srun --no-allocate" makes up an ID from here on, for a job that has no epilog and no accounting.
#define FIRST_UNALLOCATED_ID 0xffff0000

static struct sfit_spank_options options;
static struct sfit_step step;
static uint32_t tasks_left;
static bool summary_asked;
static int task_status; // of the step's last task to end

// Mistakes are logged where the admin looks, and kept out of users' terminals and jobs' output.
static void read_options(int count, char **arguments)
{
	struct sfit_text why = {0};
	bool for_admin = spank_context() == S_CTX_SLURMD || spank_context() == S_CTX_JOB_SCRIPT;

	if (!sfit_spank_options_parse(count, arguments, &options, &why) && for_admin)
		slurm_error("sfit: plugstack.conf: %s", sfit_text_str(&why));
	sfit_text_free(&why);
}

static int ask_for_summary(int value, const char *argument, int remote)
{
	(void)value, (void)argument, (void)remote;
	summary_asked = true;
	return 0;
}

// The job_submit plugin reads the value. A node takes any, as it may be older than the client.
static int check_sizing(int value __attribute__((unused)), const char *argument, int remote)
{
	if (remote || (argument && sfit_names_sizing(argument)))
		return 0;
	slurm_error("--sfit-sizing is " SFIT_SIZING_CHOICES);
	return -1;
}

static int check_retry(int value __attribute__((unused)), const char *argument, int remote)
{
	if (remote || (argument && sfit_retries_named(argument) >= 0 && !argument[1]))
		return 0;
	slurm_error("--sfit-retry is " SFIT_RETRY_CHOICES);
	return -1;
}

static int check_kind(int value __attribute__((unused)), const char *argument, int remote)
{
	if (remote || (argument && sfit_is_label(argument, strlen(argument))))
		return 0;
	slurm_error("--sfit-kind is " SFIT_LABEL_CHOICES);
	return -1;
}

static void offer_options(spank_t spank)
{
	struct spank_option summary = {
		.name = (char *)"sfit-summary",
		.usage = (char *)"End the job's log, or salloc, with what it used and with advice.",
		.cb = ask_for_summary};
	struct spank_option sizing = {.name = (char *)"sfit-sizing",
				      .arginfo = (char *)"off|advise|auto",
				      .usage = (char *)"Be told what your earlier runs needed, or "
						       "have less memory reserved.",
				      .has_arg = 1,
				      .cb = check_sizing};
	struct spank_option retry = {
		.name = (char *)"sfit-retry",
		.arginfo = (char *)"0-5",
		.usage = (char *)"How often to run again, with twice the memory, if killed for it.",
		.has_arg = 1,
		.cb = check_retry};
	struct spank_option kind = {
		.name = (char *)"sfit-kind",
		.arginfo = (char *)"name",
		.usage = (char *)"Advise this job only from your other jobs with this label.",
		.has_arg = 1,
		.cb = check_kind};

	// Slurm would pass a job's label on to the jobs that it submits, which do other work.
	if (spank_context() != S_CTX_REMOTE)
		unsetenv("SLURM_SPANK__SLURM_SPANK_OPTION_sfit_sfit_kind");
	spank_option_register(spank, &kind);
	spank_option_register(spank, &summary);
	spank_option_register(spank, &sizing);
	spank_option_register(spank, &retry);
}

static void take_spread_mark(spank_t spank)
{
	char value[96];

	if (spank_getenv(spank, SFIT_SPREAD_VARIABLE, value, sizeof(value)) != ESPANK_SUCCESS)
		return;
	if (*value)
		spank_setenv(spank, "SLURM_TASKS_PER_NODE", value, 1);
	spank_unsetenv(spank, SFIT_SPREAD_VARIABLE);
}

// Neither accounting nor a SPANK item has this. Slurm itself sets the first variable, as "4,2(x3)",
// and mpirun starts that many ranks. It sets the second if the job named a number of tasks.
static double tasks_asked(spank_t spank)
{
	double on_this_node = sfit_job_variable(spank, "SLURM_TASKS_PER_NODE");

	if (!sfit_known(on_this_node))
		return NAN;
	return fmin(fmax(on_this_node, sfit_job_variable(spank, "SLURM_NTASKS")), UINT32_MAX);
}

static void begin_step(spank_t spank)
{
	uint64_t memory = 0, step_memory = 0;
	uint16_t cpus = 0;
	char *cores = NULL, *step_cores = NULL;

	spank_get_item(spank, S_JOB_ID, &step.job_id);
	spank_get_item(spank, S_JOB_UID, &step.owner);
	spank_get_item(spank, S_JOB_STEPID, &step.id);
	spank_get_item(spank, S_JOB_NNODES, &step.node_count);
	spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &tasks_left);
	spank_get_item(spank, S_JOB_ALLOC_CORES, &cores);
	spank_get_item(spank, S_STEP_ALLOC_CORES, &step_cores);
	spank_get_item(spank, S_JOB_NCPUS, &cpus);

	snprintf(step.node, sizeof(step.node), "%s", sfit_slurmd_node_name());
	step.batch = step.id == SLURM_BATCH_SCRIPT;
	if (step.batch)
		take_spread_mark(spank);
	step.has_tasks = step.id != SLURM_EXTERN_CONT;
	step.may_be_first = step.batch || !step.has_tasks || !sfit_slurmd_runs_extern_step();
	step.names_gpus = step.has_tasks && sfit_job_variable(spank, "SLURM_GPUS_ON_NODE") > 0;
	step.cores = sfit_cores_list_size(cores);
	step.cpus = step.own_cpus = cpus && step.has_tasks ? (double)cpus : NAN;
	step.tasks = step.batch ? tasks_asked(spank) : NAN;
	// Any other step is told of its own CPUs, which shows how many a core has.
	if (!step.batch)
		step.cpus *= step.cores / sfit_cores_list_size(step_cores);
	sfit_attempt_begin(spank, &step, &options);
	spank_get_item(spank, S_JOB_ALLOC_MEM, &memory);
	spank_get_item(spank, S_STEP_ALLOC_MEM, &step_memory);
	step.limit = memory ? (double)memory * SFIT_MIB : NAN;
	step.own_limit = step_memory ? (double)step_memory * SFIT_MIB : step.limit;
	if (step.has_tasks && !step.batch)
		step.named = sfit_srun_named(spank, &step);
	if (step.job_id < FIRST_UNALLOCATED_ID)
		sfit_sampler_start(&step, &options);
}

int slurm_spank_init(spank_t spank, int count, char **arguments)
{
	read_options(count, arguments);
	if (spank_context() == S_CTX_SLURMD) {
		sfit_agent_start(count, arguments);
		return ESPANK_SUCCESS;
	}
	offer_options(spank);
	if (spank_context() == S_CTX_REMOTE)
		begin_step(spank);
	if (spank_context() == S_CTX_ALLOCATOR)
		sfit_session_begins();
	return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char **arguments)
{
	(void)spank, (void)count, (void)arguments;
	if (spank_context() == S_CTX_LOCAL) {
		sfit_srun_pass_on_named();
		sfit_limit_scale_srun_options();
	}
	return ESPANK_SUCCESS;
}

int slurm_spank_task_init_privileged(spank_t spank, int count, char **arguments)
{
	(void)spank, (void)count, (void)arguments;
	sfit_attempt_task_privileged();
	return ESPANK_SUCCESS;
}

int slurm_spank_task_post_fork(spank_t spank, int count, char **arguments)
{
	pid_t pid = 0;

	(void)count, (void)arguments;
	if (step.has_tasks)
		spank_get_item(spank, S_TASK_PID, &pid);
	sfit_sampler_task_forked(pid);
	sfit_attempt_task_forked(pid);
	return ESPANK_SUCCESS;
}

int slurm_spank_task_init(spank_t spank, int count, char **arguments)
{
	(void)count, (void)arguments;
	sfit_attempt_task_starts(spank);
	return ESPANK_SUCCESS;
}

int slurm_spank_task_exit(spank_t spank, int count, char **arguments)
{
	(void)count, (void)arguments;
	spank_get_item(spank, S_TASK_EXIT_STATUS, &task_status);
	if (tasks_left && --tasks_left == 0)
		sfit_sampler_tasks_ended(sfit_attempt_tasks_ended(spank));
	return ESPANK_SUCCESS;
}

static void end_step(void)
{
	const struct sfit_tally *tally = sfit_sampler_stop();

	if (tally && step.batch && (options.summary || summary_asked))
		sfit_end_log(tally, step.job_id, task_status);
	sfit_attempt_step_ends(tally);
	// The slurmstepd of 23.02 and 23.11 is not told of PrologFlags.
	if ((step.id == SLURM_EXTERN_CONT || (tally && tally->has_extern > 0)) &&
	    !sfit_sampler_has_stalled())
		sfit_finish_if_last_step(&step, tally, &options);
}

int slurm_spank_exit(spank_t spank, int count, char **arguments)
{
	const bool is_extern_step = step.id == SLURM_EXTERN_CONT;

	(void)spank, (void)count, (void)arguments;
	if (spank_context() == S_CTX_ALLOCATOR)
		sfit_session_ends(&options, summary_asked);
	if (is_extern_step)
		sfit_slurmd_keep_root(true);
	end_step();
	if (is_extern_step)
		sfit_slurmd_keep_root(false);
	return ESPANK_SUCCESS;
}

static int job_epilog(spank_t spank, int count, char **arguments)
{
	uint32_t job_id = 0;

	read_options(count, arguments);
	if (spank_get_item(spank, S_JOB_ID, &job_id) == ESPANK_SUCCESS)
		sfit_finish_in_epilog(job_id, &options);
	return ESPANK_SUCCESS;
}

// If dlsym() finds an epilog hook in any plugin, slurmd starts a process for it after every job.
// Only a site without extern steps needs that: there, nothing else tells a node that a job has
// left. So the hook is an indirect function, for which dlsym() calls this and returns its result.
__attribute__((used)) static spank_f *choose_job_epilog(void)
{
	return sfit_slurmd_runs_extern_step() ? NULL : job_epilog;
}

int slurm_spank_job_epilog(spank_t spank, int count, char **arguments)
	__attribute__((ifunc("choose_job_epilog")));
