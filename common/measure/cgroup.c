// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/cgroup.h"

#include "common/util/file.h"
#include "common/measure/cgroup_files.h"
#include "common/measure/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONTENT_SIZE 8192
#define MAX_CPUSET_LENGTH 65536

#define MAX_PROCESSES 4096 // that one sample reads

enum controller { MEMORY, CPUACCT, CPUSET, CONTROLLER_COUNT };

static const char *const controller_names[] = {"memory", "cpuacct", "cpuset"};

enum file {
	STAT,
	USAGE,
	PEAK,
	LIMIT,
	KERNEL,
	SWAP,
	EVENTS,
	MEMORY_WAIT,
	CPU,
	CPU_WAIT,
	RECENT_PEAK, // this and the rest are opened by code of their own
	JOB,	     // the job's directory under the memory controller
	STEP,	     // the step's directory under v1's memory controller
	FILE_COUNT
};

static const struct {
	enum controller controller;
	const char *v1, *v2;
} files[FILE_COUNT] = {
	[STAT] = {MEMORY, "memory.stat", "memory.stat"},
	[USAGE] = {MEMORY, "memory.usage_in_bytes", "memory.current"},
	[PEAK] = {MEMORY, "memory.max_usage_in_bytes", "memory.peak"},
	[LIMIT] = {MEMORY, "memory.limit_in_bytes", "memory.max"},
	[KERNEL] = {MEMORY, "memory.kmem.usage_in_bytes", NULL},
	[SWAP] = {MEMORY, NULL, "memory.swap.current"},
	[EVENTS] = {MEMORY, NULL, "memory.events"},
	[MEMORY_WAIT] = {MEMORY, NULL, "memory.pressure"},
	[CPU] = {CPUACCT, "cpuacct.usage", "cpu.stat"},
	[CPU_WAIT] = {CPUACCT, NULL, "cpu.pressure"},
};

struct sfit_cgroup {
	bool unified;
	int fds[FILE_COUNT];
	double inodes[CONTROLLER_COUNT];
	double page_size;
	double extern_kills;
	struct sfit_text cpuset;
	struct sfit_text cpuacct_path; // v1's directory of the job
	char content[CONTENT_SIZE];
};

static int open_path(const struct sfit_text *path)
{
	return path->failed ? -1 : sfit_cgroup_open_directory(AT_FDCWD, sfit_text_str(path));
}

// From Linux 6.12, a write resets memory.peak. The size tells the kernel's file from a test's copy.
static void open_recent_peak(struct sfit_cgroup *cgroup, int directory)
{
	struct stat status;

	if (cgroup->unified && fstat(cgroup->fds[PEAK], &status) == 0 &&
	    (status.st_mode & S_IWUSR) && status.st_size == 0)
		cgroup->fds[RECENT_PEAK] = openat(directory, files[PEAK].v2, O_RDWR | O_CLOEXEC);
}

static void open_controller(struct sfit_cgroup *cgroup, int directory, enum controller controller)
{
	struct stat status;

	// The low bits are enough to notice a new cgroup, and fit in a double.
	if (fstat(directory, &status) == 0)
		cgroup->inodes[controller] = (uint32_t)status.st_ino;
	for (size_t i = 0; i < FILE_COUNT; i++) {
		const char *name = cgroup->unified ? files[i].v2 : files[i].v1;

		if (name && files[i].controller == controller)
			cgroup->fds[i] = openat(directory, name, O_RDONLY | O_CLOEXEC);
	}
	if (controller == MEMORY)
		open_recent_peak(cgroup, directory);
	if (controller == CPUSET &&
	    sfit_file_read(directory, "cpuset.cpus", MAX_CPUSET_LENGTH, &cgroup->cpuset))
		sfit_text_truncate(&cgroup->cpuset, strcspn(sfit_cgroup_cpuset(cgroup), "\n"));
}

// For the keys that only some kernels have.
static double or_zero(double value)
{
	return fmax(value, 0);
}

static const char *load(struct sfit_cgroup *cgroup, enum file file)
{
	sfit_cgroup_read_fd(cgroup->fds[file], cgroup->content, sizeof(cgroup->content));
	return cgroup->content;
}

static double load_number(struct sfit_cgroup *cgroup, enum file file)
{
	return sfit_number_at(load(cgroup, file));
}

// From 25.05 the extern step has no cpuacct cgroup, so the job's comes and goes with its other
// steps.
static double load_cpuacct(struct sfit_cgroup *cgroup)
{
	double usage = load_number(cgroup, CPU);
	sfit_auto_fd directory = sfit_known(usage) ? -1 : open_path(&cgroup->cpuacct_path);

	if (directory < 0)
		return usage;
	sfit_close(cgroup->fds[CPU]);
	open_controller(cgroup, directory, CPUACCT);
	return load_number(cgroup, CPU);
}

// The first line is "some avg10=... total=MICROSECONDS".
static double load_pressure(struct sfit_cgroup *cgroup, enum file file)
{
	const char *total = strstr(load(cgroup, file), "total=");

	return total ? sfit_number_at(total + strlen("total=")) / 1e6 : NAN;
}

