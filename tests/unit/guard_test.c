// SPDX-License-Identifier: GPL-2.0-or-later
// The guard's choices, on a made-up cgroup v2 pool of 800M. It evicts above 736M.
#include "common/lending/guard.h"
#include "common/lending/stop.h"
#include "common/util/clock.h"
#include "tests/unit/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

enum { YOUNG = 1, OLD = 2 };

static int jobs;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name
void __wrap_sfit_stop_job(int directory, const struct sfit_watched_job *job,
			  enum sfit_stop_reason reason);
void __wrap_sfit_stop_job(int directory, const struct sfit_watched_job *job,
			  enum sfit_stop_reason reason)
{
	sfit_watched_set_stopped(directory, job->job_id, reason);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// In MiB. The kernel can be 2 s late with `anon`, but not with `current`.
static void show(const char *cgroup, long long anon, long long current)
{
	char path[64], content[96];

	snprintf(path, sizeof(path), "%s/memory.stat", cgroup);
	snprintf(content, sizeof(content), "active_anon %lld\ninactive_anon 0\nunevictable 0\n",
		 anon << 20);
	put_file(path, content);
	snprintf(path, sizeof(path), "%s/memory.current", cgroup);
	snprintf(content, sizeof(content), "%lld\n", current << 20);
	put_file(path, content);
}

static void start_borrower(uint32_t job_id)
{
	struct sfit_watched_job job = {.job_id = job_id,
				       .began_ms = sfit_clock_ms() - (int64_t)job_id * 1000,
				       .cpus = 1,
				       .limit = 600,
				       .reservation = 100,
				       .pool_size = 800,
				       .unified = true};

	snprintf(job.cgroup, sizeof(job.cgroup), "pool/job_%u", job_id);
	assert_int_equal(mkdir(job.cgroup, 0700), 0);
	show(job.cgroup, 200, 200);
	assert_true(sfit_watched_add(jobs, &job) >= 0);
	assert_true(sfit_guard_begin(jobs, &job));
}

static void look(void)
{
	sfit_auto_text log = {0};

	sfit_guard_look(jobs, &log);
}

static void evict_the_young_job(void)
{
	assert_int_equal(chdir(scratch), 0);
	assert_int_equal(mkdir("pool", 0700), 0);
	put_file("pool/memory.high", "max\n");
	assert_int_equal(mkdir("jobs", 0700), 0);
	jobs = open("jobs", O_RDONLY | O_DIRECTORY);
	start_borrower(YOUNG);
	start_borrower(OLD);
	show("pool", 730, 799);
	look();
	assert_int_equal(sfit_watched_stopped(jobs, YOUNG), SFIT_NOT_STOPPED);
	show("pool", 760, 799);
	look();
	assert_int_equal(sfit_watched_stopped(jobs, YOUNG), SFIT_STOPPED_BY_GUARD);
	assert_int_equal(sfit_watched_stopped(jobs, OLD), SFIT_NOT_STOPPED);
}

TEST(a_late_memory_stat_evicts_no_second_job)
{
	evict_the_young_job();
	// The young job's pages are unmapped, and then they come free.
	show("pool/job_1", 0, 200);
	look();
	show("pool/job_1", 0, 0);
	show("pool", 760, 599);
	look();
	assert_int_equal(sfit_watched_stopped(jobs, OLD), SFIT_NOT_STOPPED);
}

TEST(a_second_job_is_evicted_once_the_others_have_taken_the_room)
{
	evict_the_young_job();
	show("pool/job_1", 0, 30);
	show("pool", 760, 799);
	look();
	assert_int_equal(sfit_watched_stopped(jobs, OLD), SFIT_STOPPED_BY_GUARD);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_late_memory_stat_evicts_no_second_job),
		SCRATCH_TEST(a_second_job_is_evicted_once_the_others_have_taken_the_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
