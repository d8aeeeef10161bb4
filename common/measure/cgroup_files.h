// SPDX-License-Identifier: GPL-2.0-or-later
// Finds, reads and writes the files of Slurm's cgroups, v1 or v2. `directory` is a descriptor. A
// number that cannot be read is NAN.
#pragma once

#include "common/util/span.h"
#include "common/util/text.h"

#include <sys/types.h>

// Where a process is: a path such as "/slurm/uid_1/job_2", and a name such as "step_0".
struct sfit_place {
	struct sfit_span job;
	struct sfit_span step;
	bool unified; // cgroup v2
};

#define SFIT_EXTERN_STEP "step_extern"

// Adds the text of /proc/PID/cgroup, which is the `membership` of a process. 0 is this process.
bool sfit_cgroup_membership(pid_t pid, struct sfit_text *membership, struct sfit_text *why);

// False if the process is in no job's cgroup. `place` points into `membership`.
bool sfit_cgroup_find_place(const char *membership, struct sfit_place *place);

// Opens a directory; -1 on failure. `parent` is as for openat().
int sfit_cgroup_open_directory(int parent, const char *path);

// Leaves `content` empty if the file cannot be read.
void sfit_cgroup_read_fd(int fd, char *content, size_t size);
void sfit_cgroup_read(int directory, const char *path, char *content, size_t size);

// The number that `text` starts with; that on the line "KEY NUMBER"; and those of a small file.
double sfit_number_at(const char *text);
double sfit_value_of(const char *content, const char *key);
double sfit_cgroup_number(int directory, const char *path);
double sfit_cgroup_value(int directory, const char *path, const char *key);

bool sfit_cgroup_write(int directory, const char *path, const char *text);

// On cgroup v1, moves the calling thread to the roots of the memory and cpu hierarchies. slurmstepd
// is in its step's memory cgroup, so when that is full, the kernel's buffer for a read would cause
// an OOM kill. And with CONFIG_RT_GROUP_SCHED, as on EL8, a new cpu cgroup refuses SCHED_FIFO.
void sfit_cgroup_leave_limits(const char *cgroup_root);

// From the text of memory.stat: the bytes in RAM that the kernel cannot drop, as it can file cache.
double sfit_cgroup_held(const char *stat, bool unified);

// Visits a cgroup and those below it. Users can make cgroups of their own below a step, so the
// depth and the number of visits are bounded.
typedef void sfit_cgroup_visitor(int directory, void *context);
void sfit_cgroup_walk(int parent, const char *path, sfit_cgroup_visitor *visit, void *context);

// The OOM kills of processes in a cgroup and below it, whichever limit caused them.
double sfit_cgroup_oom_kills(int parent, const char *path, bool unified);

// Whether a job, or that step of it, has run into a memory limit of its own. If it has not, its OOM
// kills were caused by a parent cgroup or by the node. Slurm does not tell the two apart.
bool sfit_cgroup_hit_own_limit(int job, int step, bool unified);
