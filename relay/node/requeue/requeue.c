// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay requeue`: asks the plugin in slurmctld what is to become of an attempt that is
// ending, and does that with the rights of the job's owner. An update by root would free the job
// from its limits.
#include "client/controller.h"
#include "client/session.h"
#include "common/util/clock.h"
#include "relay/relay.h"
#include "relay/node/requeue/waiting.h"

#include <errno.h>
#include <grp.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_LIFE 300 // seconds

// What the node knows. The batch step also has its attempt and its script's wait status.
struct witness {
	uint32_t job_id;
	bool killed, is_batch_step;
	uint32_t restarts;
	int status;
};

// "scancel --signal" or "--batch" leaves a job that has failed, but someone meant it to end. A
// shell passes on its last command's signal, plus 128.
static bool was_told_to_stop(int status, bool killed)
{
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;

	return signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
	       (signal == SIGKILL && WIFSIGNALED(status) && !killed);
}

// False unless the attempt has ended by itself, or at its time limit.
static bool read_outcome(const slurm_job_info_t *job, const struct witness *witness,
			 bool *completed)
{
	uint32_t state = sfit_state_of(job);

	if (witness->is_batch_step && job->restart_cnt != witness->restarts)
		return false;
	if (witness->is_batch_step && state == JOB_RUNNING) {
		*completed = witness->status == 0;
		return !was_told_to_stop(witness->status, witness->killed);
	}
	*completed = state == JOB_COMPLETE;
	return state == JOB_COMPLETE || state == JOB_OOM || state == JOB_TIMEOUT ||
	       (state == JOB_FAILED && !was_told_to_stop((int)job->exit_code, witness->killed));
}

// Slurm will give a job with a kill the state OUT_OF_MEMORY, which hides the signal from the
// epilog.
static bool would_pass_for_killed(const slurm_job_info_t *job, const struct witness *witness)
{
	return witness->is_batch_step && witness->killed &&
	       was_told_to_stop(witness->status, witness->killed) &&
	       sfit_state_of(job) == JOB_RUNNING && job->restart_cnt == witness->restarts;
}

// From "cpu=2,mem=1.50G,billing=2", with sizes in MiB.
static double amount_in(const char *tres, const char *key)
{
	static const char units[] = "MGTP";
	const char *item = tres;
	char *unit;

	while (item && strncmp(item, key, strlen(key)) != 0)
		item = (item = strchr(item, ',')) ? item + 1 : NULL;
	if (!item)
		return NAN;
	double amount = strtod(item + strlen(key), &unit);
	const char *power = *unit ? strchr(units, *unit) : NULL;

	return power ? amount * pow(1024, (double)(power - units)) : amount;
}

// After a requeue Slurm shows the first attempt's as allocated, but holds the job to that of its
// present request, on the CPUs that it gets.
static double billing_of(const slurm_job_info_t *job)
{
	const char *allocated = job->tres_alloc_str, *asked = job->tres_req_str;

	return fmax(amount_in(allocated, "billing="),
		    job->restart_cnt ? amount_in(asked, "billing=") * amount_in(allocated, "cpu=") /
					       amount_in(asked, "cpu=")
				     : 0);
}

static void describe(const slurm_job_info_t *job, struct sfit_ending *ending)
{
	struct sfit_memory memory = sfit_memory_of(job);
	const char *allocated = job->tres_alloc_str;
	const double nodes = amount_in(allocated, "node=");

	ending->job_id = job->job_id;
	ending->restarts = job->restart_cnt;
	ending->size = (struct sfit_size){
		.option = memory.option,
		.value = memory.value,
		.mem = memory.option == SFIT_OPTION_MEM ? memory.value * nodes
							: amount_in(allocated, "mem="),
		.cpus = amount_in(allocated, "cpu="),
		.billing = billing_of(job),
		.nodes = nodes,
		.minutes = job->time_limit && job->time_limit < NO_VAL ? (double)job->time_limit
								       : NAN};
	if (job->partition)
		snprintf(ending->partition, sizeof(ending->partition), "%.*s",
			 (int)strcspn(job->partition, ","), job->partition);
	if (job->nodes && strlen(job->nodes) < sizeof(ending->hosts))
		snprintf(ending->hosts, sizeof(ending->hosts), "%s", job->nodes);
}

// A controller without the plugin, or with an earlier one, has made no plans.
static struct sfit_next_memory consult(const struct sfit_ending *ending)
{
	struct sfit_text question = {0}, said = {0};
	const int64_t since = sfit_clock_ms();
	struct sfit_next_memory next;
	int error;

	sfit_ending_format(ending, &question);
	do
		error = sfit_controller_call(SFIT_CALL_ending, sfit_text_str(&question), &said);
	while (!sfit_next_memory_parse(sfit_text_str(&said), &next) &&
	       sfit_is_worth_repeating(error, since));
	sfit_text_free(&question);
	sfit_text_free(&said);
	return next;
}

