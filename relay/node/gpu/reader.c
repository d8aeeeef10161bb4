// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/gpu/reader.h"

#include "client/job.h"
#include "common/util/file.h"
#include "common/measure/gpu_files.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/node/gpu/choice.h"
#include "relay/node/gpu/fault.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// An older job is read less often, since NVIDIA's driver keeps the samples in between.
#define PAUSE_SHARE_OF_AGE 0.05
#define LONGEST_PAUSE 10.0

// After a restart, the last node agent's readers may hold their locks for a moment.
#define LOCK_TRIES 10
#define FIRST_RETRY_MS 1000
#define LONGEST_RETRY_MS 60000

struct reader {
	const struct sfit_this_node *node;
	int directory; // the spool's gpus/
	int request;
	int tally_fd;
	struct sfit_grant grant;
	struct sfit_text permitted; // the devices that the job's steps have named so far

	const struct sfit_driver *driver;
	struct sfit_survey chosen;
	struct sfit_gpu_tally tally;
	double last_read; // monotonic; NAN before the first reading of those chosen
	double last_use[SFIT_MOST_GPUS];

	sigset_t calls;
	bool is_called; // the last pause was cut short, since the job's tasks have ended
};

// False once the job has left the node.
static bool pause_for(struct reader *reader, int64_t ms)
{
	const struct timespec pause = {ms / 1000, ms % 1000 * 1000000};
	struct stat status;

	reader->is_called = sigtimedwait(&reader->calls, NULL, &pause) > 0;
	return fstat(reader->request, &status) == 0 && status.st_nlink > 0;
}

static bool take_job(struct reader *reader, uint32_t job_id)
{
	const int flags = O_NOFOLLOW | O_CLOEXEC;
	struct flock lock = {.l_type = F_WRLCK};
	struct sfit_spool spool;

	sfit_spool_open(&spool, reader->node->spool_path, NULL);
	reader->directory = sfit_gpu_files_open(&spool);
	sfit_spool_close(&spool);
	reader->request = openat(reader->directory, sfit_tally_name(job_id).text, O_RDONLY | flags);
	reader->tally_fd =
		openat(reader->directory, sfit_gpu_tally_name(job_id).text, O_RDWR | flags);
	if (reader->request < 0 || reader->tally_fd < 0)
		return false;
	for (int tries = 1; fcntl(reader->tally_fd, F_SETLK, &lock) != 0; tries++)
		if (tries == LOCK_TRIES || !pause_for(reader, FIRST_RETRY_MS))
			return false;
	return pause_for(reader, 0);
}

// A step's environment is the user's to write, so only the controller can say what the job has.
static void ask_for_grant(struct reader *reader, uint32_t job_id)
{
	sfit_auto_text gres = {0};

	for (unsigned failures = 0;
	     sfit_job_gres(job_id, reader->node->name, &gres) == SFIT_JOB_NO_ANSWER; failures++)
		if (!pause_for(reader, sfit_backoff(FIRST_RETRY_MS, LONGEST_RETRY_MS, failures)))
			break;
	reader->grant = sfit_grant_parse(sfit_text_str(&gres));
}

// Whether the steps have named devices since the last call.
static bool read_request(struct reader *reader)
{
	size_t had = reader->permitted.length;

	sfit_file_read_fd(reader->request, SFIT_DEVICE_LIST_MAX_LENGTH, &reader->permitted);
	return reader->permitted.length > had;
}

static bool is_confined(const struct reader *reader)
{
	const struct sfit_text *devices = &reader->node->gpu_devices;

	for (struct sfit_span rest = {devices->data, devices->length}; rest.length;)
		if (!sfit_devices_have(&reader->permitted, sfit_span_cut(&rest, '\n')))
			return true;
	return false;
}

static void count_slurms_gpus(struct reader *reader)
{
	sfit_auto_text gres = {0};

	sfit_node_gres(reader->node->name, &gres);
	reader->grant.on_node = sfit_grant_parse(sfit_text_str(&gres)).count;
}

