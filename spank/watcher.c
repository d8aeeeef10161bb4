// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/watcher.h"

#include "common/lending/guard.h"
#include "common/lending/stop.h"
#include "common/measure/cgroup_files.h"
#include "common/util/clock.h"
#include "common/util/file.h"
#include "common/util/thread.h"
#include "spank/fallback_guard.h"
#include "spank/limit.h"
#include "spank/oom_events.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#define HOOK_WAIT_MS 15000
#define TASKS_ENDED 0 // as the PID in a hook's message

static struct {
	struct sfit_watch watch;
	int hook_end,
		thread_end; // of a socket pair. A hook sends a PID, and the thread sends it back
	_Atomic enum sfit_stop_reason stopped;

	// The thread's own, until it has ended.
	int jobs; // see watched.h; -1 on a node without the batch step
	int file; // the job's, in the batch step
	struct sfit_oom_events events;
} watcher = {.hook_end = -1, .jobs = -1, .file = -1};

static bool guards(void)
{
	return watcher.watch.is_batch && watcher.watch.job.limit > 0;
}

// A lowered job that cannot be guarded must not run.
static void begin(pid_t task)
{
	struct sfit_watch *watch = &watcher.watch;
	const bool has_cgroup =
		sfit_oom_events_open(&watcher.events, task, watch->cgroup_root, &watch->job);

	watcher.jobs = sfit_watched_open(watch->spool_path, watch->is_batch);
	if (has_cgroup && watch->is_batch)
		watcher.file = sfit_watched_add(watcher.jobs, &watch->job);
	if (guards() && (watcher.file < 0 || !sfit_guard_begin(watcher.jobs, &watch->job) ||
			 !sfit_fallback_guard_start(watcher.jobs, &watch->job, watch->spool_path)))
		watch->stop_at_once = SFIT_STOPPED_AT_START;
	if (watch->stop_at_once) {
		watcher.stopped = watch->stop_at_once;
		kill(task, SIGKILL);
	} else if (guards()) {
		sfit_limit_raise_extern_step(&watch->job);
	}
	// Without the job's file, the batch step would not learn why its script was killed.
	watch->job.stops_at_oom &= !watch->is_batch || watcher.file >= 0;
	if (watch->job.stops_at_oom)
		sfit_oom_events_kill_together(&watcher.events);
	sfit_guard_take_priority();
}

// On cgroup v1 the event comes before the kill, and also for an OOM of a parent cgroup, whose kill
// may hit another job. So the job is paused until that is known. Each step of a lowered job does
// this, since a step's count of kills goes with its cgroup.
//
// The kernel does not wait for this thread. oom_kill_disable would make it wait, but also makes
// system calls fail with ENOMEM or EFAULT at the limit, with no event.
static void handle_oom_event(pid_t task)
{
	const struct sfit_watched_job *job = &watcher.watch.job;
	const enum sfit_oom_cause cause = sfit_oom_events_cause(&watcher.events);
	const bool may_be_evicted = job->limit > 0 && cause == SFIT_OOM_OF_NODE;
	const bool may_stop = job->stops_at_oom || may_be_evicted;

	if (cause == SFIT_NO_OOM)
		return;
	if (may_stop)
		kill(-task, SIGSTOP);

	// For processes outside the task's process group, as under timeout(1).
	const bool is_frozen = may_stop && sfit_freeze(watcher.events.freezer);

	// At once: if a kill frees too little, as of files in /dev/shm, the kernel kills again.
	if (may_be_evicted)
		sfit_guard_lift_limit(watcher.jobs);
	if (may_stop)
		sfit_signal_job(job, SIGSTOP);
	if (is_frozen)
		sfit_thaw(watcher.events.freezer);

	const bool was_hit = sfit_oom_events_await_kill(&watcher.events);

	// Without the limit the kernel may have killed nothing, and the guard is evidently late.
	if (!was_hit && may_be_evicted && guards() && !watcher.stopped)
		sfit_fallback_guard_look();
	if (was_hit && may_stop)
		sfit_stop_job(watcher.jobs, job,
			      cause == SFIT_OOM_OF_NODE ? SFIT_STOPPED_AT_NODE_OOM
							: SFIT_STOPPED_AT_OWN_OOM);
	else if (may_stop && !sfit_watched_stopped(watcher.jobs, job->job_id))
		sfit_signal_job(job, SIGCONT);
	else if (was_hit && job->has_retry && cause == SFIT_OOM_OF_JOB)
		watcher.watch.ask_for_retry();
}

static void watch_tasks(pid_t task)
{
	enum { HOOK, EVENTS };
	struct pollfd ready[] = {[HOOK] = {.fd = watcher.thread_end, .events = POLLIN},
				 [EVENTS] = sfit_oom_events_pollfd(&watcher.events)};

	while (!ready[HOOK].revents)
		if (poll(ready, SFIT_COUNT(ready), -1) > 0)
			handle_oom_event(task);
}

static void answer(pid_t message)
{
	send(watcher.thread_end, &message, sizeof(message), MSG_NOSIGNAL);
}

static void *run(void *unused)
{
	pid_t task = TASKS_ENDED;

	if (TEMP_FAILURE_RETRY(read(watcher.thread_end, &task, sizeof(task))) > 0 &&
	    task != TASKS_ENDED) {
		sfit_cgroup_leave_limits(watcher.watch.cgroup_root);
		begin(task);
		answer(task);
		watch_tasks(task);
		if (!watcher.stopped)
			watcher.stopped =
				sfit_watched_stopped(watcher.jobs, watcher.watch.job.job_id);
		sfit_oom_events_close(&watcher.events);
	}
	answer(TASKS_ENDED);
	return unused;
}

bool sfit_watcher_start(const struct sfit_watch *watch)
{
	pthread_t thread;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	watcher.watch = *watch;
	watcher.thread_end = ends[1];
	if (sfit_thread_start(&thread, "sfit-watcher", NULL, run, NULL) != 0)
		return false;
	pthread_detach(thread);
	watcher.hook_end = ends[0];
	return true;
}

// False if the thread has not answered in time.
static bool tell(pid_t message)
{
	const int64_t deadline = sfit_clock_ms() + HOOK_WAIT_MS;
	pid_t answered = -1;

	if (watcher.hook_end < 0 ||
	    send(watcher.hook_end, &message, sizeof(message), MSG_NOSIGNAL) < 0)
		return false;
	while (answered != message && sfit_clock_until(deadline)) {
		poll(&(struct pollfd){.fd = watcher.hook_end, .events = POLLIN}, 1,
		     sfit_clock_until(deadline));
		recv(watcher.hook_end, &answered, sizeof(answered), MSG_DONTWAIT);
	}
	return answered == message;
}

void sfit_watcher_task_forked(pid_t pid)
{
	if (pid != TASKS_ENDED)
		tell(pid);
}

enum sfit_stop_reason sfit_watcher_tasks_ended(void)
{
	// The thread may be waiting for slurmctld.
	if (!tell(TASKS_ENDED) && watcher.hook_end >= 0 && !watcher.stopped)
		watcher.stopped = sfit_watched_stopped(watcher.jobs, watcher.watch.job.job_id);
	watcher.hook_end = -1;
	return watcher.stopped;
}

void sfit_watcher_finish(void)
{
	if (watcher.file < 0)
		return;
	sfit_watched_remove(watcher.jobs, watcher.watch.job.job_id);
	if (guards())
		sfit_fallback_guard_end(watcher.jobs);
}
