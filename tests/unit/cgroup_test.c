// SPDX-License-Identifier: GPL-2.0-or-later
// The reader on captured cgroups. Their job had a process killed for memory, and then held 50 MiB,
// had 30 in tmpfs and had written a file of 100.
#include "common/util/file.h"
#include "common/measure/cgroup.h"
#include "common/measure/processes.h"
#include "tests/unit/figures.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define CAPTURES SFIT_SOURCE_DIR "/tests/data/cgroups"
#define V1_JOB "/slurm_n1/uid_64102/job_1"
#define V2_JOB "/system.slice/n1_slurmstepd.scope/job_1"

static int mirror_entry(const char *path, const struct stat *status, int kind, struct FTW *at)
{
	const char *relative = path + strlen(CAPTURES "/");

	(void)status;
	if (at->level == 0)
		return 0;
	return kind == FTW_D ? mkdir(relative, 0700) : symlink(path, relative);
}

// Makes "v1" and "v2" in the working directory, for a test to alter.
static void mirror_captures(void)
{
	assert_int_equal(chdir(scratch), 0);
	assert_int_equal(nftw(CAPTURES, mirror_entry, 16, 0), 0);
}

static struct sfit_cgroup *open_capture(const char *root)
{
	struct sfit_text path = {0}, membership = {0};
	struct sfit_cgroup *cgroup;

	sfit_text_printf(&path, "%s/membership", root);
	assert_true(sfit_file_read(AT_FDCWD, path.data, 4096, &membership));
	cgroup = sfit_cgroup_open(root, membership.data, NULL);
	assert_non_null(cgroup);
	sfit_text_free(&path);
	sfit_text_free(&membership);
	return cgroup;
}

static struct sfit_sample sample_capture(const char *root)
{
	struct sfit_cgroup *cgroup = open_capture(root);
	struct sfit_sample sample;

	sfit_cgroup_sample(cgroup, &sample);
	sfit_cgroup_close(cgroup);
	return sample;
}

// The capture caught memory.stat while it was 18 MiB behind.
TEST(v1_is_read)
{
	struct sfit_cgroup *cgroup;
	struct sfit_sample sample;

	mirror_captures();
	sample = sample_capture("v1");
	assert_figure(sample.held, 65507328 + 16384);
	assert_figure(sample.cache, 104865792 + 835584);
	assert_figure(sample.unexplained, 190832640 - sample.held - sample.cache);
	assert_figure(sample.shmem, 30 * MIB);
	assert_figure(sample.peak, 1000 * MIB);
	assert_figure(sample.limit, 1000 * MIB);
	assert_figure(sample.cputime, 2.826573027);
	assert_figure(sample.recent_peak, NAN);
	assert_figure(sample.cpu_pressure, NAN);
	assert_figure(sample.oom, NAN);

	cgroup = open_capture("v1");
	sfit_cgroup_step_oom(cgroup, &sample.oom, &(bool){false});
	assert_figure(sample.oom, 1);
	sfit_cgroup_close(cgroup);
}

TEST(v1_without_cpuacct_or_a_limit)
{
	struct sfit_sample sample;

	mirror_captures();
	assert_int_equal(rename("v1/cpuacct", "elsewhere"), 0);
	put_file("v1/memory" V1_JOB "/memory.limit_in_bytes", "9223372036854771712\n");
	sample = sample_capture("v1");
	assert_figure(sample.cputime, NAN);
	assert_figure(sample.cpu_inode, NAN);
	assert_figure(sample.limit, NAN);
	assert_figure(sample.peak, 1000 * MIB);
}

static bool v1_kill_is_own(const char *peak_with_swap)
{
	struct sfit_cgroup *cgroup;
	double kills;
	bool is_own;

	put_file("v1/memory" V1_JOB "/memory.memsw.max_usage_in_bytes", peak_with_swap);
	cgroup = open_capture("v1");
	sfit_cgroup_step_oom(cgroup, &kills, &is_own);
	sfit_cgroup_close(cgroup);
	assert_figure(kills, 1);
	return is_own;
}