static bool become_owner(const slurm_job_info_t *job, struct sfit_text *why)
{
	if (getuid() == job->user_id ||
	    (setgroups(0, NULL) == 0 && setgid(job->group_id) == 0 && setuid(job->user_id) == 0))
		return true;
	return sfit_fail(why, "cannot act as the job's owner: %m");
}

// The job as it stands afterwards, which alone tells whether an unanswered call took effect.
// With the flag for a running job, a cancellation that comes first wins.
static job_info_msg_t *requeue(const slurm_job_info_t *job, int *error)
{
	const int64_t since = sfit_clock_ms();

	for (;;) {
		*error = sfit_requeue(sfit_job_name(job).text, sfit_state_of(job) == JOB_RUNNING);

		job_info_msg_t *jobs = sfit_load_jobs(job->job_id);
		const slurm_job_info_t *now = sfit_job_among(jobs, job->job_id);

		if (!now || now->restart_cnt != job->restart_cnt ||
		    sfit_state_of(now) != sfit_state_of(job) ||
		    !sfit_is_worth_repeating(*error, since))
			return jobs;
		slurm_free_job_info_msg(jobs);
	}
}

static void run_again(const slurm_job_info_t *job, double value, struct sfit_text *why)
{
	const struct sfit_job_name name = sfit_job_name(job);
	const struct sfit_memory had = sfit_memory_of(job);
	int error;
	job_info_msg_t *jobs = requeue(job, &error);
	const slurm_job_info_t *now = sfit_job_among(jobs, job->job_id);

	if (!now || sfit_state_of(now) != JOB_PENDING) {
		if (error)
			sfit_fail(why, "the job cannot run again: %s", slurm_strerror(error));
	} else if (!error && now->restart_cnt > job->restart_cnt + 1) {
		// Another node requeued it, and its owner cancelled it, just before our call.
		slurm_kill_job2(name.text, SIGKILL, 0, NULL);
	} else if ((error = sfit_set_memory(name.text, job, value, false))) {
		sfit_forbid_requeue(name.text);
		sfit_fail(why, "the job runs once more as it was, since Slurm refuses it %s: %s",
			  sfit_say_memory(had.option, value).text, slurm_strerror(error));
	}
	if (jobs)
		slurm_free_job_info_msg(jobs);
}

static void consider(const slurm_job_info_t *job, const struct witness *witness,
		     struct sfit_text *why)
{
	struct sfit_ending ending = {.killed = witness->killed};
	bool completed;

	// A job that ends in the grace time of a preemption is Slurm's to requeue.
	if (!witness->killed || !job->batch_flag || !job->requeue || job->preempt_time)
		return;
	if (would_pass_for_killed(job, witness) && become_owner(job, why))
		sfit_forbid_requeue(sfit_job_name(job).text);
	if (!read_outcome(job, witness, &completed))
		return;
	ending.completed = completed;
	describe(job, &ending);

	struct sfit_next_memory next = consult(&ending);

	if (next.is_refused > 0 && witness->is_batch_step)
		sfit_fail(why, "the job is not run again, as it may have no more than %s",
			  sfit_say_memory(ending.size.option, ending.size.value).text);
	if (!(next.again > 0) || !become_owner(job, why))
		return;
	run_again(job, next.again, why);
	if (next.waiting > 0 && job->array_job_id)
		sfit_raise_waiting_tasks(job, &next);
}

int sfit_requeue_command(int count, char **words)
{
	struct witness witness = {.job_id = (uint32_t)strtoul(words[0], NULL, 10),
				  .killed = true,
				  .is_batch_step = count == 3};
	struct sfit_text why = {0};
	struct sfit_capture capture;

	if (witness.is_batch_step) {
		witness.restarts = (uint32_t)strtoul(words[1], NULL, 10);
		witness.status = (int)strtol(words[2], NULL, 10);
	}
	// The requeue has Slurm signal what is left of the job. And another thread of slurmstepd
	// may have had its privileges dropped when this was started.
	signal(SIGTERM, SIG_IGN);
	alarm(LONGEST_LIFE);
	if (seteuid(getuid()) != 0 || setenv("SLURM_BITSTR_LEN", "0", 1) != 0)
		return EXIT_FAILURE;
	slurm_init(NULL);
	sfit_capture_begin(&capture);

	job_info_msg_t *jobs = sfit_load_jobs(witness.job_id);
	const slurm_job_info_t *job = sfit_job_among(jobs, witness.job_id);

	if (job)
		consider(job, &witness, &why);
	else if (!jobs && errno != ESLURM_INVALID_JOB_ID)
		sfit_fail(&why, "cannot learn whether the job is to run again: %s",
			  slurm_strerror(errno));
	sfit_capture_end(&capture, NULL);
	if (why.length)
		fprintf(stderr, "%s\n", sfit_text_str(&why));
	if (jobs)
		slurm_free_job_info_msg(jobs);
	sfit_text_free(&why);
	return EXIT_SUCCESS;
}
