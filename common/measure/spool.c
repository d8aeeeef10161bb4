// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/spool.h"

#include "common/util/file.h"
#include "common/util/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct sfit_spool_name sfit_tally_name(uint32_t job_id)
{
	struct sfit_spool_name name;

	snprintf(name.text, sizeof(name.text), "%u", job_id);
	return name;
}

void sfit_spool_path(const char *slurmd_spool_dir, const char *node_name, const char *host_name,
		     struct sfit_text *path)
{
	for (const char *at = slurmd_spool_dir; *at; at++) {
		if (at[0] == '%' && (at[1] == 'n' || at[1] == 'h'))
			sfit_text_add(path, *++at == 'n' ? node_name : host_name);
		else
			sfit_text_add_bytes(path, at, 1);
	}
	sfit_text_add(path, "/" SFIT_SPOOL_NAME);
}

// `shown_parent` is the path of `parent`, for messages. It is empty if `name` is a whole path.
static int open_private(int parent, const char *shown_parent, const char *name,
			struct sfit_text *why)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	const char *slash = *shown_parent ? "/" : "";
	int fd = openat(parent, name, flags);
	struct stat status;

	if (fd < 0 && errno == ENOENT && (mkdirat(parent, name, 0700) == 0 || errno == EEXIST))
		fd = openat(parent, name, flags);
	if (fd < 0) {
		sfit_fail(why, "cannot open the spool %s%s%s: %m", shown_parent, slash, name);
		return -1;
	}
	if (fstat(fd, &status) || status.st_uid != getuid() ||
	    (status.st_mode & (S_IWGRP | S_IWOTH))) {
		sfit_fail(why,
			  "the spool %s%s%s must belong to uid %u, and be writable by no other",
			  shown_parent, slash, name, getuid());
		close(fd);
		return -1;
	}
	return fd;
}

bool sfit_spool_open(struct sfit_spool *spool, const char *path, struct sfit_text *why)
{
	*spool = (struct sfit_spool){.running_fd = -1, .outbox_fd = -1};
	sfit_text_add(&spool->path, path);
	spool->fd = open_private(AT_FDCWD, "", path, why);
	if (spool->fd >= 0)
		spool->running_fd = open_private(spool->fd, path, SFIT_SPOOL_RUNNING, why);
	if (spool->running_fd >= 0)
		spool->outbox_fd = open_private(spool->fd, path, SFIT_SPOOL_OUTBOX, why);
	if (spool->outbox_fd < 0)
		return false;
	mknodat(spool->fd, SFIT_SPOOL_SINCE, S_IFREG | 0600, 0);
	return true;
}

bool sfit_spool_open_fallback(struct sfit_spool *fallback, const char *spool_path)
{
	return sfit_spool_open(fallback, sfit_fallback_path(spool_path, "").text, NULL);
}

void sfit_spool_close(struct sfit_spool *spool)
{
	sfit_close(spool->fd);
	sfit_close(spool->running_fd);
	sfit_close(spool->outbox_fd);
	spool->fd = spool->running_fd = spool->outbox_fd = -1;
	sfit_text_free(&spool->path);
}

// One host may run several slurmd, so the name has a hash of the spool's path.
struct sfit_spool_name sfit_fallback_path(const char *spool_path, const char *below)
{
	struct sfit_spool_name path;

	snprintf(path.text, sizeof(path.text), "/run/sfit-%016" PRIx64 "%s",
		 sfit_hash(spool_path, strlen(spool_path)), below);
	return path;
}

struct sfit_spool_name sfit_gap_flag_path(const char *spool_path, uint32_t job_id, pid_t step)
{
	char below[40];

	snprintf(below, sizeof(below), "/" SFIT_SPOOL_RUNNING "/%u.%d", job_id, (int)step);
	return sfit_fallback_path(spool_path, below);
}

