// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/meter.h"

#include "common/util/file.h"
#include "common/measure/cgroup_files.h"
#include "common/measure/finish.h"
#include "spank/cores.h"
#include "spank/gpus.h"

#include <errno.h>
#include <fcntl.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

// A young step reads /proc for the job's processes at every sample, and an older one less often.
#define YOUNG_STEP_SECONDS 300
#define PROCESS_SCAN_SECONDS 20
#define MAX_PROC_FILE_LENGTH 65536
#define NEAR_THE_LIMIT 0.95

// A pause between samples is a gap only if it is longer than both of these. When the leader dies,
// another step takes over sooner: see STANDBY_INTERVALS in sampler.c.
#define GAP_INTERVALS 20
#define SHORTEST_GAP_SECONDS 30.0

void sfit_meter_open(struct sfit_meter *meter, const struct sfit_step *step, const char *spool_path,
		     const char *cgroup_root, struct sfit_text *why)
{
	*meter = (struct sfit_meter){.step = *step,
				     .spool_path = spool_path,
				     .cgroup_root = cgroup_root,
				     .tally_fd = -1,
				     .gpus_fd = -1,
				     .sampled = NAN};
	if (sfit_cgroup_membership(step->pid, &meter->membership, why))
		meter->cgroup =
			sfit_cgroup_open(cgroup_root, sfit_text_str(&meter->membership), why);
}

void sfit_meter_close(struct sfit_meter *meter)
{
	sfit_cgroup_close(meter->cgroup);
	sfit_step_tally_close(meter->own);
	sfit_text_free(&meter->membership);
	sfit_close(meter->tally_fd);
	sfit_close(meter->gpus_fd);
}

// An attempt has one extern step and one batch step on a node. So if the tally has counted such a
// step already, it belongs to an earlier attempt of the job, which left without a report.
static bool has_earlier_attempts_tally(const struct sfit_spool *spool, const struct sfit_step *step)
{
	struct sfit_tally tally;

	return sfit_tally_was_reported(spool, step->job_id) ||
	       ((step->batch || !step->has_tasks) &&
		sfit_spool_load_tally(spool, step->job_id, &tally, NULL) &&
		sfit_known(step->batch ? tally.runtime : tally.has_extern));
}

// Reports and removes an earlier attempt's tally; false if it is still there. The lock keeps a
// second step from reporting this attempt's new tally by mistake.
static bool finish_earlier_tally(const struct sfit_spool *spool, const struct sfit_step *step,
				 struct sfit_text *why)
{
	if (!has_earlier_attempts_tally(spool, step))
		return true;
	TEMP_FAILURE_RETRY(flock(spool->running_fd, LOCK_EX));
	if (has_earlier_attempts_tally(spool, step) &&
	    sfit_finish_abandoned_job(spool, step->job_id, step->node))
		sfit_spool_call_agent(sfit_text_str(&spool->path), 0);
	flock(spool->running_fd, LOCK_UN);
	return !has_earlier_attempts_tally(spool, step) ||
	       sfit_fail(why, "cannot remove an earlier attempt's tally from the spool");
}

static bool open_tally(struct sfit_meter *meter, struct sfit_text *why)
{
	const char *cpuset = meter->cgroup ? sfit_cgroup_cpuset(meter->cgroup) : "";
	struct sfit_spool spool;

	if (sfit_spool_open(&spool, meter->spool_path, why) &&
	    finish_earlier_tally(&spool, &meter->step, why)) {
		meter->tally_fd = sfit_spool_open_tally(&spool, meter->step.job_id, why);
		meter->gpus_fd = meter->tally_fd < 0 ? -1 : sfit_gpu_files_open(&spool);
		meter->cpuset_threads = sfit_cores_list_size(cpuset);
		meter->cpuset_cores = sfit_cores_under(spool.fd, cpuset);
	}
	sfit_spool_close(&spool);
	return meter->tally_fd >= 0;
}

