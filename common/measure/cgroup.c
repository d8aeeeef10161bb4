// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/cgroup.h"

#include "common/util/file.h"
#include "common/util/span.h"
#include "common/measure/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTERN_STEP "step_extern"
#define CONTENT_SIZE 8192
#define MAX_CPUSET_LENGTH 65536

// Users can make cgroups of their own below a step, and any number of processes.
#define MAX_WALK_DEPTH 4
#define MAX_WALK_VISITS 4096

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
	double lives[CONTROLLER_COUNT];
	double page_size;
	struct sfit_text cpuset;
	struct sfit_text cpuacct_path; // v1's directory of the job
	char content[CONTENT_SIZE];
};

static int open_path(const struct sfit_text *path)
{
	return path->failed ? -1 : open(sfit_text_str(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// Before Linux 6.12 the file is read-only. A captured copy, unlike the kernel's, has a size.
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

	// The low bits tell lives apart, and fit in a double.
	if (fstat(directory, &status) == 0)
		cgroup->lives[controller] = (uint32_t)status.st_ino;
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

// Leaves `content` empty if the file cannot be read.
static void read_content(int fd, char *content, size_t size)
{
	ssize_t length = fd < 0 ? -1 : TEMP_FAILURE_RETRY(pread(fd, content, size - 1, 0));

	content[length > 0 ? length : 0] = '\0';
}

static double number_at(const char *text)
{
	return *text >= '0' && *text <= '9' ? (double)strtoull(text, NULL, 10) : NAN;
}

// The number on the line "KEY NUMBER".
static double value_of(const char *content, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = content; (at = strstr(at, key)); at += length)
		if ((at == content || at[-1] == '\n') && at[length] == ' ')
			return number_at(at + length + 1);
	return NAN;
}

// For the keys that only some kernels have.
static double or_zero(double value)
{
	return fmax(value, 0);
}

static const char *load(struct sfit_cgroup *cgroup, enum file file)
{
	read_content(cgroup->fds[file], cgroup->content, sizeof(cgroup->content));
	return cgroup->content;
}

static double load_number(struct sfit_cgroup *cgroup, enum file file)
{
	return number_at(load(cgroup, file));
}

// From 25.05 the extern step has no cpuacct cgroup, so the job's comes and goes with its other
// steps.
static double load_cpuacct(struct sfit_cgroup *cgroup)
{
	double usage = load_number(cgroup, CPU);
	int directory = sfit_known(usage) ? -1 : open_path(&cgroup->cpuacct_path);

	if (directory < 0)
		return usage;
	sfit_close(cgroup->fds[CPU]);
	open_controller(cgroup, directory, CPUACCT);
	close(directory);
	return load_number(cgroup, CPU);
}

// The first line is "some avg10=... total=MICROSECONDS".
static double load_pressure(struct sfit_cgroup *cgroup, enum file file)
{
	const char *total = strstr(load(cgroup, file), "total=");

	return total ? number_at(total + strlen("total=")) / 1e6 : NAN;
}

// Comes straight after memory.stat. Pages in the swap cache are on the anonymous lists too.
static void reconcile(struct sfit_cgroup *cgroup, struct sfit_sample *sample, double swap_cached)
{
	sample->unexplained = load_number(cgroup, USAGE) - sample->held - sample->cache;
	sample->held += or_zero(sample->swap - or_zero(swap_cached));
}

static void sample_v1(struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	// v1 does not split kernel memory. What grows large, such as dentries, is reclaimable.
	double kernel = or_zero(load_number(cgroup, KERNEL));
	const char *stat = load(cgroup, STAT);

	sample->swap = value_of(stat, "total_swap");
	sample->held = value_of(stat, "total_active_anon") + value_of(stat, "total_inactive_anon") +
		       value_of(stat, "total_unevictable");
	sample->cache = value_of(stat, "total_active_file") +
			value_of(stat, "total_inactive_file") + kernel;
	sample->shmem = value_of(stat, "total_shmem");
	sample->in_rss = value_of(stat, "total_mapped_file");
	sample->faulted = value_of(stat, "total_pgfault") * cgroup->page_size;
	sample->refault = value_of(stat, "total_workingset_refault_file") * cgroup->page_size;
	reconcile(cgroup, sample, value_of(stat, "total_swapcached"));
	sample->cputime = load_cpuacct(cgroup) / 1e9;
}

static void sample_v2(struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	static const char *const also_held[] = {
		"kernel_stack", "pagetables",	      "percpu",	 "sock",
		"vmalloc",	"slab_unreclaimable", "hugetlb",
	};
	// A huge page replaces one page of page-table entries, which are 8 bytes each.
	double huge_page_size = cgroup->page_size * cgroup->page_size / 8;
	const char *stat;

	sample->swap = load_number(cgroup, SWAP);
	stat = load(cgroup, STAT);
	sample->held = value_of(stat, "active_anon") + value_of(stat, "inactive_anon") +
		       value_of(stat, "unevictable");
	for (size_t i = 0; i < SFIT_COUNT(also_held); i++)
		sample->held += or_zero(value_of(stat, also_held[i]));
	sample->cache = value_of(stat, "active_file") + value_of(stat, "inactive_file") +
			or_zero(value_of(stat, "slab_reclaimable"));
	sample->shmem = value_of(stat, "shmem");
	sample->in_rss = value_of(stat, "file_mapped");
	sample->faulted = value_of(stat, "pgfault") * cgroup->page_size +
			  or_zero(value_of(stat, "thp_fault_alloc")) * huge_page_size;
	// Linux 5.9 split this key in two.
	sample->refault = cgroup->page_size * fmax(value_of(stat, "workingset_refault_file"),
						   value_of(stat, "workingset_refault"));
	reconcile(cgroup, sample, value_of(stat, "swapcached"));
	sample->oom = value_of(load(cgroup, EVENTS), "oom_kill");
	sample->cputime = value_of(load(cgroup, CPU), "usage_usec") / 1e6;
}

void sfit_cgroup_sample(struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	sfit_figures_clear(sample->figure);
	// Peaks come first, so that cache which grows meanwhile is never taken for a spike.
	sample->peak = load_number(cgroup, PEAK);
	sample->recent_peak = load_number(cgroup, RECENT_PEAK);
	(cgroup->unified ? sample_v2 : sample_v1)(cgroup, sample);
	sample->mapped = sample->in_rss - fmin(sample->in_rss, sample->shmem);
	// A write restarts the peak for that descriptor alone. It comes last, so that cache which
	// shrinks meanwhile is not taken for one either.
	if (sfit_known(sample->recent_peak) && write(cgroup->fds[RECENT_PEAK], "0", 1) != 1)
		sample->recent_peak = NAN;

	// "No limit" is "max" on v2, and nearly 2^63 on v1.
	sample->limit = load_number(cgroup, LIMIT);
	if (sample->limit > 1e17)
		sample->limit = NAN;
	sample->cpu_pressure = load_pressure(cgroup, CPU_WAIT);
	sample->mem_pressure = load_pressure(cgroup, MEMORY_WAIT);
	sample->memory_life = sfit_known(sample->held) ? cgroup->lives[MEMORY] : NAN;
	sample->cpu_life = sfit_known(sample->cputime) ? cgroup->lives[CPUACCT] : NAN;
}

struct walk {
	void (*visit)(int directory, struct walk *walk);
	unsigned visits;
	double found;
	struct sfit_processes processes;
};

// Visits a cgroup and those below it.
static void walk_from(int parent, const char *name, unsigned depth, struct walk *walk)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!directory) {
		sfit_close(fd);
		return;
	}
	walk->visit(fd, walk);
	while (depth < MAX_WALK_DEPTH && walk->visits < MAX_WALK_VISITS &&
	       (entry = readdir(directory))) {
		if (entry->d_type != DT_DIR || entry->d_name[0] == '.')
			continue;
		walk->visits++;
		walk_from(fd, entry->d_name, depth + 1, walk);
	}
	closedir(directory);
}