TEST(v1_tells_whose_limit_killed_where_the_kernel_counts_no_failed_charge)
{
	mirror_captures();
	put_file("v1/memory" V1_JOB "/memory.failcnt", "0\n");
	put_file("v1/memory" V1_JOB "/step_batch/memory.failcnt", "0\n");
	put_file("v1/memory" V1_JOB "/memory.memsw.failcnt", "0\n");
	put_file("v1/memory" V1_JOB "/memory.memsw.limit_in_bytes", "104857600\n");
	assert_true(v1_kill_is_own("104857600\n"));
	assert_true(v1_kill_is_own("104853504\n"));
	assert_false(v1_kill_is_own("94371840\n"));
}

TEST(v1_cpuacct_is_found_when_made_later_or_anew)
{
	static const char usage[] = "v1/cpuacct" V1_JOB "/cpuacct.usage";
	struct sfit_sample first, second;
	struct sfit_cgroup *cgroup;

	mirror_captures();
	put_file(usage, "2000000000\n");
	assert_int_equal(rename("v1/cpuacct", "elsewhere"), 0);
	cgroup = open_capture("v1");
	assert_int_equal(rename("elsewhere", "v1/cpuacct"), 0);
	sfit_cgroup_sample(cgroup, &first);
	assert_figure(first.cputime, 2);

	// The file of a cgroup that has been removed gives nothing.
	assert_int_equal(truncate(usage, 0), 0);
	assert_int_equal(rename("v1/cpuacct" V1_JOB, "removed"), 0);
	assert_int_equal(mkdir("v1/cpuacct" V1_JOB, 0700), 0);
	put_file(usage, "3000000000\n");
	sfit_cgroup_sample(cgroup, &second);
	assert_figure(second.cputime, 3);
	assert_true(fabs(second.cpu_inode - first.cpu_inode) > 0);
	sfit_cgroup_close(cgroup);
}

TEST(v2_is_read)
{
	struct sfit_sample sample;

	mirror_captures();
	sample = sample_capture("v2");
	assert_in_range(sample.held, 80 * MIB, 84 * MIB);
	assert_in_range(sample.cache, 100 * MIB, 106 * MIB);
	assert_true(fabs(sample.unexplained) < MIB);
	assert_figure(sample.peak, 1000 * MIB);
	assert_figure(sample.oom, 1);
	assert_figure(sample.cputime, 27.284602);
	assert_figure(sample.cpu_pressure, 3.209686);
	assert_figure(sample.mem_pressure, 0.595180);
	assert_true(sample.faulted > 1000 * MIB);
}

TEST(v2_without_memory_peak_or_pressure_or_a_limit)
{
	struct sfit_sample sample;

	mirror_captures();
	assert_int_equal(unlink("v2" V2_JOB "/memory.peak"), 0);
	assert_int_equal(unlink("v2" V2_JOB "/cpu.pressure"), 0);
	put_file("v2" V2_JOB "/memory.max", "max\n");
	sample = sample_capture("v2");
	assert_figure(sample.peak, NAN);
	assert_figure(sample.recent_peak, NAN);
	assert_figure(sample.cpu_pressure, NAN);
	assert_figure(sample.limit, NAN);
	assert_in_range(sample.held, 80 * MIB, 84 * MIB);
}

TEST(swapped_memory_is_still_held)
{
	struct sfit_sample resident, swapped;

	mirror_captures();
	resident = sample_capture("v2");
	put_file("v2" V2_JOB "/memory.swap.current", "104857600\n");
	swapped = sample_capture("v2");
	assert_figure(swapped.held, resident.held + 100 * MIB);
	assert_figure(swapped.unexplained, resident.unexplained);
}