// The kernel adds a reaped process's peak RSS and I/O to its parent's, and so to slurmstepd's.
static struct sfit_step_totals add_step_totals(struct sfit_tally *tally)
{
	static const char key[] = "cancelled_write_bytes:";
	struct sfit_step_totals totals = {NAN, NAN, NAN};
	struct sfit_text io = {0};
	struct rusage children;
	const char *cancelled;

	if (getrusage(RUSAGE_CHILDREN, &children))
		return totals;
	totals.largest_rss = 1024.0 * (double)children.ru_maxrss;
	// A kernel without /proc/self/io does not count I/O, and getrusage() then gives zero.
	sfit_file_read(AT_FDCWD, "/proc/self/io", MAX_PROC_FILE_LENGTH, &io);
	cancelled = strstr(sfit_text_str(&io), key);
	if (cancelled) {
		totals.file_traffic = 512.0 * (double)(children.ru_inblock + children.ru_oublock);
		totals.discarded = (double)strtoull(cancelled + strlen(key), NULL, 10);
		sfit_tally_add_traffic(tally, 512.0 * (double)children.ru_inblock,
				       512.0 * (double)children.ru_oublock);
	}
	sfit_text_free(&io);
	sfit_need_add_step(&tally->memory, &totals);
	return totals;
}

static void end_step(const struct sfit_meter *meter, struct sfit_tally *tally)
{
	const struct sfit_step *step = &meter->step;
	const struct sfit_step_totals totals = add_step_totals(tally);
	struct sfit_step_use use = {.id = SFIT_BATCH_STEP,
				    .cpus = step->own_cpus,
				    .oom = meter->oom_added,
				    .nodes_missing = step->batch ? 0 : step->node_count - 1.0};

	tally->open_steps -= step->has_tasks;
	tally->extern_has_ended |= !step->has_tasks;
	if (!meter->own)
		return;
	if (step->id == SLURM_INTERACTIVE_STEP)
		snprintf(use.id, sizeof(use.id), "interactive");
	else if (!step->batch)
		snprintf(use.id, sizeof(use.id), "%u", step->id);
	sfit_step_tally_finish(meter->own, &totals, use, tally);
}

struct reading {
	struct sfit_meter next; // takes effect once the tally has been written
	enum sfit_phase phase;
	double interval;
};

// Steps that run side by side share out the job's memory, so the job must have their sum.
static void count_srun(const struct sfit_named_amounts *named, struct sfit_tally *tally)
{
	if (!sfit_known(tally->held_before_srun))
		tally->held_before_srun = fmax(tally->memory.polled, 0);
	tally->step_cpus = fmax(tally->step_cpus, sfit_positive(named->cpus));
	if (!(named->memory > 0))
		return;
	sfit_add_known(&tally->named_now, named->overlaps ? 0 : named->memory);
	tally->step_mem =
		fmax(tally->step_mem, fmin(fmax(tally->named_now, named->memory), tally->limit));
}

static void count_step(const struct sfit_meter *meter, struct sfit_tally *tally)
{
	if (meter->step.began.monotonic < tally->began.monotonic)
		tally->began = meter->step.began;
	tally->owner = meter->step.owner;
	tally->steps++;
	tally->open_steps += meter->step.has_tasks;
	if (meter->step.batch)
		tally->batch_began = meter->step.began.monotonic;
	if (!meter->step.has_tasks)
		tally->has_extern = 1;
	tally->limit = fmax(tally->limit, meter->step.limit);
	if (meter->step.batch || !sfit_known(tally->cpus))
		tally->cpus = meter->step.cpus;
	tally->cores = fmax(tally->cores, meter->step.cores);
	tally->tasks = fmax(tally->tasks, sfit_positive(meter->step.tasks));
	tally->cpuset_threads = fmax(tally->cpuset_threads, meter->cpuset_threads);
	tally->cpuset_cores = fmax(tally->cpuset_cores, meter->cpuset_cores);
	if (meter->step.has_tasks && !meter->step.batch)
		count_srun(&meter->step.named, tally);
}

