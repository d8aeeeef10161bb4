// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/background.h"

#include "relay/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

void sfit_detach(int status)
{
	pid_t pid = fork();

	if (pid < 0) {
		sfit_log_error("cannot fork: %m");
		_exit(EXIT_FAILURE);
	}
	if (pid > 0)
		_exit(status);
	setsid();
}

void sfit_silence(int first)
{
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = first; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
	if (nowhere > STDERR_FILENO)
		close(nowhere);
}

static void *await_hang_up(void *unused __attribute__((unused)))
{
	struct pollfd daemon_end = {.fd = STDIN_FILENO, .events = POLLRDHUP};

	while (poll(&daemon_end, 1, -1) < 1)
		;
	_exit(EXIT_SUCCESS);
}

// On a thread of its own, so that a call that hangs cannot keep a lock from our successor.
bool sfit_exit_with_daemon(void)
{
	pthread_t watcher;

	return pthread_create(&watcher, NULL, await_hang_up, NULL) == 0;
}

int sfit_open_state(const char *state_directory)
{
	struct sfit_text path = {0};

	sfit_text_printf(&path, "%s/sfit", state_directory);
	int directory = open(sfit_text_str(&path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	sfit_text_free(&path);
	return directory;
}

// NFS grants an exclusive lock only on a file that is open for writing.
int sfit_take_lock(int directory, const char *state_directory, const char *path)
{
	int lock = directory < 0
			   ? -1
			   : openat(directory, basename(path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock >= 0 && TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0)
		return lock;
	// Without a log prefix, so that the plugin logs this once and not at each restart.
	dprintf(STDERR_FILENO, "cannot lock %s/sfit/%s: %m\n", state_directory, path);
	return -1;
}
