// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/program.h"

#include "common/util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_REPLY_BYTES = 65536 };

bool sfit_output_of(const char *const *argv, struct sfit_text *output)
{
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	int error = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (!error)
		sfit_file_read_fd(ends[0], MAX_REPLY_BYTES, output);
	close(ends[0]);
	if (!error)
		waitpid(pid, NULL, 0);
	errno = error;
	return !error;
}