// OOM kills from before the tasks ran belong to an earlier attempt, which left its cgroups behind.
static void add_step_oom(struct sfit_meter *meter, struct sfit_tally *tally, bool before_tasks)
{
	double kills;
	bool are_own;

	sfit_cgroup_step_oom(meter->cgroup, &kills, &are_own);
	if (!(kills >= meter->oom))
		return;

	const double added = before_tasks ? 0 : kills - meter->oom;

	sfit_tally_add_oom(tally, are_own ? added : 0);
	if (!are_own && added > 0)
		tally->node_oom = fmax(tally->node_oom, 0) + added;
	meter->oom = kills;
	meter->oom_added += added;
	tally->open_oom = sfit_positive(tally->open_oom - added);
}

static void add_sizing(const struct sfit_sized *sized, struct sfit_tally *tally)
{
	tally->asked = fmax(tally->asked, sfit_positive(sized->asked));
	tally->given = fmax(tally->given, sfit_positive(sized->given));
	if (sized->is_evicted)
		tally->evicted = 1;
	// If file cache has filled the job's limit, a kill for the node's lack of memory looks like
	// a kill at that limit. The watcher knows the true cause.
	if (sized->node_ran_short && tally->oom > 0) {
		tally->node_oom = fmax(tally->node_oom, 0) + tally->oom;
		tally->oom = 0;
	}
}

// The step of the highest rank leads: the extern step, then the batch step, then the others.
static double rank_of(const struct sfit_step *step)
{
	return !step->has_tasks ? 2 : step->batch;
}

static bool yields_to_leader(struct sfit_meter *meter, const struct sfit_tally *tally,
			     double since_sample, double interval)
{
	if (since_sample >= 1.5 * interval || rank_of(&meter->step) > tally->sampler_rank)
		return false;
	meter->on_standby = rank_of(&meter->step) < tally->sampler_rank;
	return true;
}

// Whether tasks have run for a time without being sampled.
static bool follows_gap(const struct sfit_meter *meter, const struct sfit_tally *tally, double now)
{
	return meter->missed ||
	       (!meter->counted && now - meter->step.began.monotonic > SFIT_HOOK_WAIT) ||
	       (tally->open_steps > 0 &&
		now - tally->sampled > fmax(GAP_INTERVALS * tally->interval, SHORTEST_GAP_SECONDS));
}

// cgroup v1 counts OOM kills in each task's cgroup alone, so look only if there can have been one
// at a limit. A cgroup that an earlier attempt left may have that attempt's kills.
static bool may_have_open_oom(const struct sfit_tally *tally, const struct sfit_sample *sample)
{
	return !sfit_known(tally->inherited_held) &&
	       (sample->peak >= NEAR_THE_LIMIT * sample->limit ||
		sfit_known(tally->held_before_srun));
}

static void add_sample(struct sfit_meter *meter, struct sfit_tally *tally, enum sfit_phase phase,
		       double now, bool sampled_last)
{
	bool tasks_gone = phase >= SFIT_TASKS_ENDED && tally->open_steps <= meter->step.has_tasks;
	bool before_tasks = !meter->counted && !sfit_known(tally->gaps);
	struct sfit_sample sample;

	sfit_cgroup_sample(meter->cgroup, &sample);
	// Reading /proc for each process costs as much as several samples of the cgroup.
	if (phase == SFIT_STEP_RUNS && now >= meter->next_process_scan) {
		sfit_cgroup_sample_processes(meter->cgroup, &sample);
		if (may_have_open_oom(tally, &sample))
			tally->open_oom = sfit_positive(sfit_cgroup_open_oom(meter->cgroup));
		sample.read += fmax(tally->steps_read, 0);
		sample.written += fmax(tally->steps_written, 0);
		if (now - meter->step.began.monotonic >= YOUNG_STEP_SECONDS)
			meter->next_process_scan = now + PROCESS_SCAN_SECONDS;
	}
	if (!sampled_last)
		sample.recent_peak = NAN;
	if (before_tasks && tally->steps == 1 && meter->step.may_be_first)
		sfit_tally_set_baseline(tally, &sample);
	sfit_tally_add_sample(tally, &sample, now, tasks_gone);
	// A kill in the extern step, as of an ssh session, is not the job's.
	if (phase != SFIT_STEP_RUNS && (meter->step.has_tasks || before_tasks))
		add_step_oom(meter, tally, before_tasks);
}

