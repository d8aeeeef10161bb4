// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/finish.h"

#include "common/util/file.h"
#include "common/measure/gpu_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPORTED 0 // as the PID in a gap flag's name: the tally was reported, but is still there

#define LEAST_IDLE_SECONDS 10.0
#define ABANDONED_AFTER (60 * 24 * 3600.0)

static const char *path_of(const struct sfit_spool *spool)
{
	return sfit_text_str(&spool->path);
}

static struct sfit_spool_name flags_directory(const struct sfit_spool *spool)
{
	return sfit_fallback_path(path_of(spool), "/" SFIT_SPOOL_RUNNING);
}

// A job's files in one directory: gap flags or reports.
struct job_files {
	size_t count;
	time_t latest;
};

static struct job_files find_files(int parent, const char *path, uint32_t job_id, bool remove)
{
	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	struct job_files found = {0};
	struct stat status;

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		if (strtoul(entry->d_name, NULL, 10) != job_id ||
		    fstatat(fd, entry->d_name, &status, 0))
			continue;
		found.count++;
		if (status.st_mtime > found.latest)
			found.latest = status.st_mtime;
		if (remove)
			unlinkat(fd, entry->d_name, 0);
	}
	if (directory)
		closedir(directory);
	else if (fd >= 0)
		close(fd);
	return found;
}

bool sfit_tally_was_reported(const struct sfit_spool *spool, uint32_t job_id)
{
	return access(sfit_gap_flag_path(path_of(spool), job_id, REPORTED).text, F_OK) == 0;
}

// Removes the job's tally and gap flags, so that its next attempt starts from nothing.
static void forget_job(const struct sfit_spool *spool, uint32_t job_id)
{
	const struct sfit_spool_name tally = sfit_tally_name(job_id);

	find_files(AT_FDCWD, flags_directory(spool).text, job_id, true);
	if (unlinkat(spool->running_fd, tally.text, 0) &&
	    faccessat(spool->running_fd, tally.text, F_OK, 0) == 0)
		sfit_spool_flag_gap(path_of(spool), job_id, REPORTED, true);
}

static void report_idle(const struct sfit_spool *spool, struct sfit_node_report *report)
{
	const struct sfit_spool_name fallback =
		sfit_fallback_path(path_of(spool), "/" SFIT_SPOOL_OUTBOX);
	struct stat status;

	// An epilog that runs a second time finds the first one's report in place of the tally.
	if (find_files(spool->outbox_fd, ".", report->job_id, false).count ||
	    find_files(AT_FDCWD, fallback.text, report->job_id, false).count ||
	    fstatat(spool->fd, SFIT_SPOOL_SINCE, &status, 0))
		return;
	report->since = (double)status.st_mtime;
	report->steps = report->need = report->peak = report->oom = report->cputime = 0;
	report->accuracy = SFIT_ACCURACY_EXACT;
}

static bool write_report(const struct sfit_spool *spool, const struct sfit_node_report *report)
{
	sfit_auto_text line = {0};
	char name[64];

	snprintf(name, sizeof(name), "%u.%lld", report->job_id, llround(report->ended * 1e3));
	sfit_node_report_format(report, &line);
	sfit_text_add(&line, "\n");
	errno = ENOMEM;
	return !line.failed &&
	       sfit_file_replace(spool->outbox_fd, name, 0600, line.data, line.length);
}

static bool write_report_or_fall_back(const struct sfit_spool *spool,
				      const struct sfit_node_report *report, struct sfit_text *why)
{
	struct sfit_spool fallback;
	bool is_written;

	if (write_report(spool, report))
		return true;
	sfit_fail(why, "%scannot write to the spool %s: %s", why && why->length ? "; " : "",
		  path_of(spool), strerror(errno));
	is_written = sfit_spool_open_fallback(&fallback, path_of(spool)) &&
		     write_report(&fallback, report);
	sfit_spool_close(&fallback);
	return is_written;
}

