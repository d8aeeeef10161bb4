// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay requeue JOB NODE CGROUP_ROOT WHAT`: requeues a job that is running on that node, and
// sets its memory for the next attempt. WHAT is the value of its memory option, "same", or "more",
// for what slurmctld grants after an OOM kill.
//
// The step that has started the relay waits until stdout is shut down, and copies what was written
// there into the job's log. While the step waits, Slurm cannot see the job fail.
#include "client/controller.h"
#include "client/job.h"
#include "common/measure/cgroup_files.h"
#include "common/policy/request/release.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/node/requeue/jobs.h"
#include "relay/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

// slurmctld saves a change within 5 s. If it is killed before that, it forgets the change.
#define SAVED_AFTER_MS 6000

// Once the job is requeued, Slurm drains the node if the step outlasts UnkillableStepTimeout.
#define LONGEST_HOLD_SECONDS 20
#define MOST_CHANGES 10

#if SFIT_SLURM_SINCE(26, 5)
#define SFIT_NEEDS_EXTERN_STEP ESLURM_EXTERN_ONLY
#else
#define SFIT_NEEDS_EXTERN_STEP 0
#endif

struct requeue {
	uint32_t job_id;
	uint32_t restarts; // before the attempt that is ending
	struct sfit_memory had;
	double value;	  // for the next attempt
	bool is_put_back; // to its request, so the job must not be lost or stay lowered
	bool was_suspended;
};

static int step_socket;

static void release_step(int signal __attribute__((unused)))
{
	send(step_socket, SFIT_REQUEUE_DONE, sizeof(SFIT_REQUEUE_DONE) - 1, MSG_NOSIGNAL);
	shutdown(step_socket, SHUT_WR);
}

// Slurm would kill the relay with the job, or fail to remove a cgroup that holds it. These are the
// cgroups to which slurmstepd moves itself.
static void leave_job(const char *cgroup_root)
{
	struct sfit_text membership = {0}, path = {0};
	struct sfit_place place;

	sfit_cgroup_membership(0, &membership, NULL);
	for (char *rest = membership.data, *line; (line = strsep(&rest, "\n"));) {
		const char *controller = line + strcspn(line, ":") + 1;

		if (!sfit_cgroup_find_place(line, &place))
			continue;
		if (place.unified)
			sfit_text_printf(&path, "%s%.*s/../system/cgroup.procs", cgroup_root,
					 (int)place.job.length, place.job.start);
		else
			sfit_text_printf(&path, "%s/%.*s/cgroup.procs", cgroup_root,
					 (int)strcspn(controller, ",:"), controller);
		sfit_cgroup_write(AT_FDCWD, sfit_text_str(&path), "0");
		sfit_text_free(&path);
	}
	sfit_text_free(&membership);
}

// An update by root would free the job from the limits of its QOS and association.
static int set_memory_as_owner(const slurm_job_info_t *job, double value)
{
	const uid_t own = geteuid();
	const int error = seteuid(job->user_id) == 0
				  ? sfit_set_memory(sfit_job_name(job).text, job, value)
				  : errno;

	return seteuid(own) == 0 ? error : errno;
}

// Another job_submit plugin may refuse the update. The plugins judge an update before Slurm finds
// that a running job cannot have it, so this tries it out and changes nothing.
static int try_update(const slurm_job_info_t *job, double value)
{
	if (!slurm_conf.job_submit_plugins || !strchr(slurm_conf.job_submit_plugins, ','))
		return 0;

	const int error = set_memory_as_owner(job, value);

	// From 26.05 a running job's memory can be lowered, and these refuse to raise it.
	return error == ESLURM_JOB_NOT_PENDING || error == ESLURM_INVALID_TASK_MEMORY ||
			       error == SFIT_NEEDS_EXTERN_STEP
		       ? 0
		       : error;
}

// NAN if the job is not to run again.
static double ask_for_more(const slurm_job_info_t *job, struct sfit_memory had)
{
	struct sfit_next_memory next = SFIT_NO_NEXT_MEMORY;
	struct sfit_text answer = {0};
	int error = 0;

	// A job that ends in the grace time of a preemption is Slurm's to requeue.
	if (!job->preempt_time &&
	    sfit_ask_about_job(SFIT_CALL_ending, job, &answer) == SFIT_ANSWER_STORED)
		sfit_next_memory_parse(sfit_text_str(&answer), &next);
	sfit_text_free(&answer);
	if (next.is_refused > 0)
		dprintf(step_socket, "the job is not run again, as it may have no more than %s\n",
			sfit_say_memory(had.option, had.value).text);
	if (next.again > 0 && (error = try_update(job, next.again)))
		dprintf(step_socket,
			"the job is not run again, as a job_submit plugin refuses it %s: %s\n",
			sfit_say_memory(had.option, next.again).text, slurm_strerror(error));
	return error ? NAN : next.again;
}

static bool is_running(const slurm_job_info_t *job)
{
	return sfit_state_of(job) == JOB_RUNNING || sfit_state_of(job) == JOB_SUSPENDED;
}

// The job has failed if its step could wait no longer, or if the kill was on another node. One that
// was cancelled or timed out is left alone.
static bool may_be_requeued(const slurm_job_info_t *job)
{
	return job->batch_flag && job->requeue &&
	       (is_running(job) || sfit_state_of(job) == JOB_FAILED ||
		sfit_state_of(job) == JOB_OOM);
}

// With the flag for a running job, a cancellation that comes first wins.
static bool requeue_job(const slurm_job_info_t *job)
{
	const int error = sfit_requeue(sfit_job_name(job).text, is_running(job));

	if (!error || sfit_is_worth_repeating(error, sfit_clock_ms()))
		return true;
	dprintf(step_socket, "the job cannot run again: %s\n", slurm_strerror(error));
	return false;
}