// The callback of sfit_spool_update_tally(). False if this step leaves the sample to the leader.
static bool add_reading(struct sfit_tally *tally, void *context)
{
	struct reading *reading = context;
	struct sfit_meter *meter = &reading->next;
	bool routine = reading->phase == SFIT_STEP_RUNS && meter->counted && !meter->missed;
	bool sampled_last = fabs(tally->sampled - meter->sampled) < 1e-5;
	double now = sfit_moment_now().monotonic;

	meter->sees_srun = meter->step.has_tasks &&
			   (!meter->step.batch || sfit_known(tally->held_before_srun));
	meter->on_standby = !meter->cgroup;
	if (routine && !meter->cgroup)
		return false;
	if (routine && !sampled_last &&
	    yields_to_leader(meter, tally, now - tally->sampled, reading->interval))
		return false;
	if (follows_gap(meter, tally, now))
		tally->gaps = fmax(tally->gaps, 0) + 1;
	if (!meter->counted)
		count_step(meter, tally);
	sfit_gpu_files_sample(meter->gpus_fd, meter->step.job_id, tally, now);
	if (meter->cgroup)
		add_sample(meter, tally, reading->phase, now, sampled_last);
	if (reading->phase >= SFIT_TASKS_ENDED && !meter->step.named.overlaps) {
		tally->named_now -= meter->step.named.memory;
		meter->step.named.memory = 0;
	}
	if (reading->phase == SFIT_STEP_ENDS)
		end_step(meter, tally);
	add_sizing(&meter->step.sized, tally);
	tally->runtime = fmax(tally->runtime, now - tally->batch_began);
	if (meter->step.batch && reading->phase >= SFIT_TASKS_ENDED)
		tally->batch_began = NAN;
	tally->sampler_rank = rank_of(&meter->step);
	tally->interval = reading->interval;
	meter->counted = true;
	meter->sampled = tally->sampled = now;
	meter->tally = *tally;
	return true;
}

static void look_for_gpus(struct sfit_meter *meter)
{
	const struct sfit_step *step = &meter->step;
	const double age = sfit_moment_now().monotonic - step->began.monotonic;

	if (age >= meter->gpus_due)
		meter->gpus_due =
			sfit_ask_for_gpus(meter->gpus_fd, step->job_id, step->names_gpus, age);
}

// The cgroup of a batch step alone has the job's figures, so it is not read before srun is used.
static void sample_own_cgroup(struct sfit_meter *meter, enum sfit_phase phase)
{
	if (meter->membership.length) {
		meter->own = sfit_step_tally_open(meter->cgroup_root, meter->membership.data,
						  meter->step.began, meter->step.own_limit);
		sfit_text_free(&meter->membership);
	}
	if (!meter->own)
		return;
	sfit_step_tally_sample(meter->own, phase == SFIT_STEP_BEGINS, phase == SFIT_TASKS_ENDED);
	meter->on_standby = false;
}

bool sfit_meter_read(struct sfit_meter *meter, enum sfit_phase phase, double interval,
		     struct sfit_text *why)
{
	bool written = meter->tally_fd >= 0 || open_tally(meter, why);
	struct reading reading = {*meter, phase, interval};

	written = written && sfit_spool_update_tally(meter->tally_fd, add_reading, &reading, why);
	if (written)
		*meter = reading.next;
	else
		meter->sampled = NAN;
	// The kernel's counters are cumulative, so the next sample makes up for a lost one. After
	// the tasks have ended, the cgroup may be gone by then.
	meter->missed_end |= !written && phase >= SFIT_TASKS_ENDED;
	if (!written || (meter->missed && !meter->missed_end))
		sfit_spool_flag_gap(meter->spool_path, meter->step.job_id, getpid(), !written);
	meter->missed = !written;
	if (meter->sees_srun && phase < SFIT_STEP_ENDS)
		sample_own_cgroup(meter, phase);
	if (meter->gpus_fd >= 0 && phase < SFIT_TASKS_ENDED)
		look_for_gpus(meter);
	return written;
}
