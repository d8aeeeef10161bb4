// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/notify/sent.h"

#include "common/util/clock.h"
#include "common/util/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_WAIT_MS 300000
#define LOCK_POLL_MS 200

static int open_file(const struct sfit_sent *sent, const char *name)
{
	return openat(sent->directory, name,
		      O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

bool sfit_sent_open(struct sfit_sent *sent, const char *path, bool is_dry_run,
		    struct sfit_text *why)
{
	if (!is_dry_run && mkdir(path, 0700) != 0 && errno != EEXIST)
		return sfit_fail(why, "cannot make %s, to remember whom mail was sent to: %m",
				 path);
	*sent = (struct sfit_sent){path,
				   open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
	if (sent->directory < 0)
		return (is_dry_run && errno == ENOENT) ||
		       sfit_fail(why, "cannot open %s: %m", path);
	if (is_dry_run)
		return true;

	const int lock = open_file(sent, "lock");

	if (lock < 0)
		return sfit_fail(why, "cannot write in %s: %m", path);
	// Runs for waste and for GPUs may start in the same minute.
	for (const int64_t deadline = sfit_clock_ms() + LOCK_WAIT_MS;
	     flock(lock, LOCK_EX | LOCK_NB) != 0; sfit_clock_pause(LOCK_POLL_MS)) {
		if (errno != EWOULDBLOCK)
			return sfit_fail(why, "cannot lock %s/lock: %m", path);
		if (!sfit_clock_until(deadline))
			return sfit_fail(why, "another \"sfit notify\" still holds %s/lock", path);
	}
	return true;
}

bool sfit_sent_within(const struct sfit_sent *sent, const char *name, time_t seconds)
{
	struct stat file;

	return fstatat(sent->directory, name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
	       labs(time(NULL) - file.st_mtime) < seconds;
}

bool sfit_sent_set(const struct sfit_sent *sent, const char *name, time_t when,
		   struct sfit_text *why)
{
	const struct timespec times[2] = {{.tv_sec = when}, {.tv_sec = when}};
	sfit_auto_fd fd = open_file(sent, name);

	return (fd >= 0 && futimens(fd, times) == 0) ||
	       sfit_fail(why, "cannot write %s/%s: %m\n", sent->path, name);
}

void sfit_sent_forget(const struct sfit_sent *sent, const char *prefix, time_t seconds)
{
	struct dirent **entries = NULL;
	const int count = scandirat(sent->directory, ".", &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (sfit_after(name, prefix) && !sfit_sent_within(sent, name, seconds))
			unlinkat(sent->directory, name, 0);
		free(entries[i]);
	}
	free(entries);
}