bool sfit_finish_job(const struct sfit_spool *spool, struct sfit_node_report *report,
		     bool may_be_idle, struct sfit_text *why)
{
	const uint32_t job_id = report->job_id;
	const struct job_files flags =
		find_files(AT_FDCWD, flags_directory(spool).text, job_id, false);
	sfit_auto_fd gpus = sfit_gpu_files_open(spool);
	struct sfit_tally tally;

	sfit_gpu_files_stop(gpus, job_id);
	report->began = flags.count ? fmin((double)flags.latest, report->ended) : report->ended;
	if (faccessat(spool->running_fd, sfit_tally_name(job_id).text, F_OK, 0) &&
	    errno == ENOENT) {
		if (may_be_idle && !flags.count)
			report_idle(spool, report);
	} else if (!sfit_tally_was_reported(spool, job_id) &&
		   sfit_spool_load_tally(spool, job_id, &tally, why)) {
		// To the tally, a step that left a gap flag is one that was never seen to end.
		tally.open_steps += (double)flags.count;
		sfit_tally_report(&tally, report);
		sfit_gpu_files_report(gpus, &tally, report);
	}
	if (!write_report_or_fall_back(spool, report, why))
		return false;
	sfit_gpu_files_forget(gpus, job_id);
	forget_job(spool, job_id);
	return true;
}

// When a step of the job last wrote the tally or a gap flag; 0 if there is neither.
static time_t last_touched(const struct sfit_spool *spool, uint32_t job_id)
{
	time_t flagged = find_files(AT_FDCWD, flags_directory(spool).text, job_id, false).latest;
	struct stat status;

	if (fstatat(spool->running_fd, sfit_tally_name(job_id).text, &status, 0))
		return flagged;
	return status.st_mtime > flagged ? status.st_mtime : flagged;
}

bool sfit_finish_abandoned_job(const struct sfit_spool *spool, uint32_t job_id, const char *node)
{
	struct sfit_node_report report;

	if (sfit_tally_was_reported(spool, job_id)) {
		// Other gap flags are those of the next attempt, and stay.
		if (unlinkat(spool->running_fd, sfit_tally_name(job_id).text, 0) == 0 ||
		    errno == ENOENT)
			sfit_spool_flag_gap(path_of(spool), job_id, REPORTED, false);
		return false;
	}
	sfit_node_report_init(&report);
	report.job_id = job_id;
	snprintf(report.node, sizeof(report.node), "%s", node);
	report.ended = (double)last_touched(spool, job_id);
	return report.ended > 0 && sfit_finish_job(spool, &report, false, NULL);
}

static bool is_abandoned(const struct sfit_spool *spool, uint32_t job_id, const char *node,
			 sfit_has_left *has_left)
{
	double idle = sfit_moment_now().unix_time - (double)last_touched(spool, job_id);
	struct sfit_tally tally;

	if (has_left && idle < LEAST_IDLE_SECONDS)
		return false;
	if (!sfit_spool_load_tally(spool, job_id, &tally, NULL))
		tally.boot = tally.interval = NAN;
	return idle > ABANDONED_AFTER || fabs(tally.boot - sfit_this_boot()) > 0 ||
	       (has_left && !(idle < 3 * tally.interval) && has_left(job_id, node, idle));
}

size_t sfit_finish_abandoned(const struct sfit_spool *spool, const char *node,
			     sfit_has_left *has_left)
{
	const struct sfit_spool_name flags = flags_directory(spool);
	const char *const directories[] = {SFIT_SPOOL_RUNNING, flags.text};
	size_t finished = 0;

	for (size_t place = 0; place < SFIT_COUNT(directories); place++) {
		struct dirent **entries = NULL;
		int count = scandirat(spool->fd, directories[place], &entries, NULL, NULL);

		for (int i = 0; i < count; i++) {
			uint32_t job_id = (uint32_t)strtoul(entries[i]->d_name, NULL, 10);

			if (job_id && is_abandoned(spool, job_id, node, has_left))
				finished += sfit_finish_abandoned_job(spool, job_id, node);
			free(entries[i]);
		}
		free(entries);
	}
	return finished;
}