static void read_file(int directory, const char *path, char *content, size_t size)
{
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);

	read_content(fd, content, size);
	sfit_close(fd);
}

static void add_kills(int directory, struct walk *walk)
{
	char content[128];

	read_file(directory, "memory.oom_control", content, sizeof(content));
	if (sfit_known(value_of(content, "oom_kill")))
		walk->found = or_zero(walk->found) + value_of(content, "oom_kill");
}

double sfit_cgroup_step_oom(const struct sfit_cgroup *cgroup)
{
	struct walk walk = {.visit = add_kills, .found = NAN};

	walk_from(cgroup->fds[STEP], ".", 0, &walk);
	return walk.found;
}

static void add_processes(int directory, struct walk *walk)
{
	struct sfit_text pids = {0};

	sfit_file_read(directory, "cgroup.procs", MAX_WALK_VISITS * sizeof("4194304"), &pids);
	for (char *rest = pids.data, *pid;
	     walk->visits < MAX_WALK_VISITS && (pid = strsep(&rest, "\n")) && rest; walk->visits++)
		sfit_processes_add(&walk->processes, "/proc", pid);
	sfit_text_free(&pids);
}

void sfit_cgroup_sample_processes(const struct sfit_cgroup *cgroup, struct sfit_sample *sample)
{
	struct walk walk = {.visit = add_processes};

	walk_from(cgroup->fds[JOB], ".", 0, &walk);
	sample->mapped = fmax(sample->mapped, sfit_positive(walk.processes.most_mapped));
	sample->threads = sfit_processes_threads(&walk.processes);
	sample->read = sfit_positive(walk.processes.read);
	sample->written = sfit_positive(walk.processes.written);
}

