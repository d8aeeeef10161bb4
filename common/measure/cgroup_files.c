// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/cgroup_files.h"

#include "common/util/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_MEMBERSHIP_LENGTH 65536
#define SMALL_FILE_SIZE 256
#define MAX_WALK_DEPTH 4
#define MAX_WALK_VISITS 4096

bool sfit_cgroup_membership(pid_t pid, struct sfit_text *membership, struct sfit_text *why)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/cgroup", (int)(pid ? pid : getpid()));
	return sfit_file_read(AT_FDCWD, path, MAX_MEMBERSHIP_LENGTH, membership) ||
	       sfit_fail(why, "cannot read %s: %m", path);
}

static bool starts_with(struct sfit_span name, const char *prefix)
{
	return sfit_span_skip(&name, prefix) && name.length;
}

// The last "step_" is Slurm's: the name of a node, which may start likewise, comes earlier.
// Under v1's freezer, slurmstepd stands in the job's cgroup itself.
static void find_in_line(struct sfit_span line, struct sfit_place *place)
{
	bool unified = sfit_span_is(sfit_span_cut(&line, ':'), "0");
	const char *path;

	sfit_span_cut(&line, ':');
	for (path = line.start; line.length;) {
		struct sfit_span name = sfit_span_cut(&line, '/');
		size_t before = (size_t)(name.start - path);

		if (starts_with(name, "step_") && before > 1)
			*place = (struct sfit_place){{path, before - 1}, name, unified};
		else if (starts_with(name, "job_") && !line.length && !place->step.length)
			*place = (struct sfit_place){{path, before + name.length}, {0}, unified};
	}
}

// Slurm gives a job the same path under every v1 controller, but puts the extern step's process
// under only some, so one line serves for all.
bool sfit_cgroup_find_place(const char *membership, struct sfit_place *place)
{
	struct sfit_span rest = {membership, strlen(membership)};

	*place = (struct sfit_place){0};
	while (rest.length && !place->step.length)
		find_in_line(sfit_span_cut(&rest, '\n'), place);
	if (!place->step.length)
		place->step = sfit_span_of(SFIT_EXTERN_STEP);
	return place->job.length;
}

int sfit_cgroup_open_directory(int parent, const char *path)
{
	return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void sfit_cgroup_read_fd(int fd, char *content, size_t size)
{
	ssize_t length = fd < 0 ? -1 : TEMP_FAILURE_RETRY(pread(fd, content, size - 1, 0));

	content[length > 0 ? length : 0] = '\0';
}

void sfit_cgroup_read(int directory, const char *path, char *content, size_t size)
{
	sfit_auto_fd fd = openat(directory, path, O_RDONLY | O_CLOEXEC);

	sfit_cgroup_read_fd(fd, content, size);
}

double sfit_number_at(const char *text)
{
	return *text >= '0' && *text <= '9' ? (double)strtoull(text, NULL, 10) : NAN;
}

double sfit_value_of(const char *content, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = content; (at = strstr(at, key)); at += length)
		if ((at == content || at[-1] == '\n') && at[length] == ' ')
			return sfit_number_at(at + length + 1);
	return NAN;
}

double sfit_cgroup_number(int directory, const char *path)
{
	char content[SMALL_FILE_SIZE];

	sfit_cgroup_read(directory, path, content, sizeof(content));
	return sfit_number_at(content);
}

double sfit_cgroup_value(int directory, const char *path, const char *key)
{
	char content[SMALL_FILE_SIZE];

	sfit_cgroup_read(directory, path, content, sizeof(content));
	return sfit_value_of(content, key);
}

bool sfit_cgroup_write(int directory, const char *path, const char *text)
{
	sfit_auto_fd fd = openat(directory, path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	return fd >= 0 && sfit_file_write_fd(fd, text, strlen(text));
}

void sfit_cgroup_leave_limits(const char *cgroup_root)
{
	sfit_auto_fd root = sfit_cgroup_open_directory(AT_FDCWD, cgroup_root);

	sfit_cgroup_write(root, "memory/tasks", "0");
	sfit_cgroup_write(root, "cpu/tasks", "0");
}

double sfit_cgroup_held(const char *stat, bool unified)
{
	static const char *const in_some_kernels[] = {
		"kernel_stack", "pagetables",	      "percpu",	 "sock",
		"vmalloc",	"slab_unreclaimable", "hugetlb",
	};
	double held;

	if (!unified)
		return sfit_value_of(stat, "total_active_anon") +
		       sfit_value_of(stat, "total_inactive_anon") +
		       sfit_value_of(stat, "total_unevictable");
	held = sfit_value_of(stat, "active_anon") + sfit_value_of(stat, "inactive_anon") +
	       sfit_value_of(stat, "unevictable");
	for (size_t i = 0; i < SFIT_COUNT(in_some_kernels); i++)
		held += fmax(sfit_value_of(stat, in_some_kernels[i]), 0);
	return held;
}

struct walk {
	sfit_cgroup_visitor *visit;
	void *context;
	unsigned visits;
};

static void walk_from(int parent, const char *name, unsigned depth, struct walk *walk)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!directory) {
		sfit_close(fd);
		return;
	}
	walk->visit(fd, walk->context);
	while (depth < MAX_WALK_DEPTH && walk->visits < MAX_WALK_VISITS &&
	       (entry = readdir(directory))) {
		if (entry->d_type != DT_DIR || entry->d_name[0] == '.')
			continue;
		walk->visits++;
		walk_from(fd, entry->d_name, depth + 1, walk);
	}
	closedir(directory);
}

void sfit_cgroup_walk(int parent, const char *path, sfit_cgroup_visitor *visit, void *context)
{
	walk_from(parent, path, 0, &(struct walk){visit, context, 0});
}

static void add_kills(int directory, void *sum)
{
	const double kills = sfit_cgroup_value(directory, "memory.oom_control", "oom_kill");

	if (!isnan(kills))
		*(double *)sum = fmax(*(double *)sum, 0) + kills;
}

// v1 counts a kill only in the cgroup of the killed process, and v2 also in its parents.
double sfit_cgroup_oom_kills(int parent, const char *path, bool unified)
{
	sfit_auto_fd directory = unified ? sfit_cgroup_open_directory(parent, path) : -1;
	double kills = NAN;

	if (unified)
		kills = sfit_cgroup_value(directory, "memory.events", "oom_kill");
	else
		sfit_cgroup_walk(parent, path, add_kills, &kills);
	return kills;
}

// Whether a cgroup of v1 has reached its limit; also true if memory.failcnt is missing. Linux 6.18
// leaves memory.memsw.failcnt at 0, so the peak with swap is compared with its limit. A charge that
// causes an OOM kill is at most eight pages, so the peak can be that much below the limit.
static bool has_failed_a_charge(int directory)
{
	const double room = sfit_cgroup_number(directory, "memory.memsw.limit_in_bytes") -
			    sfit_cgroup_number(directory, "memory.memsw.max_usage_in_bytes");

	return sfit_cgroup_number(directory, "memory.failcnt") != 0 ||
	       room < 8.0 * (double)sysconf(_SC_PAGESIZE);
}

bool sfit_cgroup_hit_own_limit(int job, int step, bool unified)
{
	return unified ? sfit_cgroup_value(job, "memory.events", "oom") != 0
		       : has_failed_a_charge(job) || has_failed_a_charge(step);
}
