// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay monitor`: stays beside slurmd, and forks a reader for each request of a job. It
// touches no driver itself. common/node/monitored.h has the files.
#include "common/node/monitored.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/monitor/reader.h"
#include "relay/relay.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <unistd.h>

// Only a request is named by a number alone.
static void serve(const struct sfit_monitor *monitor, const char *name)
{
	char *end;
	const uint32_t job_id = (uint32_t)strtoul(name, &end, 10);
	pid_t pid;

	if (!job_id || *end)
		return;
	if ((pid = fork()) < 0)
		sfit_log_error("job %u: its GPUs are not measured: cannot fork: %m", job_id);
	if (pid != 0)
		return;
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "sfit-gpus");
	sfit_read_gpus(monitor, job_id);
	_exit(EXIT_SUCCESS);
}

// These are the jobs that ran before slurmd's start.
static void serve_all(const struct sfit_monitor *monitor)
{
	struct dirent **entries = NULL;
	int count = scandirat(monitor->directory, ".", &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		serve(monitor, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

// False once slurmd has gone.
static bool serve_changes(const struct sfit_monitor *monitor, int changes)
{
	struct pollfd ready[] = {{.fd = STDIN_FILENO, .events = POLLRDHUP},
				 {.fd = changes, .events = POLLIN}};
	_Alignas(struct inotify_event) char events[4096];
	ssize_t length = 0;

	if (poll(ready, SFIT_COUNT(ready), -1) > 0 && !ready[0].revents)
		length = read(changes, events, sizeof(events));
	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (const void *)(events + at);

		if (event->len)
			serve(monitor, event->name);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	return !ready[0].revents;
}

// Returns the descriptor that tells of changes, or -1. The lock shows that a monitor runs.
static int watch_directory(int directory)
{
	const int changes = inotify_init1(IN_CLOEXEC);
	const int devices = openat(directory, SFIT_MONITOR_DEVICES, O_RDONLY | O_CLOEXEC);

	if (changes < 0 || devices < 0 || fchdir(directory) != 0 ||
	    inotify_add_watch(changes, ".", IN_CLOSE_WRITE) < 0 ||
	    fcntl(devices, F_SETLK, &(struct flock){.l_type = F_RDLCK}) != 0)
		return -1;
	return changes;
}

int sfit_monitor(const char *spool_path, const char *node, const char *interval_ms)
{
	struct sfit_monitor monitor = {-1, node, fmax(strtod(interval_ms, NULL), 100) / 1000};
	struct sfit_spool spool;
	int changes;

	sfit_log_open(SFIT_LOG_ON_NODE);
	sfit_detach(EXIT_SUCCESS);
	sfit_silence(STDOUT_FILENO);
	if (sfit_spool_open(&spool, spool_path, NULL))
		monitor.directory = sfit_monitored_open(&spool);
	if (monitor.directory < 0 || (changes = watch_directory(monitor.directory)) < 0) {
		sfit_log_error("GPUs are not measured: cannot watch %s/" SFIT_SPOOL_GPUS ": %m",
			       spool_path);
		return EXIT_FAILURE;
	}
	sfit_spool_close(&spool);
	signal(SIGCHLD, SIG_IGN);
	serve_all(&monitor);
	while (serve_changes(&monitor, changes))
		;
	return EXIT_SUCCESS;
}
