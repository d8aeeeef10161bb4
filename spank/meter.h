// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the job's cgroup, and adds each sample to the job's tally in the spool. Every slurmstepd
// has one meter. Only the thread of sampler.h uses it, since these calls may block on the disk.
#pragma once

#include "common/measure/spool.h"
#include "common/measure/step_tally.h"

#include <sys/types.h>

// How long a hook waits for a sample. After that the step goes on unmeasured.
#define SFIT_HOOK_WAIT 5.0

// What sfit has done with the attempt's memory.
struct sfit_sized {
	double asked, given; // bytes of the memory option, if sfit lowered or raised it; else 0
	bool node_ran_short; // sfit stopped the job because the node ran out of memory
	bool is_evicted;     // the same, and the job's reservation had been lowered
};

// What a step has on this node because srun's own options named it; otherwise 0.
struct sfit_named_amounts {
	double memory, cpus;
	bool overlaps; // with --overlap, other steps may have the same memory
};

// Sizes are bytes; figures are NAN when unknown.
struct sfit_step {
	uint32_t job_id;
	uint32_t id;
	uint32_t node_count;
	uid_t owner;
	char node[SFIT_NODE_NAME_SIZE];
	struct sfit_moment began;
	bool batch;
	bool has_tasks;	   // false only for the extern step
	bool may_be_first; // false if the extern step always comes before this one
	bool names_gpus;   // SLURM_GPUS_ON_NODE is in its environment
	pid_t pid;	   // of a task, whose cgroup is read; 0 for slurmstepd's own
	double limit;	   // the memory, CPUs and cores that the job has on this node
	double cpus;
	double cores;
	double tasks; // that the job asked for, which only the batch step is told
	struct sfit_sized sized;

	double own_limit, own_cpus; // of the step on this node
	struct sfit_named_amounts named;
};

enum sfit_phase {
	SFIT_STEP_BEGINS, // its first task has been forked, and has not run yet
	SFIT_STEP_RUNS,
	SFIT_TASKS_ENDED, // on cgroup v1, Slurm may remove the job's cgroup after this
	SFIT_STEP_ENDS,
};

struct sfit_meter {
	struct sfit_step step;
	struct sfit_cgroup *cgroup;  // NULL if there is none: the step is then only timed
	struct sfit_step_tally *own; // NULL unless the job has used srun on this node
	struct sfit_text membership; // for opening `own`; empty once that has been tried
	bool sees_srun;
	const char *spool_path, *cgroup_root;
	int tally_fd;	 // -1 until it can be opened
	int gpus_fd;	 // the spool's gpus/, or -1
	double gpus_due; // the step's age, in seconds, at the next check for GPUs
	double cpuset_threads;
	double cpuset_cores;

	// What this step has added to the tally so far.
	bool counted;		  // the tally's `steps` includes this step
	double sampled;		  // the time of its last sample
	double next_process_scan; // when to read /proc for the job's processes again
	double oom;		  // OOM kills in the step's own cgroup
	double oom_added;	  // those of them that are of this attempt
	bool missed;		  // the last sample did not reach the tally; a gap flag says so
	bool missed_end;	  // a sample was lost after the tasks ended, so the gap flag stays

	bool on_standby; // may sleep longer: it has no cgroup, or another step is the leader
	struct sfit_tally tally; // as last written
};

// `why` gets the reason if there is no cgroup. The paths must outlive the meter.
void sfit_meter_open(struct sfit_meter *meter, const struct sfit_step *step, const char *spool_path,
		     const char *cgroup_root, struct sfit_text *why);
void sfit_meter_close(struct sfit_meter *meter);

// Adds a sample to the tally. Between a step's start and end only one of the job's steps samples,
// the leader: the extern step, else the batch step, else whichever sampled last. Another takes over
// if the leader is half an `interval` late. After a failure, the next call tries again. In a job
// that uses srun, each step also samples its own cgroup.
bool sfit_meter_read(struct sfit_meter *meter, enum sfit_phase phase, double interval,
		     struct sfit_text *why);
