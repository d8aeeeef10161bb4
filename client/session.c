// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/session.h"

#include "common/util/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CAPTURE_LIMIT (1 << 20)

void sfit_capture_begin(struct sfit_capture *capture)
{
	fflush(stderr);
	capture->file = memfd_create("stderr", MFD_CLOEXEC);
	capture->real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (capture->file >= 0 && capture->real_stderr >= 0)
		dup2(capture->file, STDERR_FILENO);
}

void sfit_capture_end(struct sfit_capture *capture, struct sfit_text *said)
{
	int saved = errno;

	fflush(stderr);
	if (capture->real_stderr >= 0) {
		dup2(capture->real_stderr, STDERR_FILENO);
		close(capture->real_stderr);
	}
	if (capture->file >= 0) {
		if (said && lseek(capture->file, 0, SEEK_SET) == 0)
			sfit_file_read_fd(capture->file, CAPTURE_LIMIT, said);
		close(capture->file);
	}
	errno = saved;
}

// The first error names the cause. The later ones are its effects.
static bool fail_with_first_error(const char *said, struct sfit_text *why)
{
	const char *error = strstr(said, "error: ");

	if (!error)
		error = strstr(said, "fatal: ");
	error = error ? error + strlen("error: ") : said;
	return sfit_fail(why, "cannot read Slurm's configuration: %.*s", (int)strcspn(error, "\n"),
			 error);
}

// slurm_init() exits when it fails, so try it in a child process first.
static bool would_start(struct sfit_text *why)
{
	struct sfit_capture capture;
	sfit_auto_text said = {0};
	int status = 0;

	fflush(NULL);
	sfit_capture_begin(&capture);
	pid_t pid = fork();
	if (pid == 0) {
		slurm_init(NULL);
		_exit(0);
	}
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	sfit_capture_end(&capture, &said);

	return status == 0 || fail_with_first_error(sfit_text_str(&said), why);
}

bool sfit_client_init(struct sfit_text *why)
{
	static bool started;
	const char *path = getenv("SLURM_CONF");

	if (started)
		return true;
	// libslurm would wait a minute for the file to appear.
	if (path && access(path, R_OK) != 0)
		return sfit_fail(why, "cannot read Slurm's configuration: SLURM_CONF=%s: %m", path);
	if (!would_start(why))
		return false;
	slurm_init(NULL);
	started = true;
	return true;
}

bool sfit_client_init_as_admin(struct sfit_text *why)
{
	return sfit_client_init(why) &&
	       (getuid() == 0 || getuid() == slurm_conf.slurm_user_id ||
		sfit_fail(why, "run this as root or SlurmUser, who may see every job"));
}