TEST(the_job_is_found_however_slurm_names_it)
{
	static const char *const cases[][2] = {
		{"v2", "0::" V2_JOB "/step_extern/slurm\n"},
		{"v2", "0::/step_1_slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0\n"},
		{"v1", "5:cpu,cpuacct:/\n4:memory:" V1_JOB "/step_batch\n0::/system.slice\n"},
		{"v1", "6:freezer:" V1_JOB "\n4:memory:/\n0::/\n"},
	};

	mirror_captures();
	assert_int_equal(mkdir("v2/step_1_slurmstepd.scope", 0700), 0);
	assert_int_equal(symlink(".." V2_JOB, "v2/step_1_slurmstepd.scope/sEKNKTV3WPV500"), 0);
	put_file("v2" V2_JOB "/cpuset.cpus", "0-1,8\n");
	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		struct sfit_cgroup *cgroup = sfit_cgroup_open(cases[i][0], cases[i][1], NULL);
		struct sfit_sample sample;

		assert_non_null(cgroup);
		sfit_cgroup_sample(cgroup, &sample);
		assert_true(sample.cputime > 1 && sample.held > MIB);
		assert_string_equal(sfit_cgroup_cpuset(cgroup), i < 2 ? "0-1,8" : "");
		sfit_cgroup_close(cgroup);
	}
}

TEST(a_process_outside_any_job_has_no_cgroup)
{
	struct sfit_text why = {0};

	mirror_captures();
	assert_null(sfit_cgroup_open("v2", "0::/system.slice/slurmd.service\n", &why));
	assert_contains(why.data, "in no cgroup of its own");
	assert_null(sfit_cgroup_open("v2", "0::/job_2/step_0\n", &why));
	assert_contains(why.data, "the cgroup /job_2 under v2 counts neither");
	sfit_text_free(&why);
}

static void put_stat(const char *directory, double seconds)
{
	char path[64], line[128];
	double ticks = seconds * (double)sysconf(_SC_CLK_TCK);

	mkdir(directory, 0700);
	snprintf(path, sizeof(path), "%s/stat", directory);
	snprintf(line, sizeof(line),
		 "7 (a) b 9) R 1 7 7 0 -1 4194304 90 0 0 0 %.0f %.0f 800 900 20\n", ticks * 0.8,
		 ticks * 0.2);
	put_file(path, line);
}

// Adds a process whose threads have used `seconds`, and the first of them `first`.
static void add_process(struct sfit_processes *all, int threads, double seconds, double first)
{
	char status[64];

	put_stat("7", seconds);
	mkdir("7/task", 0700);
	put_stat("7/task/7", first);
	snprintf(status, sizeof(status), "Name:\ta\nRssFile:\t  2048 kB\nThreads:\t%d\n", threads);
	put_file("7/status", status);
	sfit_processes_add(all, ".", "7");
}

TEST(threads_count_by_the_work_that_they_did)
{
	struct sfit_processes ranks = {0}, pool = {0}, serial = {0};

	assert_int_equal(chdir(scratch), 0);
	for (int i = 0; i < 4; i++)
		add_process(&ranks, 3, 10, 10);
	assert_figure(sfit_processes_threads(&ranks), 4);
	assert_figure(ranks.most_mapped, 2 * MIB);

	add_process(&pool, 9, 80, 0);
	assert_figure(sfit_processes_threads(&pool), 8);

	sfit_processes_add(&serial, ".", "8");
	add_process(&serial, 1, 0.1, 0.1);
	assert_figure(sfit_processes_threads(&serial), NAN);
	add_process(&serial, 64, 10.9, 10);
	assert_figure(sfit_processes_threads(&serial), 1.1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(v1_is_read),
		SCRATCH_TEST(v1_without_cpuacct_or_a_limit),
		SCRATCH_TEST(v1_tells_whose_limit_killed_where_the_kernel_counts_no_failed_charge),
		SCRATCH_TEST(v1_cpuacct_is_found_when_made_later_or_anew),
		SCRATCH_TEST(v2_is_read),
		SCRATCH_TEST(v2_without_memory_peak_or_pressure_or_a_limit),
		SCRATCH_TEST(swapped_memory_is_still_held),
		SCRATCH_TEST(the_job_is_found_however_slurm_names_it),
		SCRATCH_TEST(a_process_outside_any_job_has_no_cgroup),
		SCRATCH_TEST(threads_count_by_the_work_that_they_did),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
