// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/node/spool.h"

#include "common/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define SINCE_FILE "since"
#define ABANDONED_AFTER (60 * 24 * 3600.0)

struct tally_name {
	char text[sizeof("4294967295")];
};

static struct tally_name tally_name(uint32_t job_id)
{
	struct tally_name name;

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

// `shown_parent` is for messages: a path, or empty if `name` is one.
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
		sfit_fail(why, "cannot open the spool %s%s%s: %s", shown_parent, slash, name,
			  strerror(errno));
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
	mknodat(spool->fd, SINCE_FILE, S_IFREG | 0600, 0);
	return true;
}

void sfit_spool_close(struct sfit_spool *spool)
{
	const int fds[] = {spool->fd, spool->running_fd, spool->outbox_fd};

	for (size_t i = 0; i < SFIT_COUNT(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	spool->fd = spool->running_fd = spool->outbox_fd = -1;
	sfit_text_free(&spool->path);
}

struct sockaddr_un sfit_spool_courier_address(const struct sfit_spool *spool)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" SFIT_SPOOL_COURIER,
		 spool->fd);
	return address;
}

int sfit_spool_open_tally(const struct sfit_spool *spool, uint32_t job_id, struct sfit_text *why)
{
	int fd = openat(spool->running_fd, tally_name(job_id).text,
			O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		sfit_fail(why, "cannot write to the spool %s: %s", sfit_text_str(&spool->path),
			  strerror(errno));
	return fd;
}

// The first 32 bits of the kernel's random boot ID.
static double this_boot(void)
{
	struct sfit_text id = {0};
	double boot = NAN;

	if (sfit_file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", 64, &id))
		boot = (double)strtoul(sfit_text_str(&id), NULL, 16);
	sfit_text_free(&id);
	return boot;
}

static bool read_tally(int fd, bool may_be_new, struct sfit_tally *tally, struct sfit_text *why)
{
	char content[SFIT_TALLY_MAX_LENGTH];
	ssize_t length = TEMP_FAILURE_RETRY(pread(fd, content, sizeof(content), 0));
	size_t reason_start = why ? why->length : 0;

	if (length < 0)
		return sfit_fail(why, "cannot read its tally in the spool: %s", strerror(errno));
	if (length == 0 && may_be_new) {
		sfit_tally_init(tally, sfit_moment_now());
		tally->boot = this_boot();
		return true;
	}
	sfit_fail(why, "its tally in the spool is unusable: ");
	if (!sfit_tally_parse(content, (size_t)length, tally, why))
		return false;
	if (why)
		sfit_text_truncate(why, reason_start);
	return true;
}

// One write within one block, so a crash leaves the old line or the new.
static bool write_tally(int fd, const struct sfit_tally *tally, struct sfit_text *why)
{
	struct sfit_text line = {0};
	bool written;

	sfit_tally_format(tally, &line);
	errno = line.failed ? ENOMEM : ENOSPC;
	written = !line.failed &&
		  TEMP_FAILURE_RETRY(pwrite(fd, line.data, line.length, 0)) == (ssize_t)line.length;
	if (!written)
		sfit_fail(why, "cannot write to the spool: %s", strerror(errno));
	sfit_text_free(&line);
	return written;
}

bool sfit_spool_update_tally(int fd, bool (*change)(struct sfit_tally *tally, void *context),
			     void *context, struct sfit_text *why)
{
	struct sfit_tally tally;
	bool ok;

	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)))
		return sfit_fail(why, "cannot lock its tally in the spool: %s", strerror(errno));
	ok = read_tally(fd, true, &tally, why) &&
	     (!change(&tally, context) || write_tally(fd, &tally, why));
	flock(fd, LOCK_UN);
	return ok;
}

// This works on a full disk too. An empty file would pass for a new tally.
void sfit_spool_spoil_tally(int fd)
{
	while (ftruncate(fd, 1) && errno == EINTR)
		continue;
}

