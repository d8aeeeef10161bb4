// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/gpu_files.h"

#include "common/util/file.h"
#include "common/measure/gpu_tally.h"
#include "common/util/clock.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEVICES_PATH SFIT_SPOOL_GPUS "/" SFIT_GPUS_DEVICES
#define READING_WAIT_MS 250
#define STOP_WAIT_MS 500 // with the last reading

static void find_nvidia(struct sfit_text *list)
{
	glob_t files = {0};

	if (glob(SFIT_NVIDIA_DEVICE "[0-9]*", 0, NULL, &files) == 0)
		glob(SFIT_MIG_DEVICE "[0-9]*", GLOB_APPEND, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		sfit_text_printf(list, "%s\n", files.gl_pathv[i]);
	globfree(&files);
}

// Other makers' cards have render nodes too, but not this file.
static void find_amd(struct sfit_text *list)
{
	glob_t files = {0};

	glob(SFIT_AMD_CARDS "renderD*/device/gpu_busy_percent", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *name = files.gl_pathv[i] + strlen(SFIT_AMD_CARDS);

		sfit_text_printf(list, SFIT_AMD_DEVICES "%.*s\n", (int)strcspn(name, "/"), name);
	}
	globfree(&files);
}

void sfit_gpu_files_find_devices(const char *spool_path, struct sfit_text *list)
{
	sfit_auto_text path = {0};

	// Beside NVIDIA's, a card of AMD's is most likely the processor's own graphics.
	find_nvidia(list);
	if (!list->length)
		find_amd(list);
	sfit_text_printf(&path, "%s/" DEVICES_PATH, spool_path);
	if (!list->length)
		unlink(sfit_text_str(&path));
}

bool sfit_gpu_files_list_devices(const struct sfit_spool *spool, const struct sfit_text *list,
				 struct sfit_text *why)
{
	return ((mkdirat(spool->fd, SFIT_SPOOL_GPUS, 0700) == 0 || errno == EEXIST) &&
		sfit_file_replace(spool->fd, DEVICES_PATH, 0600, list->data, list->length)) ||
	       sfit_fail(why, "cannot write %s/" DEVICES_PATH ": %m", sfit_text_str(&spool->path));
}

int sfit_gpu_files_open(const struct sfit_spool *spool)
{
	return openat(spool->fd, SFIT_SPOOL_GPUS, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool sfit_devices_have(const struct sfit_text *list, struct sfit_span path)
{
	for (struct sfit_span rest = {list->data, list->length}; rest.length;) {
		struct sfit_span line = sfit_span_cut(&rest, '\n');

		if (line.length == path.length && memcmp(line.start, path.start, path.length) == 0)
			return true;
	}
	return false;
}

struct sfit_spool_name sfit_gpu_tally_name(uint32_t job_id)
{
	struct sfit_spool_name name;

	snprintf(name.text, sizeof(name.text), "%u.tally", job_id);
	return name;
}

// The node agent wakes when a request that was open for writing is closed.
bool sfit_gpu_files_request(int directory, uint32_t job_id, const struct sfit_text *devices)
{
	const struct sfit_spool_name request = sfit_tally_name(job_id);
	sfit_auto_text named = {0}, more = {0};
	bool ok;

	ok = mknodat(directory, sfit_gpu_tally_name(job_id).text, S_IFREG | 0600, 0) == 0 ||
	     errno == EEXIST;
	sfit_file_read(directory, request.text, SFIT_DEVICE_LIST_MAX_LENGTH, &named);
	for (struct sfit_span rest = {devices->data, devices->length}; rest.length;) {
		struct sfit_span path = sfit_span_cut(&rest, '\n');

		if (!sfit_devices_have(&named, path))
			sfit_text_printf(&more, "%.*s\n", (int)path.length, path.start);
	}
	if (ok && more.length) {
		sfit_auto_fd fd =
			openat(directory, request.text,
			       O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

		ok = fd >= 0 && sfit_file_write_fd(fd, sfit_text_str(&more), more.length);
	}
	return ok;
}

static bool load(int directory, uint32_t job_id, struct sfit_gpu_tally *gpus)
{
	sfit_auto_text line = {0};
	bool found = directory >= 0 && sfit_file_read(directory, sfit_gpu_tally_name(job_id).text,
						      SFIT_GPU_TALLY_MAX_LENGTH, &line);

	if (found)
		sfit_gpu_tally_parse((struct sfit_span){sfit_text_str(&line), line.length}, gpus);
	return found;
}

void sfit_gpu_files_sample(int directory, uint32_t job_id, struct sfit_tally *tally,
			   double monotonic)
{
	struct sfit_gpu_tally gpus;

	tally->gpu_now = NAN;
	if (!load(directory, job_id, &gpus))
		return;
	tally->gpu_now = sfit_gpu_tally_use_now(&gpus, monotonic);
	sfit_gpu_tally_sum(&gpus, monotonic - tally->began.monotonic, tally->figure);
}

void sfit_gpu_files_report(int directory, const struct sfit_tally *tally,
			   struct sfit_node_report *report)
{
	struct sfit_gpu_tally gpus;

	if (load(directory, report->job_id, &gpus))
		sfit_gpu_tally_report(&gpus, tally->sampled - tally->began.monotonic, report);
}

// The GPU reader that has locked the job's GPU tally, or 0.
static pid_t reader_of(int directory, uint32_t job_id)
{
	return sfit_lock_holder(directory, sfit_gpu_tally_name(job_id).text,
				(struct flock){.l_type = F_WRLCK});
}

void sfit_gpu_files_refresh(int directory, uint32_t job_id)
{
	const int64_t called = sfit_clock_ms();
	const pid_t reader = reader_of(directory, job_id);
	struct sfit_gpu_tally gpus;

	if (reader <= 0 || kill(reader, SFIT_READER_SIGNAL) != 0)
		return;
	do
		sfit_clock_pause(2);
	while (load(directory, job_id, &gpus) && !(round(1000 * gpus.sampled) >= (double)called) &&
	       kill(reader, 0) == 0 && sfit_clock_until(called + READING_WAIT_MS));
}

void sfit_gpu_files_stop(int directory, uint32_t job_id)
{
	const int64_t deadline = sfit_clock_ms() + STOP_WAIT_MS;
	pid_t reader;

	if (directory < 0)
		return;
	sfit_gpu_files_refresh(directory, job_id);
	// Without the request, no other reader takes over.
	if (unlinkat(directory, sfit_tally_name(job_id).text, 0) != 0)
		return;
	reader = reader_of(directory, job_id);
	if (reader > 0 && kill(reader, SIGKILL) == 0)
		while (kill(reader, 0) == 0 && sfit_clock_until(deadline))
			sfit_clock_pause(1);
}

void sfit_gpu_files_forget(int directory, uint32_t job_id)
{
	if (directory >= 0)
		unlinkat(directory, sfit_gpu_tally_name(job_id).text, 0);
}
