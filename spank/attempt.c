// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/attempt.h"

#include "common/lending/guard.h"
#include "common/sizing/ending.h"
#include "common/util/clock.h"
#include "common/util/file.h"
#include "common/util/spawn.h"
#include "common/util/units.h"
#include "spank/limit.h"
#include "spank/watcher.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The job's ID, for its steps on other nodes, if it has `retry`. A false one only costs a question
// to slurmctld. Even with --export=NONE, srun passes on the variables that start with SLURM_.
#define RETRY_VARIABLE "SLURM_SFIT_RETRY"

// A step whose job runs on waits only briefly for a relay, which then goes on alone. Any other has
// nothing to do until slurmctld answers.
#define SHORT_WAIT_MS 10000
#define LONG_WAIT_MS (24 * 3600 * 1000)
#define MOST_RELAYS 5

// After so many restarts, a job that the node has killed is left to fail.
#define MOST_RESTARTS 20

static struct {
	struct sfit_watch watch;
	const char *node;
	int jobs; // see watched.h
	atomic_bool has_asked_for_retry, has_answer_on_retry;

	// The rest is only the batch step's.
	struct sfit_plan plan;
	double given;	    // the value of the plan's option; NAN if unknown
	double put_back_to; // the value that it asked for, if its reservation is lowered; else 0
	uint32_t restarts;
	int status; // the script's
	enum sfit_stop_reason stopped;
} attempt = {.jobs = -1, .plan = {.asked = NAN}, .given = NAN};

static void set_variable(spank_t spank, const char *name, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.0f", value);
	spank_setenv(spank, name, text, 1);
}

// `what` is the last argument of `sfit-relay requeue` or NULL, for `sfit-relay loan`.
static void run_relay(const char *what, int wait_ms, struct sfit_text *said)
{
	char job[16];
	const char *argv[] = {SFIT_RELAY_PATH,
			      what ? "requeue" : "loan",
			      job,
			      what ? attempt.node : NULL,
			      attempt.watch.cgroup_root,
			      what,
			      NULL};

	snprintf(job, sizeof(job), "%u", attempt.watch.job.job_id);
	sfit_spawn_and_wait(argv, sfit_slurmd_conf_path(), wait_ms, said);
}

// Nothing else would requeue the job, so a relay that is killed is started again. False if none has
// finished in time.
static bool requeue(const char *what, int wait_ms)
{
	const int64_t deadline = sfit_clock_ms() + wait_ms;
	bool is_done = false;

	for (int i = 0; i < MOST_RELAYS && !is_done && sfit_clock_until(deadline); i++) {
		struct sfit_text said = {0};

		run_relay(what, sfit_clock_until(deadline), &said);

		const char *text = sfit_text_str(&said), *end = strstr(text, SFIT_REQUEUE_DONE);
		const int length = end ? (int)(end - text) : (int)said.length;

		is_done = end;
		if (length)
			slurm_spank_log("sfit: %.*s", length, text);
		sfit_text_free(&said);
	}
	return is_done;
}

static void ask_for_retry(void)
{
	if (!atomic_exchange(&attempt.has_asked_for_retry, true))
		attempt.has_answer_on_retry = requeue("more", SHORT_WAIT_MS);
}

static double value_given(spank_t spank, double on_node)
{
	if (attempt.plan.option == SFIT_OPTION_MEM_PER_GPU)
		return sfit_positive(floor(
			on_node / sfit_positive(sfit_job_variable(spank, "SLURM_GPUS_ON_NODE"))));
	if (attempt.plan.option == SFIT_OPTION_MEM_PER_CPU)
		return sfit_positive(sfit_job_variable(spank, "SLURM_MEM_PER_CPU"));
	return attempt.plan.option == SFIT_OPTION_MEM ? on_node : NAN;
}

// The plan in the environment may be forged, so the limit goes only by slurmctld's answer. Without
// one the job is put back to its request, which its owner could do too. A plan of release 1.1 is
// then ignored, as that release did.
static void take_loan(spank_t spank, double on_node)
{
	struct sfit_watched_job *job = &attempt.watch.job;
	struct sfit_loan_answer answer;
	struct sfit_text said = {0};
	char *rest;

	run_relay(NULL, LONG_WAIT_MS, &said);

	const double option = strtod(sfit_text_str(&said), &rest), value = strtod(rest, &rest);
	const bool is_answered = *rest == ' ' && sfit_loan_answer_parse(rest + 1, &answer);

	if (!is_answered && said.length)
		slurm_info("sfit: job %u: %s", job->job_id, sfit_text_str(&said));
	sfit_text_free(&said);
	if (is_answered ? !(answer.asked > value) : attempt.plan.may_be_cut)
		return;
	attempt.put_back_to = is_answered ? answer.asked : attempt.plan.asked;
	if (is_answered && !answer.is_refused && answer.pool > 0) {
		job->reservation = (int64_t)on_node;
		job->limit = llround(on_node * answer.asked / value);
		job->pool_size = (int64_t)answer.pool;
		if (sfit_limit_raise(spank, job, true, attempt.watch.cgroup_root)) {
			set_variable(spank,
				     option == SFIT_OPTION_MEM ? "SLURM_MEM_PER_NODE"
							       : "SLURM_MEM_PER_CPU",
				     answer.asked);
			return;
		}
		slurm_info("sfit: job %u: cannot raise its limit in this slurmstepd", job->job_id);
	}
	job->limit = -1;
	attempt.watch.stop_at_once = SFIT_STOPPED_AT_START;
}

