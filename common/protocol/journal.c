// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/journal.h"

#include "common/util/file.h"
#include "common/util/hash.h"
#include "common/util/line.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define HEADER_WORD "sfit-journal"
#define CHECKSUM_LENGTH 16
#define SPACE_LEFT_TO_SLURM ((uint64_t)16 << 20)
#define DRAFT_LIFE_SECONDS 3600

int sfit_journal_open(const char *state_directory)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	char parent[PATH_MAX], path[PATH_MAX];

	if (snprintf(parent, sizeof(parent), "%s/sfit", state_directory) >= PATH_MAX ||
	    snprintf(path, sizeof(path), "%s/journal", parent) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	int journal = open(path, flags);
	if (journal >= 0 || errno != ENOENT)
		return journal;
	if ((mkdir(parent, 0700) != 0 && errno != EEXIST) ||
	    (mkdir(path, 0700) != 0 && errno != EEXIST))
		return -1;
	return open(path, flags);
}

void sfit_journal_add(struct sfit_journal_batch *batch, time_t received, const char *report,
		      size_t length)
{
	struct sfit_text *content = &batch->content;

	if (!batch->count)
		sfit_text_add(content, HEADER_WORD "1\n");
	if (!batch->count++ || received < batch->oldest)
		batch->oldest = received;

	size_t line = content->length;
	size_t checked = line + CHECKSUM_LENGTH + 1;
	sfit_text_printf(content, "%*s %lld %.*s\n", CHECKSUM_LENGTH, "", (long long)received,
			 (int)length, report);
	if (content->failed)
		return;
	memcpy(content->data + line,
	       sfit_digest(content->data + checked, content->length - checked - 1).text,
	       CHECKSUM_LENGTH);
}

static bool has_room(int journal)
{
	struct statvfs disk;

	return fstatvfs(journal, &disk) != 0 || disk.f_blocks == 0 ||
	       (uint64_t)disk.f_bavail * disk.f_frsize >= SPACE_LEFT_TO_SLURM;
}

bool sfit_journal_write(int journal, const struct sfit_journal_batch *batch, bool kept,
			struct sfit_journal_file *file)
{
	struct timespec now;

	if (batch->content.failed || !has_room(journal)) {
		errno = batch->content.failed ? ENOMEM : ENOSPC;
		return false;
	}
	clock_gettime(CLOCK_REALTIME, &now);
	*file = (struct sfit_journal_file){
		.oldest = batch->oldest, .count = batch->count, .kept = kept};
	snprintf(file->name, sizeof(file->name), "%lld-%zu-%x%08x%x.%s", (long long)batch->oldest,
		 batch->count, (unsigned)now.tv_sec, (unsigned)now.tv_nsec, (unsigned)getpid(),
		 kept ? "kept" : "due");
	return sfit_file_replace(journal, file->name, 0600, batch->content.data,
				 batch->content.length);
}

// Reads a number and the character that must follow it. Returns what comes next, or NULL.
static const char *take_number(const char *at, char follower, int64_t *number)
{
	char *end = NULL;

	if (isdigit((unsigned char)*at))
		*number = strtoll(at, &end, 10);
	return end && end - at <= 12 && *end == follower ? end + 1 : NULL;
}

static bool parse_name(const char *name, const char *suffix, struct sfit_journal_file *file)
{
	size_t length = strlen(name);
	int64_t oldest, count;
	const char *at = take_number(name, '-', &oldest);

	if (!at || !take_number(at, '-', &count) || length >= sizeof(file->name))
		return false;
	memcpy(file->name, name, length + 1);
	file->oldest = oldest;
	file->count = count;
	file->kept = strcmp(suffix, ".kept") == 0;
	return file->kept || strcmp(suffix, ".due") == 0;
}

static void remove_if_abandoned(int journal, const char *draft)
{
	struct stat status;

	if (fstatat(journal, draft, &status, 0) == 0 &&
	    time(NULL) - status.st_mtime > DRAFT_LIFE_SECONDS)
		unlinkat(journal, draft, 0);
}

bool sfit_journal_list(int journal, void (*visit)(const struct sfit_journal_file *, void *),
		       void *context)
{
	struct dirent **entries;
	int count = scandirat(journal, ".", &entries, NULL, alphasort);

	if (count < 0)
		return false;
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		const char *suffix = strrchr(name, '.');
		struct sfit_journal_file file;

		if (suffix && strcmp(suffix, ".new") == 0)
			remove_if_abandoned(journal, name);
		else if (suffix && parse_name(name, suffix, &file))
			visit(&file, context);
		free(entries[i]);
	}
	free(entries);
	return true;
}

void sfit_journal_size_add(struct sfit_journal_size *size, const struct sfit_journal_file *file)
{
	size->files++;
	if (file->kept) {
		size->kept += file->count;
		return;
	}
	if (!size->due || file->oldest < size->oldest_due)
		size->oldest_due = file->oldest;
	size->due += file->count;
}

static void count_file(const struct sfit_journal_file *file, void *size)
{
	sfit_journal_size_add(size, file);
}

bool sfit_journal_measure(int journal, struct sfit_journal_size *size)
{
	*size = (struct sfit_journal_size){0};
	return sfit_journal_list(journal, count_file, size);
}

// Returns where the line's report starts, or NULL if the line is not as it was written.
static const char *check_line(const char *line, const char *end, int64_t *received)
{
	if (end - line <= CHECKSUM_LENGTH || line[CHECKSUM_LENGTH] != ' ')
		return NULL;
	const char *checked = line + CHECKSUM_LENGTH + 1;
	if (memcmp(line, sfit_digest(checked, end - checked).text, CHECKSUM_LENGTH) != 0)
		return NULL;
	return take_number(checked, ' ', received);
}

bool sfit_journal_parse(const char *content, size_t length,
			void (*visit)(time_t received, const char *report, size_t length, void *),
			void *context)
{
	struct sfit_span rest = {content, length};
	const char *end = content + length;

	if (sfit_line_version(sfit_span_cut(&rest, '\n'), HEADER_WORD) > 1)
		return false;
	for (const char *line = content, *line_end; (line_end = memchr(line, '\n', end - line));
	     line = line_end + 1) {
		int64_t received;
		const char *report = check_line(line, line_end, &received);

		if (report)
			visit(received, report, line_end - report, context);
	}
	return true;
}
