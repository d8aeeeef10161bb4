// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/spawn.h"

#include "common/util/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_LIMIT 2048

// Returns 0 or an errno value.
static int spawn_on(int socket, const char *const argv[], char *const env[], pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int rc = 0;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !rc; fd++)
		rc = posix_spawn_file_actions_adddup2(&actions, socket, fd);
	if (!rc)
		rc = posix_spawn(pid, argv[0], &actions, &attributes, (char *const *)argv, env);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return rc;
}

bool sfit_spawn(const char *const argv[], const char *slurm_conf, struct sfit_child *child,
		struct sfit_text *why)
{
	char setting[PATH_MAX + sizeof("SLURM_CONF=")];
	char *env[] = {slurm_conf ? setting : NULL, NULL};
	int ends[2];

	if (slurm_conf)
		snprintf(setting, sizeof(setting), "SLURM_CONF=%s", slurm_conf);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return sfit_fail(why, "cannot start %s: %m", argv[0]);

	int rc = spawn_on(ends[1], argv, env, &child->pid);
	close(ends[1]);
	if (rc) {
		close(ends[0]);
		errno = rc;
		return sfit_fail(why, "cannot start %s: %m", argv[0]);
	}
	child->socket = ends[0];
	fcntl(child->socket, F_SETFL, O_NONBLOCK);
	return true;
}

void sfit_spawn_reap(struct sfit_child *child)
{
	if (child->pid && waitpid(child->pid, NULL, WNOHANG) != 0)
		child->pid = 0;
}

// Reads until the child closes its end. False if the deadline comes first.
static bool read_output(int socket, int64_t deadline, struct sfit_text *output)
{
	struct pollfd ready = {.fd = socket, .events = POLLIN};
	char chunk[512];

	do {
		poll(&ready, 1, sfit_clock_until(deadline));
		ssize_t got = read(socket, chunk, sizeof(chunk));
		if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
			return true;
		for (ssize_t i = 0; i < got && output->length < OUTPUT_LIMIT; i++)
			sfit_text_add_bytes(output, chunk[i] == '\n' ? " " : &chunk[i], 1);
	} while (sfit_clock_until(deadline));
	return false;
}

// A child's descriptors close a moment before it can be reaped. If the Slurm daemon reaps the child
// first, `status` is left as it was.
static bool wait_for_exit(pid_t pid, int64_t deadline, int *status)
{
	const struct timespec moment = {.tv_nsec = 200000};

	while (waitpid(pid, status, WNOHANG) == 0) {
		if (!sfit_clock_until(deadline))
			return false;
		nanosleep(&moment, NULL);
	}
	return true;
}

bool sfit_spawn_and_wait(const char *const argv[], const char *slurm_conf, int timeout_ms,
			 struct sfit_text *why)
{
	int64_t deadline = sfit_clock_ms() + timeout_ms;
	sfit_auto_text output = {0};
	struct sfit_child child = {0};
	int status = 0;

	if (!sfit_spawn(argv, slurm_conf, &child, why))
		return false;
	bool ended = read_output(child.socket, deadline, &output) &&
		     wait_for_exit(child.pid, deadline, &status);
	close(child.socket);

	if (output.length && output.data[output.length - 1] == ' ')
		sfit_text_truncate(&output, output.length - 1);
	if (output.length)
		sfit_fail(why, "%s", sfit_text_str(&output));
	else if (!ended)
		sfit_fail(why, "%s is still at work after %d ms", argv[0], timeout_ms);
	else if (WIFSIGNALED(status))
		sfit_fail(why, "%s was killed by signal %d", argv[0], WTERMSIG(status));
	else if (WEXITSTATUS(status))
		sfit_fail(why, "%s exited with status %d", argv[0], WEXITSTATUS(status));
	else
		return true;
	return false;
}

// posix_spawn() can do this itself only from glibc 2.34.
void sfit_close_inherited(void)
{
	DIR *open_now = opendir("/proc/self/fd");

	if (!open_now)
		return;
	for (struct dirent *entry; (entry = readdir(open_now));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != dirfd(open_now))
			close(fd);
	}
	closedir(open_now);
}
