// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/outbox.h"

#include "common/util/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int by_age(const void *left, const void *right)
{
	const struct sfit_outbox_report *a = left, *b = right;

	if (a->written != b->written)
		return a->written < b->written ? -1 : 1;
	return strverscmp(a->name, b->name);
}

// False if it is no report, or it has just been sent and removed.
static bool describe(int outbox, const char *name, struct sfit_outbox_report *report)
{
	const char *suffix = strrchr(name, '.');
	size_t length = strlen(name);
	struct stat status;

	if (length >= sizeof(report->name) ||
	    fstatat(outbox, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
		return false;
	memcpy(report->name, name, length + 1);
	report->written = status.st_mtime;
	report->is_draft = suffix && strcmp(suffix, ".new") == 0;
	return true;
}

bool sfit_outbox_list(int directory, const char *path, struct sfit_outbox *outbox)
{
	sfit_auto_fd fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct dirent **entries = NULL;
	int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, NULL, NULL);

	*outbox = (struct sfit_outbox){0};
	if (count >= 0)
		outbox->reports = calloc(count + 1, sizeof(*outbox->reports));
	int error = errno;

	for (int i = 0; i < count; i++) {
		if (outbox->reports &&
		    describe(fd, entries[i]->d_name, &outbox->reports[outbox->count]))
			outbox->count++;
		free(entries[i]);
	}
	free(entries);
	if (outbox->reports)
		qsort(outbox->reports, outbox->count, sizeof(*outbox->reports), by_age);
	errno = error;
	return outbox->reports;
}

bool sfit_outbox_backlog(const char *path, size_t *count, time_t *oldest_age)
{
	struct sfit_outbox outbox;

	*count = 0;
	*oldest_age = 0;
	if (!sfit_outbox_list(AT_FDCWD, path, &outbox))
		return false;
	for (size_t i = 0; i < outbox.count; i++) {
		if (!outbox.reports[i].is_draft && !(*count)++)
			*oldest_age = time(NULL) - outbox.reports[i].written;
	}
	free(outbox.reports);
	return true;
}