static void report_idle(const struct sfit_spool *spool, struct sfit_node_report *report)
{
	struct stat status;

	if (fstatat(spool->fd, SINCE_FILE, &status, 0))
		return;
	report->since = (double)status.st_mtime;
	report->steps = report->need = report->peak = report->oom = report->cputime = 0;
	report->accuracy = SFIT_ACCURACY_EXACT;
}

static bool post(const struct sfit_spool *spool, const struct sfit_node_report *report,
		 struct sfit_text *name, struct sfit_text *why)
{
	struct tally_name tally = tally_name(report->job_id);
	struct sfit_text line = {0};
	bool posted = false;

	sfit_text_printf(name, "%s.%lld", tally.text, llround(report->ended * 1e3));
	sfit_node_report_format(report, &line);
	sfit_text_add(&line, "\n");
	errno = ENOMEM;
	// On a full disk, the block that the tally gives up makes room for a second try.
	for (int try = 0; try < 2 && !posted && !line.failed && !name->failed; try++) {
		posted = sfit_file_replace(spool->outbox_fd, name->data, 0600, line.data,
					   line.length);
		if (!posted && try == 1)
			sfit_fail(why, "%scannot write to the spool %s: %s",
				  why && why->length ? "; " : "", sfit_text_str(&spool->path),
				  strerror(errno));
		unlinkat(spool->running_fd, tally.text, 0);
	}
	sfit_text_free(&line);
	return posted;
}

// No lock is taken: the steps are over, and an epilog must not wait for one that hangs.
static bool load_tally(const struct sfit_spool *spool, uint32_t job_id, struct sfit_tally *tally,
		       struct sfit_text *why)
{
	int fd = openat(spool->running_fd, tally_name(job_id).text,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool loaded;

	if (fd < 0)
		return sfit_fail(why, "cannot open its tally in the spool: %s", strerror(errno));
	loaded = read_tally(fd, false, tally, why);
	close(fd);
	return loaded;
}

bool sfit_spool_finish(const struct sfit_spool *spool, struct sfit_node_report *report,
		       struct sfit_text *name, struct sfit_text *why)
{
	struct sfit_tally tally;
	struct stat status;

	report->began = report->ended;
	if (fstatat(spool->running_fd, tally_name(report->job_id).text, &status, 0) &&
	    errno == ENOENT)
		report_idle(spool, report);
	else if (load_tally(spool, report->job_id, &tally, why))
		sfit_tally_report(&tally, report);
	return post(spool, report, name, why);
}

static bool is_abandoned(const struct sfit_spool *spool, uint32_t job_id, double touched)
{
	struct sfit_tally tally = {.boot = NAN};

	return sfit_moment_now().unix_time - touched > ABANDONED_AFTER ||
	       (load_tally(spool, job_id, &tally, NULL) && fabs(tally.boot - this_boot()) > 0);
}

size_t sfit_spool_finish_abandoned(const struct sfit_spool *spool, const char *node_name,
				   struct sfit_text *why)
{
	struct dirent **entries = NULL;
	int count = scandirat(spool->running_fd, ".", &entries, NULL, NULL);
	size_t abandoned = 0;

	for (int i = 0; i < count; i++) {
		struct sfit_text name = {0};
		struct sfit_node_report report;
		struct stat status;

		sfit_node_report_init(&report);
		report.job_id = (uint32_t)strtoul(entries[i]->d_name, NULL, 10);
		snprintf(report.node, sizeof(report.node), "%s", node_name);
		if (report.job_id &&
		    fstatat(spool->running_fd, tally_name(report.job_id).text, &status, 0) == 0 &&
		    is_abandoned(spool, report.job_id, (double)status.st_mtime)) {
			report.ended = (double)status.st_mtime;
			sfit_spool_finish(spool, &report, &name, why && !why->length ? why : NULL);
			abandoned++;
		}
		sfit_text_free(&name);
		free(entries[i]);
	}
	free(entries);
	return abandoned;
}