// Call straight after reading memory.stat. Also adds swapped memory to `held`, but for the pages
// in the swap cache, which `held` has already.
static void compare_with_usage(struct sfit_cgroup *cgroup, struct sfit_sample *sample,
			       double swap_cached)
{
	sample->unexplained = load_number(cgroup, USAGE) - sample->held - sample->cache;
	sample->held += or_zero(sample->swap - or_zero(swap_cached));
}

static void sample_v1(struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	// v1 does not split kernel memory. What grows large, such as dentries, is reclaimable.
	double kernel = or_zero(load_number(cgroup, KERNEL));
	const char *stat = load(cgroup, STAT);

	sample->swap = sfit_value_of(stat, "total_swap");
	sample->held = sfit_cgroup_held(stat, false);
	sample->cache = sfit_value_of(stat, "total_active_file") +
			sfit_value_of(stat, "total_inactive_file") + kernel;
	sample->shmem = sfit_value_of(stat, "total_shmem");
	sample->in_rss = sfit_value_of(stat, "total_mapped_file");
	sample->faulted = sfit_value_of(stat, "total_pgfault") * cgroup->page_size;
	sample->refault = sfit_value_of(stat, "total_workingset_refault_file") * cgroup->page_size;
	compare_with_usage(cgroup, sample, sfit_value_of(stat, "total_swapcached"));
	sample->cputime = load_cpuacct(cgroup) / 1e9;
}

// A kill in the extern step, as of an ssh session, is not the job's.
static void count_kills_v2(struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	const int job = cgroup->fds[JOB];

	sample->oom = sfit_value_of(load(cgroup, EVENTS), "oom_kill");
	if (!(sample->oom > 0))
		return;
	cgroup->extern_kills =
		fmax(cgroup->extern_kills, sfit_cgroup_oom_kills(job, SFIT_EXTERN_STEP, true));
	sample->oom -= cgroup->extern_kills;
	if (sample->oom > 0 && !sfit_cgroup_hit_own_limit(job, -1, true)) {
		sample->node_oom = sample->oom;
		sample->oom = 0;
	}
}

static void sample_v2(struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	// A huge page replaces one page of page-table entries, which are 8 bytes each.
	double huge_page_size = cgroup->page_size * cgroup->page_size / 8;
	const char *stat;

	sample->swap = load_number(cgroup, SWAP);
	stat = load(cgroup, STAT);
	sample->held = sfit_cgroup_held(stat, true);
	sample->cache = sfit_value_of(stat, "active_file") + sfit_value_of(stat, "inactive_file") +
			or_zero(sfit_value_of(stat, "slab_reclaimable"));
	sample->shmem = sfit_value_of(stat, "shmem");
	sample->in_rss = sfit_value_of(stat, "file_mapped");
	sample->faulted = sfit_value_of(stat, "pgfault") * cgroup->page_size +
			  or_zero(sfit_value_of(stat, "thp_fault_alloc")) * huge_page_size;
	// Linux 5.9 split this key in two.
	sample->refault = cgroup->page_size * fmax(sfit_value_of(stat, "workingset_refault_file"),
						   sfit_value_of(stat, "workingset_refault"));
	compare_with_usage(cgroup, sample, sfit_value_of(stat, "swapcached"));
	count_kills_v2(cgroup, sample);
	sample->cputime = sfit_value_of(load(cgroup, CPU), "usage_usec") / 1e6;
}

void sfit_cgroup_sample(struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	sfit_figures_clear(sample->figure);
	// Read the peaks before memory.stat, so that cache which grows meanwhile is not a spike.
	sample->peak = load_number(cgroup, PEAK);
	sample->recent_peak = load_number(cgroup, RECENT_PEAK);
	(cgroup->unified ? sample_v2 : sample_v1)(cgroup, sample);
	sample->mapped = sample->in_rss - fmin(sample->in_rss, sample->shmem);
	// A write restarts the peak for that descriptor alone. Do it after memory.stat, so that
	// cache which shrinks meanwhile is not a spike.
	if (sfit_known(sample->recent_peak) && write(cgroup->fds[RECENT_PEAK], "0", 1) != 1)
		sample->recent_peak = NAN;

	// "No limit" is "max" on v2, and nearly 2^63 on v1.
	sample->limit = load_number(cgroup, LIMIT);
	if (sample->limit > 1e17)
		sample->limit = NAN;
	sample->cpu_pressure = load_pressure(cgroup, CPU_WAIT);
	sample->mem_pressure = load_pressure(cgroup, MEMORY_WAIT);
	sample->memory_inode = sfit_known(sample->held) ? cgroup->inodes[MEMORY] : NAN;
	sample->cpu_inode = sfit_known(sample->cputime) ? cgroup->inodes[CPUACCT] : NAN;
}