static void begin_batch_step(spank_t spank, const struct sfit_step *step)
{
	const struct sfit_plan *plan = &attempt.plan;
	struct sfit_watched_job *job = &attempt.watch.job;
	char text[512] = "";
	uint64_t on_node = 0;

	spank_getenv(spank, SFIT_PLAN_VARIABLE, text, sizeof(text));
	spank_unsetenv(spank, SFIT_PLAN_VARIABLE);
	if (!sfit_plan_parse(text, &attempt.plan))
		return;
	spank_get_item(spank, S_JOB_ALLOC_MEM, &on_node);
	attempt.given = value_given(spank, (double)on_node);
	if (sfit_is_lowered(plan, plan->option, attempt.given))
		take_loan(spank, (double)on_node);
	job->owner = step->owner;
	job->began_ms = sfit_clock_ms();
	job->cpus = (int64_t)fmax(step->cpus, 1);
	job->has_retry = plan->retries > 0;
	job->stops_at_oom = job->has_retry &&
			    fmax(attempt.given, attempt.put_back_to) < plan->ceiling &&
			    sfit_known(attempt.given);
	if (job->has_retry && sfit_job_variable(spank, "SLURM_JOB_NUM_NODES") > 1)
		set_variable(spank, RETRY_VARIABLE, job->job_id);
	// Slurm renews the variables of the other two options, but sbatch has set this one.
	if (plan->option == SFIT_OPTION_MEM_PER_GPU && sfit_known(attempt.given) &&
	    sfit_known(sfit_job_variable(spank, "SLURM_MEM_PER_GPU")))
		set_variable(spank, "SLURM_MEM_PER_GPU", attempt.given);
}

static void begin_later_step(spank_t spank)
{
	struct sfit_watched_job *job = &attempt.watch.job, found;

	if (attempt.jobs < 0 || !sfit_watched_load(attempt.jobs, job->job_id, &found)) {
		job->has_retry = sfit_job_variable(spank, RETRY_VARIABLE) == job->job_id;
		return;
	}
	*job = found;
	if (job->limit > 0)
		sfit_limit_raise(spank, job, false, attempt.watch.cgroup_root);
}

void sfit_attempt_begin(spank_t spank, struct sfit_step *step,
			const struct sfit_spank_options *options)
{
	struct sfit_watch *watch = &attempt.watch;

	attempt.node = step->node;
	*watch = (struct sfit_watch){.job = {.job_id = step->job_id, .limit = -1},
				     .is_batch = step->batch,
				     .spool_path = sfit_slurmd_spool_path(),
				     .cgroup_root = options->cgroup_root,
				     .ask_for_retry = ask_for_retry};
	attempt.jobs = sfit_watched_open(watch->spool_path, false);
	if (step->batch)
		begin_batch_step(spank, step);
	else if (step->has_tasks)
		begin_later_step(spank);
	if ((watch->job.has_retry || watch->job.limit > 0 || attempt.put_back_to) &&
	    !sfit_watcher_start(watch) && attempt.put_back_to)
		attempt.stopped = SFIT_STOPPED_AT_START;
	if (attempt.put_back_to)
		step->sized = (struct sfit_sized){.asked = attempt.put_back_to * SFIT_MIB,
						  .given = attempt.given * SFIT_MIB};
	if (attempt.jobs >= 0)
		sfit_guard_step_starts(attempt.jobs);
}

void sfit_attempt_task_forked(pid_t pid)
{
	static bool has_started;

	if (has_started)
		return;
	has_started = true;
	sfit_watcher_task_forked(pid);
	if (attempt.jobs >= 0)
		sfit_guard_step_has_started(attempt.jobs);
}

void sfit_attempt_task_privileged(void)
{
	if (attempt.watch.job.limit > 0)
		sfit_limit_prefer_for_oom_kill();
	// A step that srun launched just as the job was stopped.
	if (!attempt.watch.is_batch && attempt.watch.job.began_ms &&
	    sfit_watched_stopped(attempt.jobs, attempt.watch.job.job_id))
		attempt.stopped = SFIT_STOPPED_AT_START;
}

