// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/finish.h"

#include "common/measure/finish.h"
#include "common/util/clock.h"
#include "spank/slurmd.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// slurmctld takes some thousands of RPCs a second, and a report needs two. So that the nodes of a
// large job do not all send at once, each waits a random time, up to this times the node count.
#define DELAY_MS_PER_NODE 1

// With a longer delay the job does not wait, and the node agent's next sweep sends the report.
#define LONGEST_DELAY_MS 2000

static void log_for_job(uint32_t job_id, const char *consequence, struct sfit_text *why)
{
	if (why->length)
		slurm_info("sfit: job %u %s: %s", job_id, consequence, sfit_text_str(why));
	sfit_text_free(why);
}

static bool open_spool(struct sfit_spool *spool, uint32_t job_id)
{
	struct sfit_text why = {0};
	const bool is_open = sfit_spool_open(spool, sfit_slurmd_spool_path(), &why);

	log_for_job(job_id, "gets no record from this node", &why);
	return is_open;
}

static bool write_report(const struct sfit_spool *spool, uint32_t job_id, bool is_epilog,
			 struct sfit_node_report *report)
{
	struct sfit_text why = {0};
	bool is_written;

	sfit_node_report_init(report);
	report->job_id = job_id;
	snprintf(report->node, sizeof(report->node), "%s", sfit_slurmd_node_name());
	report->ended = sfit_moment_now().unix_time;
	if (is_epilog) {
		report->job_start = sfit_slurmd_job_start();
		report->cpus = sfit_slurmd_job_cpus();
	}
	is_written = sfit_finish_job(spool, report, is_epilog, &why);
	log_for_job(job_id,
		    is_written ? "may lack figures from this node"
			       : "gets no record from this node",
		    &why);
	return is_written;
}

static void deliver(const struct sfit_node_report *report, int64_t node_count, double wait)
{
	const int64_t delay = sfit_random_below(node_count * DELAY_MS_PER_NODE);

	if (delay > fmin(LONGEST_DELAY_MS, wait * 1000))
		return;
	sfit_clock_pause(delay);
	if (!sfit_spool_call_agent(sfit_slurmd_spool_path(), (int)(wait * 1000 - (double)delay)))
		slurm_info("sfit: job %u: its report stays in the spool, as no node agent runs",
			   report->job_id);
}

// Two steps may be in their exit hooks at once, and each must see that the other has ended. So
// each locks its own byte of the spool's file "since". That works on a read-only spool too.
static struct flock byte_of_step(uint32_t job_id, uint32_t step_id, short type)
{
	return (struct flock){
		.l_type = type, .l_start = (off_t)job_id << 31 | (step_id & INT32_MAX), .l_len = 1};
}

// Like slurmd, this finds a job's steps by their sockets, SlurmdSpoolDir/NODE_JOBID.STEPID. A
// step's socket exists from before its first SPANK hook until after its last.
static bool all_steps_have_ended(const struct sfit_spool *spool, const struct sfit_step *step)
{
	// The descriptor stays open, so that the lock lasts until this slurmstepd exits.
	const int fd = openat(spool->fd, SFIT_SPOOL_SINCE, O_RDONLY | O_CLOEXEC);
	struct flock lock = byte_of_step(step->job_id, step->id, F_RDLCK);
	bool have_ended = fcntl(fd, F_OFD_SETLK, &lock) == 0;
	struct sfit_text pattern = {0};
	glob_t sockets = {0};

	sfit_text_printf(&pattern, "%s/../%s_%u.*", sfit_text_str(&spool->path), step->node,
			 step->job_id);
	glob(sfit_text_str(&pattern), GLOB_NOSORT, NULL, &sockets);
	for (size_t i = 0; i < sockets.gl_pathc && have_ended; i++) {
		const uint32_t step_id =
			(uint32_t)strtoul(sockets.gl_pathv[i] + pattern.length - 1, NULL, 10);

		lock = byte_of_step(step->job_id, step_id, F_WRLCK);
		have_ended = step_id == step->id ||
			     (fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
	}
	globfree(&sockets);
	sfit_text_free(&pattern);
	return have_ended;
}

// slurmd ends the extern step only when the job may start no more steps. False also if another step
// has just written the report, and removed the tally.
static bool job_is_over(const struct sfit_spool *spool, const struct sfit_step *step,
			bool has_tally)
{
	struct sfit_tally tally;

	if (!step->has_tasks && !has_tally)
		return true;
	return sfit_spool_load_tally(spool, step->job_id, &tally, NULL) && tally.extern_has_ended;
}

// job_is_over() is asked again under the lock, so that only one step writes the report.
void sfit_finish_if_last_step(const struct sfit_step *step, bool has_tally,
			      const struct sfit_spank_options *options)
{
	struct sfit_node_report report;
	struct sfit_spool spool;
	const bool is_written = open_spool(&spool, step->job_id) &&
				all_steps_have_ended(&spool, step) &&
				job_is_over(&spool, step, has_tally) &&
				TEMP_FAILURE_RETRY(flock(spool.running_fd, LOCK_EX)) == 0 &&
				job_is_over(&spool, step, has_tally) &&
				write_report(&spool, step->job_id, false, &report);

	sfit_spool_close(&spool);
	if (is_written)
		deliver(&report, step->node_count, options->wait);
}

void sfit_finish_in_epilog(uint32_t job_id, const struct sfit_spank_options *options)
{
	struct sfit_node_report report;
	struct sfit_spool spool;

	if (open_spool(&spool, job_id) && write_report(&spool, job_id, true, &report))
		deliver(&report, sfit_slurmd_job_node_count(), options->wait);
	sfit_spool_close(&spool);
}