void sfit_cgroup_step_oom(const struct sfit_cgroup *cgroup, double *kills, bool *are_own)
{
	*kills = cgroup->unified ? NAN : sfit_cgroup_oom_kills(cgroup->fds[STEP], ".", false);
	*are_own = !(*kills > 0) ||
		   sfit_cgroup_hit_own_limit(cgroup->fds[JOB], cgroup->fds[STEP], false);
}

double sfit_cgroup_open_oom(const struct sfit_cgroup *cgroup)
{
	const int job = cgroup->fds[JOB];
	const double kills = cgroup->unified ? NAN : sfit_cgroup_oom_kills(job, ".", false);

	return kills > 0 ? kills - or_zero(sfit_cgroup_oom_kills(job, SFIT_EXTERN_STEP, false))
			 : kills;
}

struct process_walk {
	struct sfit_processes processes;
	unsigned count;
};

static void add_processes(int directory, void *context)
{
	struct process_walk *walk = context;
	sfit_auto_text pids = {0};

	sfit_file_read(directory, "cgroup.procs", MAX_PROCESSES * sizeof("4194304"), &pids);
	for (char *rest = pids.data, *pid;
	     walk->count < MAX_PROCESSES && (pid = strsep(&rest, "\n")) && rest; walk->count++)
		sfit_processes_add(&walk->processes, "/proc", pid);
}

void sfit_cgroup_sample_processes(const struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	struct process_walk walk = {0};

	sfit_cgroup_walk(cgroup->fds[JOB], ".", add_processes, &walk);
	sample->mapped = fmax(sample->mapped, sfit_positive(walk.processes.most_mapped));
	sample->threads = sfit_processes_threads(&walk.processes);
	sample->read = sfit_positive(walk.processes.read);
	sample->written = sfit_positive(walk.processes.written);
}

const char *sfit_cgroup_cpuset(const struct sfit_cgroup *cgroup)
{
	return sfit_text_str(&cgroup->cpuset);
}

static void add_job_path(struct sfit_text *path, const char *root, const struct sfit_place *place,
			 enum controller controller)
{
	sfit_text_printf(path, "%s/%s%.*s/", root,
			 place->unified ? "" : controller_names[controller], (int)place->job.length,
			 place->job.start);
}

static int open_directory(const char *root, const struct sfit_place *place,
			  enum controller controller, struct sfit_span below)
{
	sfit_auto_text path = {0};

	add_job_path(&path, root, place, controller);
	sfit_text_add_bytes(&path, below.start, below.length);
	return open_path(&path);
}

static struct sfit_cgroup *open_place(const char *root, struct sfit_place place,
				      struct sfit_text *why)
{
	struct sfit_cgroup *cgroup = calloc(1, sizeof(*cgroup));

	if (!cgroup) {
		sfit_fail(why, "out of memory");
		return NULL;
	}
	cgroup->unified = place.unified;
	cgroup->page_size = (double)sysconf(_SC_PAGESIZE);
	for (size_t i = 0; i < FILE_COUNT; i++)
		cgroup->fds[i] = -1;
	if (!place.unified) {
		cgroup->fds[STEP] = open_directory(root, &place, MEMORY, place.step);
		add_job_path(&cgroup->cpuacct_path, root, &place, CPUACCT);
	}

	for (enum controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
		int directory = open_directory(root, &place, controller, (struct sfit_span){"", 0});

		if (directory >= 0)
			open_controller(cgroup, directory, controller);
		if (controller == MEMORY)
			cgroup->fds[JOB] = directory;
		else
			sfit_close(directory);
	}
	if (cgroup->fds[STAT] >= 0 || cgroup->fds[CPU] >= 0)
		return cgroup;
	sfit_fail(why, "the cgroup %.*s under %s counts neither memory nor CPU time",
		  (int)place.job.length, place.job.start, root);
	sfit_cgroup_close(cgroup);
	return NULL;
}

struct sfit_cgroup *sfit_cgroup_open(const char *root, const char *membership,
				     struct sfit_text *why)
{
	struct sfit_place place;

	if (sfit_cgroup_find_place(membership, &place))
		return open_place(root, place, why);
	sfit_fail(why, "the step is in no cgroup of its own");
	return NULL;
}

// A step's cgroup has the same files as a job's. Its name follows the job's in the path.
struct sfit_cgroup *sfit_cgroup_open_step(const char *root, const char *membership)
{
	struct sfit_place place;

	if (!sfit_cgroup_find_place(membership, &place) ||
	    place.step.start != place.job.start + place.job.length + 1)
		return NULL;
	place.job.length += 1 + place.step.length;
	place.step.length = 0;
	return open_place(root, place, NULL);
}

void sfit_cgroup_close(struct sfit_cgroup *cgroup)
{
	if (!cgroup)
		return;
	for (size_t i = 0; i < FILE_COUNT; i++)
		sfit_close(cgroup->fds[i]);
	sfit_text_free(&cgroup->cpuset);
	sfit_text_free(&cgroup->cpuacct_path);
	free(cgroup);
}
