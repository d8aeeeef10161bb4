// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/sampler.h"

#include "common/measure/cgroup_files.h"
#include "common/measure/gpu_files.h"
#include "common/measure/walker.h"
#include "common/util/thread.h"
#include "spank/slurmd.h"

#include <string.h>
#include <time.h>

// Times are in seconds.
#define SHORTEST_INTERVAL 0.1
#define STANDBY_INTERVALS 15 // for which a step sleeps while another step is the leader
#define STALLED_HOOK_WAIT 0.5
#define BATCH_SCRATCH_WAIT 3.0 // within SFIT_HOOK_WAIT
#define STEP_SCRATCH_WAIT 0.25
#define STACK_SIZE (256 << 10)

static struct {
	pthread_t thread;
	struct sfit_step step;
	struct sfit_spank_options options;
	const char *spool_path;

	bool forked; // set, like step.pid and step.began, before the first phase is announced
	struct sfit_sized sized; // set before SFIT_TASKS_ENDED is announced

	// Only the hooks use these.
	bool started;
	bool stalled;

	pthread_mutex_t mutex;
	pthread_cond_t changed;
	int asked; // the latest phase that a hook has announced, or -1
	int done;  // the latest phase for which the thread has taken its sample, or -1

	// Only the thread uses these, until it has been joined.
	struct sfit_meter meter;
	bool measuring;
	bool written; // the last sample reached the tally
	bool complained;
	bool has_left_limit;
} sampler = {.mutex = PTHREAD_MUTEX_INITIALIZER, .asked = -1, .done = -1};

// Waits until `*phase` is past `known`. False if the time ran out first.
static bool await_change(const int *phase, int known, double seconds)
{
	double until = sfit_moment_now().monotonic + seconds;
	struct timespec deadline = {(time_t)until, (long)((until - floor(until)) * 1e9)};

	while (*phase <= known)
		if (pthread_cond_timedwait(&sampler.changed, &sampler.mutex, &deadline))
			break;
	return *phase > known;
}

// Not slurm_error(), which slurmstepd would also write into the job's own output.
static void log_fault(const char *reason)
{
	slurm_info("sfit: job %u: cannot measure a step: %s", sampler.step.job_id, reason);
}

static void take_sample(enum sfit_phase phase, double interval)
{
	struct sfit_text why = {0};

	if (sampler.done < 0 && sampler.forked) {
		sfit_meter_open(&sampler.meter, &sampler.step, sampler.spool_path,
				sampler.options.cgroup_root, &why);
		sampler.measuring = true;
	}
	if (phase == SFIT_STEP_RUNS && !sampler.has_left_limit) {
		sfit_cgroup_leave_limits(sampler.options.cgroup_root);
		sampler.has_left_limit = true;
	}
	if (phase == SFIT_TASKS_ENDED)
		sampler.meter.step.sized = sampler.sized;
	if (sampler.measuring) {
		sampler.written =
			sfit_meter_read(&sampler.meter, phase, interval, why.length ? NULL : &why);
		// For the table in the job's log, which is printed before the job's report is made.
		if (phase == SFIT_TASKS_ENDED && sampler.step.batch && sampler.meter.gpus_fd >= 0)
			sfit_gpu_files_refresh(sampler.meter.gpus_fd, sampler.step.job_id);
		if (phase == SFIT_TASKS_ENDED && sampler.options.scratch)
			sfit_walker_call(sampler.meter.spool_path, sampler.meter.tally_fd,
					 sampler.step.job_id,
					 sampler.step.batch ? BATCH_SCRATCH_WAIT
							    : STEP_SCRATCH_WAIT);
		if (phase == SFIT_STEP_ENDS)
			sfit_meter_close(&sampler.meter);
	}
	if (why.length && !sampler.complained)
		log_fault(sfit_text_str(&why));
	sampler.complained |= why.length > 0;
	sfit_text_free(&why);
}

static void *run(void *unused)
{
	double began = sfit_moment_now().monotonic;

	(void)unused;
	pthread_mutex_lock(&sampler.mutex);
	while (sampler.done < SFIT_STEP_ENDS) {
		// Sample a new step more often, so that a short one gets several samples.
		double age = sfit_moment_now().monotonic - began;
		double interval = fmin(fmax(age / 2, SHORTEST_INTERVAL), sampler.options.interval);
		bool on_standby = sampler.meter.on_standby && interval == sampler.options.interval;
		bool asked = await_change(&sampler.asked, sampler.done,
					  on_standby ? STANDBY_INTERVALS * interval : interval);
		int phase = asked ? sampler.asked : SFIT_STEP_RUNS;

		if (!asked && sampler.done < 0)
			continue;
		pthread_mutex_unlock(&sampler.mutex);
		take_sample((enum sfit_phase)phase, interval);
		pthread_mutex_lock(&sampler.mutex);
		if (asked) {
			sampler.done = phase;
			pthread_cond_broadcast(&sampler.changed);
		}
	}
	pthread_mutex_unlock(&sampler.mutex);
	return NULL;
}

void sfit_sampler_start(const struct sfit_step *step, const struct sfit_spank_options *options)
{
	pthread_attr_t attributes;
	int error;

	sampler.step = *step;
	sampler.options = *options;
	sampler.spool_path = sfit_slurmd_spool_path();
	sfit_condition_init(&sampler.changed);

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	error = sfit_thread_start(&sampler.thread, "sfit", &attributes, run, NULL);
	pthread_attr_destroy(&attributes);

	sampler.started = !error;
	if (error)
		log_fault(strerror(error));
}

// Has the thread take a sample for this phase. False if that did not happen in time.
static bool announce(enum sfit_phase phase)
{
	bool answered;

	if (!sampler.started)
		return false;
	pthread_mutex_lock(&sampler.mutex);
	sampler.asked = (int)phase;
	pthread_cond_broadcast(&sampler.changed);
	answered = await_change(&sampler.done, (int)phase - 1,
				sampler.stalled ? STALLED_HOOK_WAIT : SFIT_HOOK_WAIT);
	pthread_mutex_unlock(&sampler.mutex);
	if (!answered && !sampler.stalled)
		log_fault("the spool or the cgroup does not answer");
	sampler.stalled |= !answered;
	return answered;
}

void sfit_sampler_task_forked(pid_t pid)
{
	if (sampler.forked)
		return;
	sampler.forked = true;
	sampler.step.pid = pid;
	sampler.step.began = sfit_moment_now();
	announce(SFIT_STEP_BEGINS);
}

void sfit_sampler_tasks_ended(struct sfit_sized sized)
{
	sampler.sized = sized;
	announce(SFIT_TASKS_ENDED);
}

const struct sfit_tally *sfit_sampler_stop(void)
{
	bool answered = announce(SFIT_STEP_ENDS);

	if (answered)
		pthread_join(sampler.thread, NULL);
	else if (sampler.started)
		pthread_detach(sampler.thread);
	sampler.started = false;
	return answered && sampler.written ? &sampler.meter.tally : NULL;
}

bool sfit_sampler_has_stalled(void)
{
	return sampler.stalled;
}
