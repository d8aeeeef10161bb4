// SPDX-License-Identifier: GPL-2.0-or-later
// Finds a job's cgroup, v1 or v2, and reads it. It changes no value that others read.
#pragma once

#include "common/util/text.h"
#include "common/record/figure.h"

// One reading. Sizes are bytes and times seconds; what the kernel does not offer is NAN.
struct sfit_sample {
	// Slurm may remove a job's cgroup between steps and recreate it, with its counters at zero.
	// The directory's inode number then changes. v1 has a directory for each controller.
	double memory_inode;
	double cpu_inode;

	// The figures that the kernel has. `peak` and the totals start when the cgroup is created.
	// `limit` is what the kernel enforces. Only v2 has `oom`: see sfit_cgroup_step_oom().
	SFIT_FIGURE_MEMBERS;

	// What `need` is worked out from.
	double held;   // cannot be reclaimed: anonymous, shared, tmpfs, locked, kernel, swapped out
	double cache;  // can be reclaimed: file pages and the kernel's caches
	double in_rss; // the file and shared pages among these that processes have mapped
	double shmem;
	// The cgroup's usage minus `held` and `cache`. It changes when memory.stat lags the usage.
	double unexplained;
	double recent_peak; // since this reader's last sample; needs Linux 6.12 and v2
	double faulted; // a total: at least what page faults brought in, unless v1 hides huge pages
};

struct sfit_cgroup;

// `membership` is the text of /proc/PID/cgroup for a process of one of the job's steps, read before
// it ran any of the user's code. `root` is where cgroups are mounted, normally /sys/fs/cgroup.
// NULL, with the reason in `why`, if neither memory nor CPU time can be read.
struct sfit_cgroup *sfit_cgroup_open(const char *root, const char *membership,
				     struct sfit_text *why);

// The same for the cgroup of that one step.
struct sfit_cgroup *sfit_cgroup_open_step(const char *root, const char *membership);

void sfit_cgroup_close(struct sfit_cgroup *cgroup);

// Every figure is unknown once the cgroup has been removed.
void sfit_cgroup_sample(struct sfit_cgroup *cgroup, struct sfit_sample *sample);

// The OOM kills in this step so far, and whether the job's own limits caused them. NAN on v2.
void sfit_cgroup_step_oom(const struct sfit_cgroup *cgroup, double *kills, bool *are_own);

// Likewise, of all of the job's steps that have not ended, but for the extern step.
double sfit_cgroup_open_oom(const struct sfit_cgroup *cgroup);

// Adds `threads` to a sample, and raises `mapped` to what one process has mapped: pages that were
// cached before the job read them are not charged to its cgroup. Also adds `read` and `written`,
// of the running processes.
void sfit_cgroup_sample_processes(const struct sfit_cgroup *cgroup, struct sfit_sample *sample);

// The hardware threads that the job is confined to, such as "0-3,8"; empty if it is not confined.
const char *sfit_cgroup_cpuset(const struct sfit_cgroup *cgroup);