// Slurm's limits were checked for the request when the job started, so root may restore that.
static bool update_job(const slurm_job_info_t *job, const struct requeue *requeue)
{
	int error = set_memory_as_owner(job, requeue->value);

	if (error && requeue->is_put_back)
		error = sfit_set_memory(sfit_job_name(job).text, job, requeue->value);
	if (error && requeue->is_put_back)
		error = sfit_ask_put_back(sfit_job_name(job).text);
	if (!error)
		return true;
	if (!requeue->is_put_back)
		sfit_forbid_requeue(sfit_job_name(job).text);
	dprintf(step_socket, "the job runs again as it was, since Slurm refuses it %s: %s\n",
		sfit_say_memory(requeue->had.option, requeue->value).text, slurm_strerror(error));
	return false;
}

enum progress { CHANGED, AS_WANTED, GIVEN_UP };

// Makes the next change that the job lacks. Only the job as it stands tells whether a call that got
// no answer took effect.
static enum progress advance(const slurm_job_info_t *job, const struct requeue *requeue)
{
	if (job->restart_cnt == requeue->restarts)
		return may_be_requeued(job) && requeue_job(job) ? CHANGED : GIVEN_UP;
	if (job->restart_cnt > requeue->restarts + 1 || sfit_state_of(job) != JOB_PENDING)
		return GIVEN_UP;
	if (sfit_memory_of(job).value == requeue->had.value && requeue->value != requeue->had.value)
		return update_job(job, requeue) ? CHANGED : GIVEN_UP;
	// `scontrol suspend` sets the priority to 0, which would now hold the job for ever.
	if (requeue->was_suspended && !job->priority)
		return sfit_release(sfit_job_name(job).text) ? GIVEN_UP : CHANGED;
	return AS_WANTED;
}

// Goes on until slurmctld has saved the job as it should be. The step of a job that is put back
// waits for that too: while it lives, a slurmctld that forgot the requeue sees the job running.
static void settle(const struct requeue *requeue)
{
	int64_t saved_at = 0;

	for (int changes = 0; changes < MOST_CHANGES;) {
		job_info_msg_t *jobs = sfit_load_jobs(requeue->job_id);
		const slurm_job_info_t *job = sfit_job_among(jobs, requeue->job_id);
		const enum progress progress = job ? advance(job, requeue) : GIVEN_UP;

		if (jobs)
			slurm_free_job_info_msg(jobs);
		if (progress == CHANGED) {
			saved_at = sfit_clock_ms() + SAVED_AFTER_MS;
			changes++;
			continue;
		}
		if (progress == GIVEN_UP || !sfit_clock_until(saved_at))
			return;
		if (!requeue->is_put_back)
			release_step(0);
		sfit_clock_pause(sfit_clock_until(saved_at));
	}
}

static void consider(const slurm_job_info_t *job, const char *node, const char *what)
{
	struct requeue requeue = {.job_id = job->job_id,
				  .restarts = job->restart_cnt,
				  .had = sfit_memory_of(job),
				  .was_suspended = sfit_state_of(job) == JOB_SUSPENDED};

	// A step on a node that the job has lost must not requeue the job's next attempt.
	if (!may_be_requeued(job) || sfit_place_in_job(job, node) < 0)
		return;
	if (strcmp(what, "more") == 0) {
		requeue.value = ask_for_more(job, requeue.had);
	} else {
		requeue.is_put_back = strcmp(what, "same") != 0;
		requeue.value = requeue.is_put_back ? strtod(what, NULL) : requeue.had.value;
	}
	if (!(requeue.value > 0))
		return;
	alarm(LONGEST_HOLD_SECONDS);
	settle(&requeue);
}

// A relay that has outlived its step may find the job's next attempt. This compares two ages, so
// the clocks of the node and of slurmctld need not agree.
static bool started_after(const slurm_job_info_t *job, int64_t relay_began_ms)
{
	const int64_t relay_age = (sfit_clock_ms() - relay_began_ms) / 1000;
	job_info_msg_t *now = relay_age > 1 ? sfit_load_jobs(job->job_id) : NULL;
	const bool is_younger = now && now->last_update - job->start_time + 1 < relay_age;

	if (now)
		slurm_free_job_info_msg(now);
	return is_younger;
}

int sfit_requeue_command(int count __attribute__((unused)), char **arguments)
{
	const uint32_t job_id = (uint32_t)strtoul(arguments[0], NULL, 10);
	const int64_t began = sfit_clock_ms();

	// The requeue has Slurm signal what is left of the job. And another thread of slurmstepd
	// may have had its privileges dropped when it started the relay.
	signal(SIGTERM, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGALRM, release_step);
	if (seteuid(getuid()) != 0)
		return EXIT_FAILURE;
	leave_job(arguments[2]);
	sfit_detach(EXIT_SUCCESS);
	step_socket = dup(STDOUT_FILENO);
	sfit_silence(STDIN_FILENO);
	slurm_init(NULL);

	job_info_msg_t *jobs = sfit_load_jobs(job_id);
	const slurm_job_info_t *job = sfit_job_among(jobs, job_id);

	if (job && !started_after(job, began))
		consider(job, arguments[1], arguments[3]);
	else if (!jobs && errno != ESLURM_INVALID_JOB_ID)
		dprintf(step_socket, "cannot learn whether the job is to run again: %s\n",
			slurm_strerror(errno));
	release_step(0);
	return EXIT_SUCCESS;
}
