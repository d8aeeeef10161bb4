// SPDX-License-Identifier: GPL-2.0-or-later
// One step's part in measuring its job: it carries samples from the cgroup to the job's tally.
// For one thread, which may block on the disk.
#pragma once

#include "common/measure/spool.h"

#include <sys/types.h>

// How long a hook waits for a sample. After that the step goes on unmeasured.
#define SFIT_HOOK_WAIT 5.0

// What sfit has done with the attempt's memory.
struct sfit_sized {
	double asked, given; // bytes of the memory option, if sfit lowered or raised it; else 0
	bool node_ran_short; // and sfit stopped the job for that
	bool is_evicted;     // likewise, for a job whose reservation was lowered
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
	bool names_gpus;   // in its environment
	pid_t pid;	   // of a task, whose cgroup is read; 0 for slurmstepd's own
	double limit;	   // the memory, CPUs and cores that the job has on this node
	double cpus;
	double cores;
	double tasks; // that the job asked for, which only the batch step is told
	struct sfit_sized sized;
};

enum sfit_phase {
	SFIT_STEP_BEGINS, // its tasks exist, and are held back
	SFIT_STEP_RUNS,
	SFIT_TASKS_ENDED, // the last moment at which v1 is sure to have the cgroup
	SFIT_STEP_ENDS,
};

struct sfit_meter {
	struct sfit_step step;
	struct sfit_cgroup *cgroup; // NULL if there is none: the step is then only timed
	const char *spool_path;
	int tally_fd;	 // -1 until it can be opened
	int gpus_fd;	 // the spool's gpus/, or -1
	double gpus_due; // the step's age at which it next looks whether the job has any
	double cpuset_threads;
	double cpuset_cores;

	// What of this step is in the tally so far.
	bool counted;	  // the step itself, in `steps`
	double sampled;	  // the time of its last sample
	double next_walk; // when its processes are next to be read
	double oom;	  // kills in its own cgroup
	bool missed;	  // the last sample did not reach the tally; a gap flag says so
	bool missed_end;  // one was lost after the tasks had ended, so the flag stays

	bool on_standby; // need not wake often: it has no cgroup, or a longer-lived step leads
	struct sfit_tally tally; // as last written
};

// `why` gets the reason if there is no cgroup. `spool_path` must outlive the meter.
void sfit_meter_open(struct sfit_meter *meter, const struct sfit_step *step, const char *spool_path,
		     const char *cgroup_root, struct sfit_text *why);
void sfit_meter_close(struct sfit_meter *meter);

// Adds a sample to the tally. Between a step's start and end only one of the job's steps samples,
// the leader: the extern step, else the batch step, else whichever sampled last. Another takes over
// if the leader is half an `interval` late. After a failure, the next call tries again.
bool sfit_meter_read(struct sfit_meter *meter, enum sfit_phase phase, double interval,
		     struct sfit_text *why);