static bool choose(struct reader *reader, struct sfit_text *why)
{
	struct sfit_survey survey = {0};

	reader->grant.is_confined = is_confined(reader);
	if (!reader->grant.is_confined)
		count_slurms_gpus(reader);
	reader->last_read = NAN;
	sfit_faults_set_calling(true);
	return reader->driver->survey(&reader->node->gpu_devices, &reader->permitted, &survey,
				      why) &&
	       sfit_choose_gpus(&survey, reader->grant, &reader->chosen, why) &&
	       reader->driver->open(&reader->chosen, why);
}

static void read_all(struct reader *reader, double pause, struct sfit_text *why)
{
	const double now = sfit_moment_now().monotonic, seconds = fmax(now - reader->last_read, 0);

	sfit_faults_set_calling(true);
	for (size_t i = 0; i < reader->chosen.count; i++) {
		struct sfit_gpu_reading reading =
			reader->driver->read(i, seconds, why->length ? NULL : why);

		// An idle instant after the job's end says nothing of the time before it.
		if (reader->is_called && reading.is_instant && reading.use == 0)
			sfit_reading_set_use(&reading, reader->last_use[i]);
		reader->last_use[i] = reading.use;
		// After a hang, the driver no longer knows what happened meanwhile.
		sfit_gpu_tally_add(&reader->tally, reader->chosen.device[i].id, &reading,
				   fmin(seconds, reader->tally.pause + SFIT_HANG_SECONDS));
	}
	reader->tally.sampled = reader->last_read = now;
	reader->tally.pause = pause;
}

// An earlier reader may have begun the tally, before the node agent was restarted.
static void load(struct reader *reader)
{
	sfit_auto_text line = {0};

	sfit_file_read_fd(reader->tally_fd, SFIT_GPU_TALLY_MAX_LENGTH, &line);
	sfit_gpu_tally_parse((struct sfit_span){sfit_text_str(&line), line.length}, &reader->tally);
}

// In place: what follows the newline is never read.
static void save(const struct reader *reader, struct sfit_text *why)
{
	sfit_auto_text line = {0};

	sfit_gpu_tally_format(&reader->tally, &line);
	if (!line.failed && pwrite(reader->tally_fd, line.data, line.length, 0) < 0 && !why->length)
		sfit_fail(why, "cannot write to the spool: %m");
}

static void keep_reading(struct reader *reader)
{
	const double began = sfit_moment_now().monotonic;
	sfit_auto_text why = {0};
	bool is_open = false, had_failed = false;
	double pause;

	do {
		pause = fmax(fmin(PAUSE_SHARE_OF_AGE * (sfit_moment_now().monotonic - began),
				  LONGEST_PAUSE),
			     reader->node->options.interval);
		sfit_text_truncate(&why, 0);
		if (read_request(reader))
			is_open = choose(reader, &why);
		if (is_open)
			read_all(reader, pause, &why);
		sfit_faults_set_calling(false);
		save(reader, &why);

		if (why.length && !had_failed)
			sfit_fault_note(sfit_text_str(&why));
		had_failed = why.length > 0;
		if (is_open && !had_failed)
			sfit_fault_clear();
	} while (is_open && pause_for(reader, (int64_t)(pause * 1000)));
}

void sfit_read_gpus(const struct sfit_this_node *node, uint32_t job_id)
{
	static struct reader reader;

	reader.node = node;
	sigemptyset(&reader.calls);
	sigaddset(&reader.calls, SFIT_READER_SIGNAL);
	pthread_sigmask(SIG_BLOCK, &reader.calls, NULL);
	if (!take_job(&reader, job_id) || !sfit_exit_with_daemon())
		return;
	slurm_init(NULL);
	ask_for_grant(&reader, job_id);
	if (!reader.grant.count && !reader.grant.is_shared)
		return;
	sfit_faults_begin(reader.directory, job_id);
	if (reader.grant.is_shared) {
		sfit_fault_note("it has shards or MPS, so other jobs use the same GPUs");
		return;
	}
	reader.driver = strstr(sfit_text_str(&node->gpu_devices), SFIT_NVIDIA_DEVICE)
				? &sfit_nvidia_driver
				: &sfit_amd_driver;
	load(&reader);
	keep_reading(&reader);
}