static void empty_if_file(int fd)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
	    ftruncate(fd, 0) != 0)
		slurm_error("sfit: cannot empty the job's output file: %m");
}

// Slurm sets the variable only once the script has been forked.
static void read_restarts(spank_t spank)
{
	attempt.restarts = (uint32_t)fmin(fmax(sfit_job_variable(spank, SFIT_RESTARTS_VARIABLE), 0),
					  UINT16_MAX);
}

static bool was_raised(void)
{
	return attempt.plan.retries > 0 && attempt.restarts && attempt.given > attempt.plan.asked;
}

static bool was_put_back(void)
{
	return attempt.restarts && attempt.given == attempt.plan.asked &&
	       sfit_known(attempt.plan.reserved);
}

void sfit_attempt_task_starts(spank_t spank)
{
	const struct sfit_plan *plan = &attempt.plan;

	if (attempt.stopped)
		raise(SIGKILL);
	read_restarts(spank);
	if (plan->truncates && !attempt.restarts) {
		empty_if_file(STDOUT_FILENO);
		empty_if_file(STDERR_FILENO);
	}
	if (was_raised())
		dprintf(STDERR_FILENO,
			"sfit: the job runs again with %s in place of %s, since it ran out of "
			"memory\n",
			sfit_say_memory(plan->option, attempt.given).text,
			sfit_format_size((int64_t)plan->asked).text);
	else if (was_put_back())
		dprintf(STDERR_FILENO,
			"sfit: the job runs again with all of its %s reserved; it was requeued, as "
			"it had only %s reserved and its node could not lend the rest\n",
			sfit_say_memory(plan->option, plan->asked).text,
			sfit_format_size((int64_t)plan->reserved).text);
}

// A script that ended by itself just before the guard stopped the job has done its work.
static bool was_evicted(void)
{
	return attempt.put_back_to &&
	       (attempt.stopped == SFIT_STOPPED_AT_NODE_OOM ||
		attempt.stopped == SFIT_STOPPED_AT_START ||
		(attempt.stopped == SFIT_STOPPED_BY_GUARD && WIFSIGNALED(attempt.status)));
}

struct sfit_sized sfit_attempt_tasks_ended(spank_t spank)
{
	const enum sfit_stop_reason stopped = sfit_watcher_tasks_ended();
	struct sfit_sized sized = {0};

	if (!attempt.watch.is_batch)
		return sized;
	spank_get_item(spank, S_TASK_EXIT_STATUS, &attempt.status);
	read_restarts(spank);
	if (!attempt.stopped)
		attempt.stopped = stopped;
	if (attempt.put_back_to || was_raised()) {
		sized.asked =
			(attempt.put_back_to ? attempt.put_back_to : attempt.plan.asked) * SFIT_MIB;
		sized.given = attempt.given * SFIT_MIB;
	}
	sized.is_evicted = was_evicted();
	sized.node_ran_short = attempt.stopped == SFIT_STOPPED_AT_NODE_OOM;
	return sized;
}

void sfit_attempt_step_ends(const struct sfit_tally *tally)
{
	// On cgroup v1 the kernel sends no event for an OOM of the whole node.
	const bool was_hit_by_node =
		attempt.stopped == SFIT_STOPPED_AT_NODE_OOM || (tally && tally->node_oom > 0);
	const bool has_retry = attempt.watch.job.has_retry;
	char value[32];

	sfit_watcher_tasks_ended();
	if (!attempt.watch.is_batch)
		return;
	snprintf(value, sizeof(value), "%.0f", attempt.put_back_to);
	if (attempt.put_back_to && was_hit_by_node)
		slurm_info(
			"sfit: job %u is evicted, as the node is short of memory: the kernel has "
			"killed one of its processes",
			attempt.watch.job.job_id);
	if (was_evicted() || (attempt.put_back_to && was_hit_by_node)) {
		slurm_spank_log(
			"sfit: the job is requeued with all of its %s reserved, as its node "
			"cannot lend it that memory",
			sfit_say_memory(attempt.plan.option, attempt.put_back_to).text);
		requeue(value, LONG_WAIT_MS);
	} else if (has_retry && was_hit_by_node && attempt.restarts < MOST_RESTARTS) {
		slurm_spank_log("sfit: the job is requeued, as its node ran out of memory");
		requeue("same", LONG_WAIT_MS);
	} else if (attempt.stopped == SFIT_STOPPED_AT_OWN_OOM ||
		   (has_retry && tally && tally->oom > 0 && !attempt.has_answer_on_retry)) {
		requeue("more", LONG_WAIT_MS);
	}
	sfit_watcher_finish();
}