const char *sfit_cgroup_cpuset(const struct sfit_cgroup *cgroup)
{
	return sfit_text_str(&cgroup->cpuset);
}

// Where a process is: a path such as "/slurm/uid_1/job_2", and a name such as "step_0".
struct place {
	struct sfit_span job;
	struct sfit_span step;
	bool unified;
};

static bool starts_with(struct sfit_span name, const char *prefix)
{
	return name.length > strlen(prefix) && memcmp(name.start, prefix, strlen(prefix)) == 0;
}

// The last "step_" is Slurm's: the name of a node, which may start likewise, comes earlier.
// Under v1's freezer, slurmstepd stands in the job's cgroup itself.
static void find_in_line(struct sfit_span line, struct place *place)
{
	bool unified = sfit_span_is(sfit_span_cut(&line, ':'), "0");
	const char *path;

	sfit_span_cut(&line, ':');
	for (path = line.start; line.length;) {
		struct sfit_span name = sfit_span_cut(&line, '/');
		size_t before = (size_t)(name.start - path);

		if (starts_with(name, "step_") && before > 1)
			*place = (struct place){{path, before - 1}, name, unified};
		else if (starts_with(name, "job_") && !line.length && !place->step.length)
			*place = (struct place){{path, before + name.length}, {0}, unified};
	}
}

// Slurm gives a job the same path under every v1 controller, but puts the extern step's process
// under only some, so one line serves for all.
static bool find_place(const char *membership, struct place *place)
{
	struct sfit_span rest = {membership, strlen(membership)};

	*place = (struct place){0};
	while (rest.length && !place->step.length)
		find_in_line(sfit_span_cut(&rest, '\n'), place);
	if (!place->step.length)
		place->step = (struct sfit_span){EXTERN_STEP, strlen(EXTERN_STEP)};
	return place->job.length;
}

static void add_job_path(struct sfit_text *path, const char *root, const struct place *place,
			 enum controller controller)
{
	sfit_text_printf(path, "%s/%s%.*s/", root,
			 place->unified ? "" : controller_names[controller], (int)place->job.length,
			 place->job.start);
}

static int open_directory(const char *root, const struct place *place, enum controller controller,
			  struct sfit_span below)
{
	struct sfit_text path = {0};
	int fd;

	add_job_path(&path, root, place, controller);
	sfit_text_add_bytes(&path, below.start, below.length);
	fd = open_path(&path);
	sfit_text_free(&path);
	return fd;
}

struct sfit_cgroup *sfit_cgroup_open(const char *root, const char *membership,
				     struct sfit_text *why)
{
	struct sfit_cgroup *cgroup;
	struct place place;

	if (!find_place(membership, &place)) {
		sfit_fail(why, "the step is in no cgroup of its own");
		return NULL;
	}
	cgroup = calloc(1, sizeof(*cgroup));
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
