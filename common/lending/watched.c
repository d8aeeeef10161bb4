// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/lending/watched.h"

#include "common/measure/spool.h"
#include "common/util/file.h"
#include "common/util/line.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FORMAT "sfit-watched"
#define MAX_LENGTH 1024
#define KEY(member) SFIT_KEY(struct sfit_watched_job, member)

static const struct sfit_key keys[] = {
	KEY(owner), KEY(began_ms),    KEY(cpus),      KEY(has_retry), KEY(stops_at_oom),
	KEY(limit), KEY(reservation), KEY(pool_size), KEY(unified),   {0},
};

static const char *const reasons[] = {
	[SFIT_STOPPED_BY_GUARD] = "guard",
	[SFIT_STOPPED_AT_NODE_OOM] = "node-oom",
	[SFIT_STOPPED_AT_OWN_OOM] = "own-oom",
	[SFIT_STOPPED_AT_START] = "start",
};

static struct sfit_spool_name stopped_name(uint32_t job_id)
{
	struct sfit_spool_name name;

	snprintf(name.text, sizeof(name.text), "%u.stopped", job_id);
	return name;
}

int sfit_watched_open(const char *spool_path, bool makes)
{
	struct sfit_spool fallback;

	if (makes) {
		if (sfit_spool_open_fallback(&fallback, spool_path))
			mkdirat(fallback.fd, "jobs", 0700);
		sfit_spool_close(&fallback);
	}
	return open(sfit_fallback_path(spool_path, "/jobs").text,
		    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int sfit_watched_add(int jobs, const struct sfit_watched_job *job)
{
	struct sfit_text content = {0};
	int fd;

	sfit_watched_remove(jobs, job->job_id);
	sfit_text_add(&content, FORMAT "1");
	sfit_keys_add(&content, keys, job);
	sfit_text_printf(&content, "\n%s\n", job->cgroup);
	fd = openat(jobs, sfit_tally_name(job->job_id).text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		    0600);
	if (fd >= 0 && (content.failed || !sfit_file_write_fd(fd, content.data, content.length) ||
			fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)) {
		close(fd);
		fd = -1;
	}
	sfit_text_free(&content);
	return fd;
}

void sfit_watched_remove(int jobs, uint32_t job_id)
{
	unlinkat(jobs, sfit_tally_name(job_id).text, 0);
	unlinkat(jobs, stopped_name(job_id).text, 0);
}

static bool take(struct sfit_span key, struct sfit_span value, void *job)
{
	return sfit_keys_parse(keys, key, value, job);
}

static bool parse(struct sfit_span content, struct sfit_watched_job *job)
{
	static const struct sfit_syntax syntax = {FORMAT, MAX_LENGTH, take};
	const struct sfit_span line = sfit_span_cut(&content, '\n');
	const struct sfit_span path = sfit_span_cut(&content, '\n');

	sfit_keys_clear(keys, job);
	snprintf(job->cgroup, sizeof(job->cgroup), "%.*s", (int)path.length, path.start);
	return sfit_line_parse(&syntax, line, job, NULL) == SFIT_LINE_OK && path.length;
}

bool sfit_watched_load(int jobs, uint32_t job_id, struct sfit_watched_job *job)
{
	const int fd = openat(jobs, sfit_tally_name(job_id).text, O_RDONLY | O_CLOEXEC);
	struct flock lock = {.l_type = F_RDLCK};
	struct sfit_text content = {0};
	const bool is_loaded =
		fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
		sfit_file_read_fd(fd, MAX_LENGTH, &content) &&
		parse((struct sfit_span){sfit_text_str(&content), content.length}, job);

	job->job_id = job_id;
	sfit_close(fd);
	sfit_text_free(&content);
	return is_loaded;
}

size_t sfit_watched_list_lowered(int jobs, size_t most, struct sfit_watched_job **list)
{
	struct dirent **entries = NULL;
	const int files = scandirat(jobs, ".", &entries, NULL, NULL);
	size_t count = 0;

	*list = calloc(files > 0 ? (size_t)files : 1, sizeof(**list));
	for (int i = 0; i < files; i++) {
		char *end;
		const uint32_t job_id = (uint32_t)strtoul(entries[i]->d_name, &end, 10);

		if (*list && count < most && job_id && !*end &&
		    sfit_watched_load(jobs, job_id, &(*list)[count]) && (*list)[count].limit > 0)
			count++;
		free(entries[i]);
	}
	free(entries);
	return count;
}

void sfit_watched_set_stopped(int jobs, uint32_t job_id, enum sfit_stop_reason reason)
{
	// It fails if the link exists.
	if (symlinkat(reasons[reason], jobs, stopped_name(job_id).text) != 0)
		return;
}

enum sfit_stop_reason sfit_watched_stopped(int jobs, uint32_t job_id)
{
	char word[16] = "";

	if (readlinkat(jobs, stopped_name(job_id).text, word, sizeof(word) - 1) > 0)
		for (size_t i = SFIT_NOT_STOPPED + 1; i < SFIT_COUNT(reasons); i++)
			if (strcmp(word, reasons[i]) == 0)
				return (enum sfit_stop_reason)i;
	return SFIT_NOT_STOPPED;
}