void sfit_spool_flag_gap(const char *spool_path, uint32_t job_id, pid_t step, bool has_gap)
{
	const struct sfit_spool_name flag = sfit_gap_flag_path(spool_path, job_id, step);
	struct sfit_spool fallback;

	if (!has_gap) {
		unlink(flag.text);
		return;
	}
	if (sfit_spool_open_fallback(&fallback, spool_path))
		mknod(flag.text, S_IFREG | 0600, 0);
	sfit_spool_close(&fallback);
}

// `attach` is bind() or connect().
static int open_socket(const char *path, __typeof__(bind) *attach)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd >= 0 && attach(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	sfit_close(fd);
	return -1;
}

int sfit_spool_listen(const char *spool_path, const char *socket_name)
{
	const struct sfit_spool_name path = sfit_fallback_path(spool_path, socket_name);
	int fd;

	unlink(path.text);
	if ((fd = open_socket(path.text, bind)) >= 0)
		listen(fd, SOMAXCONN);
	return fd;
}

int sfit_spool_connect(const char *spool_path, const char *socket_name)
{
	return open_socket(sfit_fallback_path(spool_path, socket_name).text, connect);
}

bool sfit_spool_call_agent(const char *spool_path, int timeout_ms)
{
	sfit_auto_fd fd = sfit_spool_connect(spool_path, SFIT_SOCKET_SEND);

	if (fd >= 0)
		poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms);
	return fd >= 0;
}

int sfit_spool_open_tally(const struct sfit_spool *spool, uint32_t job_id, struct sfit_text *why)
{
	int fd = openat(spool->running_fd, sfit_tally_name(job_id).text,
			O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		sfit_fail(why, "cannot write to the spool %s: %m", sfit_text_str(&spool->path));
	return fd;
}

// The first 32 bits of the kernel's random boot ID.
double sfit_this_boot(void)
{
	sfit_auto_text id = {0};
	double boot = NAN;

	if (sfit_file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", 64, &id))
		boot = (double)strtoul(sfit_text_str(&id), NULL, 16);
	return boot;
}

static bool read_tally(int fd, bool may_be_new, struct sfit_tally *tally, struct sfit_text *why)
{
	char content[SFIT_TALLY_MAX_LENGTH];
	ssize_t length = TEMP_FAILURE_RETRY(pread(fd, content, sizeof(content), 0));
	size_t reason_start = why ? why->length : 0;

	if (length < 0)
		return sfit_fail(why, "cannot read its tally in the spool: %m");
	if (length == 0 && may_be_new) {
		sfit_tally_init(tally, sfit_moment_now());
		tally->boot = sfit_this_boot();
		return true;
	}
	sfit_fail(why, "its tally in the spool is unusable: ");
	if (!sfit_tally_parse(content, (size_t)length, tally, why))
		return false;
	if (why)
		sfit_text_truncate(why, reason_start);
	return true;
}

// This is one write within one disk block, so a crash leaves either the old line or the new.
static bool write_tally(int fd, const struct sfit_tally *tally, struct sfit_text *why)
{
	sfit_auto_text line = {0};

	sfit_tally_format(tally, &line);
	errno = line.failed ? ENOMEM : ENOSPC;
	return (!line.failed && TEMP_FAILURE_RETRY(pwrite(fd, line.data, line.length, 0)) ==
					(ssize_t)line.length) ||
	       sfit_fail(why, "cannot write to the spool: %m");
}

bool sfit_spool_update_tally(int fd, bool (*change)(struct sfit_tally *tally, void *context),
			     void *context, struct sfit_text *why)
{
	struct sfit_tally tally;
	bool ok;

	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)))
		return sfit_fail(why, "cannot lock its tally in the spool: %m");
	ok = read_tally(fd, true, &tally, why) &&
	     (!change(&tally, context) || write_tally(fd, &tally, why));
	flock(fd, LOCK_UN);
	return ok;
}

bool sfit_spool_load_tally(const struct sfit_spool *spool, uint32_t job_id,
			   struct sfit_tally *tally, struct sfit_text *why)
{
	sfit_auto_fd fd = openat(spool->running_fd, sfit_tally_name(job_id).text,
				 O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return sfit_fail(why, "cannot open its tally in the spool: %m");
	return read_tally(fd, false, tally, why);
}
