// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

// The mtime is not enough: two files can be written within one tick of the kernel's clock.
bool sfit_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

pid_t sfit_lock_holder(int directory, const char *path, struct flock lock)
{
	sfit_auto_fd fd = openat(directory, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

void sfit_close(int fd)
{
	if (fd >= 0)
		close(fd);
}

void sfit_close_at(const int *fd)
{
	int saved = errno;

	sfit_close(*fd);
	errno = saved;
}

bool sfit_file_read_fd(int fd, size_t limit, struct sfit_text *content)
{
	char chunk[8192];
	size_t total = 0;
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		total += got;
		sfit_text_add_bytes(content, chunk, got);
		if (total > limit || content->failed) {
			errno = content->failed ? ENOMEM : EFBIG;
			return false;
		}
	}
	return got == 0;
}

bool sfit_file_read(int directory, const char *path, size_t limit, struct sfit_text *content)
{
	sfit_auto_fd fd = TEMP_FAILURE_RETRY(openat(directory, path, O_RDONLY | O_CLOEXEC));

	return fd >= 0 && sfit_file_read_fd(fd, limit, content);
}

bool sfit_file_write_fd(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
		if (put < 0)
			return false;
		done += put;
	}
	return true;
}

static bool sync_directory(int directory, const char *path)
{
	sfit_auto_fd fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && fsync(fd) == 0;
}

bool sfit_file_replace(int directory, const char *path, mode_t mode, const void *bytes,
		       size_t length)
{
	char draft[PATH_MAX];

	if (snprintf(draft, sizeof(draft), "%s.new", path) >= (int)sizeof(draft)) {
		errno = ENAMETOOLONG;
		return false;
	}
	int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
			mode);
	if (fd < 0)
		return false;
	const bool is_written = sfit_file_write_fd(fd, bytes, length) && fsync(fd) == 0;

	sfit_close_at(&fd);
	if (is_written && renameat(directory, draft, directory, path) == 0)
		return sync_directory(directory, dirname(draft));

	int saved = errno;
	unlinkat(directory, draft, 0);
	errno = saved;
	return false;
}
