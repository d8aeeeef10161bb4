// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/lending/stop.h"

#include "common/lending/tmpfs.h"
#include "common/measure/cgroup_files.h"
#include "common/util/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_PID_LIST_LENGTH (32 << 20)
#define MOST_ROUNDS 10

struct signalling {
	int signal;
	size_t count; // of the processes that got it
	pid_t first;
};

// Root's slurmstepd, a relay that it has started, and the sleep that keeps an extern step alive.
static bool is_slurms_own(const char *pid)
{
	char path[32], status[512];

	snprintf(path, sizeof(path), "/proc/%.12s/status", pid);
	sfit_cgroup_read(AT_FDCWD, path, status, sizeof(status));
	return strstr(status, "\nUid:\t0\t") &&
	       (strstr(status, "Name:\tslurmstepd") || strstr(status, "Name:\tsfit") ||
		strstr(status, "Name:\tsleep\n"));
}

static void signal_processes(int directory, void *context)
{
	struct signalling *signalling = context;
	struct sfit_text pids = {0};

	sfit_file_read(directory, "cgroup.procs", MAX_PID_LIST_LENGTH, &pids);
	for (char *rest = pids.data, *text; (text = strsep(&rest, "\n")) && rest;) {
		const pid_t pid = (pid_t)strtol(text, NULL, 10);

		if (pid > 1 && !is_slurms_own(text) && kill(pid, signalling->signal) == 0 &&
		    !signalling->count++)
			signalling->first = pid;
	}
	sfit_text_free(&pids);
}

// A process may fork just before it gets SIGSTOP, so that is repeated until no new one appears.
pid_t sfit_signal_job(const struct sfit_watched_job *job, int signal)
{
	for (size_t round = 1, before = 0;; round++) {
		struct signalling signalling = {.signal = signal};

		sfit_cgroup_walk(AT_FDCWD, job->cgroup, signal_processes, &signalling);
		if (signal != SIGSTOP || signalling.count == before || round == MOST_ROUNDS)
			return signalling.first;
		before = signalling.count;
	}
}

// The job's cgroup in v1's freezer hierarchy, or `step` below it. -1 on cgroup v2.
static int open_freezer_cgroup(const struct sfit_watched_job *job, const char *step)
{
	static const char memory[] = "/memory/";
	const char *controller = job->unified ? NULL : strstr(job->cgroup, memory);
	char path[2 * SFIT_CGROUP_PATH_SIZE];

	if (!controller)
		return -1;
	snprintf(path, sizeof(path), "%.*s/freezer/%s/%s", (int)(controller - job->cgroup),
		 job->cgroup, controller + strlen(memory), step);
	return sfit_cgroup_open_directory(AT_FDCWD, path);
}

int sfit_open_freezer(const struct sfit_watched_job *job, const char *step)
{
	sfit_auto_fd directory = open_freezer_cgroup(job, step);

	return openat(directory, "freezer.state", O_RDWR | O_CLOEXEC);
}

bool sfit_freeze(int freezer)
{
	char state[16];

	sfit_cgroup_read_fd(freezer, state, sizeof(state));
	return strcmp(state, "THAWED\n") == 0 &&
	       sfit_file_write_fd(freezer, "FROZEN", strlen("FROZEN"));
}

void sfit_thaw(int freezer)
{
	sfit_file_write_fd(freezer, "THAWED", strlen("THAWED"));
}

static void thaw(int directory, void *unused __attribute__((unused)))
{
	sfit_cgroup_write(directory, "freezer.state", "THAWED");
}

// On cgroup v1, the processes of a suspended job die only once they are thawed.
static void thaw_job(const struct sfit_watched_job *job)
{
	sfit_auto_fd directory = open_freezer_cgroup(job, ".");

	sfit_cgroup_walk(directory, ".", thaw, NULL);
}

// With job_container/tmpfs, a job has a /dev/shm of its own. A process shows it while it lives.
static int open_root_of(pid_t pid)
{
	char path[32] = "/";

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/root", (int)pid);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void sfit_stop_job(int jobs, const struct sfit_watched_job *job, enum sfit_stop_reason reason)
{
	sfit_watched_set_stopped(jobs, job->job_id, reason);

	const int root = open_root_of(sfit_signal_job(job, SIGSTOP));

	sfit_signal_job(job, SIGKILL);
	thaw_job(job);
	if (job->limit > 0 && reason != SFIT_STOPPED_AT_OWN_OOM)
		sfit_remove_tmpfs_files(job, root);
	sfit_close(root);
}
