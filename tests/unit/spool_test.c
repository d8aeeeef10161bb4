// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/file.h"
#include "common/measure/finish.h"
#include "tests/unit/figures.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// As release 1.0 wrote it, with the remains of a longer line after it.
static const char stored_tally[] =
	"sfit-tally1 boot=1 began=1000.250000 uptime=50.000000 sampled=60.500000 runtime=10.400000 "
	"steps=2 open_steps=0 sampler_rank=2 limit=1048576000 cpus=2 cores=2 cpuset_threads=2 "
	"cpuset_cores=1 "
	"last.memory_life=81 last.cpu_life=82 last.held=0 last.cache=4096 last.unexplained=0 "
	"last.peak=631644160 last.limit=1048576000 last.faulted=630000000 last.refault=0 "
	"last.oom=0 "
	"last.cputime=2.411000 last.cpu_wait=0.000000 last.memory_wait=0.000000 need.polled=4096 "
	"need.inferred=630333440 need.faulted=630000000 need.room=630333440 need.upper=631644160 "
	"need.mapped=0 need.cache_growth=4096 need.largest_rss=630000000 need.file_traffic=4096 "
	"need.discarded=0 peak=631644160 swap=0 refault=0 oom=0 cputime=2.411000 busiest=0.570000 "
	"busy_since=60.000000 busy_cputime=2.400000\n00000\n";

static struct sfit_spool spool;
static struct sfit_text why;

static void open_spool(void)
{
	assert_int_equal(chdir(scratch), 0);
	sfit_text_free(&why);
	assert_true(sfit_spool_open(&spool, "spool", &why));
}

static struct sfit_node_report read_outbox(const char *name)
{
	struct sfit_text line = {0};
	struct sfit_node_report report;

	assert_true(sfit_file_read(spool.outbox_fd, name, SFIT_NODE_REPORT_MAX_LENGTH, &line));
	assert_int_equal(sfit_node_report_parse(line.data, line.length, &report, NULL),
			 SFIT_LINE_OK);
	sfit_text_free(&line);
	return report;
}

// Ends job 7, and returns what reached the outbox.
static struct sfit_node_report finish(void)
{
	struct sfit_node_report report;

	sfit_node_report_init(&report);
	report.job_id = 7;
	report.ended = 1011;
	strcpy(report.node, "n1");
	assert_true(sfit_finish_job(&spool, &report, true, &why));
	assert_int_equal(access("spool/running/7", F_OK), -1);
	report = read_outbox("7.1011000");
	sfit_spool_close(&spool);
	return report;
}

static bool add_step(struct sfit_tally *tally, void *context)
{
	(void)context;
	tally->steps++;
	return true;
}

TEST(the_path_follows_slurmd_spool_dir)
{
	struct sfit_text path = {0};

	sfit_spool_path("/spool/%h/%n/100%", "n1", "host", &path);
	assert_string_equal(path.data, "/spool/host/n1/100%/sfit");
	sfit_text_free(&path);
}

TEST(a_stored_tally_becomes_a_report)
{
	struct sfit_text line = {0};
	struct sfit_node_report report;
	struct sfit_tally tally;

	assert_true(sfit_tally_parse(stored_tally, strlen(stored_tally), &tally, NULL));
	sfit_tally_format(&tally, &line);
	assert_has_words(line.data, stored_tally);

	open_spool();
	put_file("spool/running/7", stored_tally);
	report = finish();
	sfit_text_truncate(&line, 0);
	sfit_node_report_format(&report, &line);
	assert_has_words(line.data,
			 "sfit-report1 job=7 node=n1 began=1000.250 ended=1011.000 steps=2 "
			 "runtime=10.400 span=10.500 cpus=2 cores=1 limit=1048576000 "
			 "need=630333440 peak=631644160 swap=0 refault=0 oom=0 cputime=2.411 "
			 "busiest=0.570 accuracy=exact");
	sfit_text_free(&line);
}

TEST(no_tally_means_idle)
{
	struct sfit_node_report report;

	open_spool();
	report = finish();
	assert_figure(report.steps, 0);
	assert_figure(report.cputime, 0);
	assert_true(fabs(report.since - sfit_moment_now().unix_time) < 3600);
}

TEST(an_unusable_tally_means_unknown)
{
	static const char *const cases[][2] = {
		{"", "not written in full"},
		{"sfit-tally1 began=1 sampled=2 steps=1 cputime=1", "not written in full"},
		{"sfit-tally1 cputime=1\n", "lacks its times"},
		{"sfit-tally2 began=1\n", "sfit-tally2"},
		{"garbage\n", "not a tally"},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		struct sfit_node_report report;

		open_spool();
		put_file("spool/running/7", cases[i][0]);
		report = finish();
		assert_figure(report.steps, NAN);
		assert_figure(report.cputime, NAN);
		assert_contains(sfit_text_str(&why), cases[i][1]);
	}
}

TEST(a_second_epilog_does_not_take_the_node_for_idle)
{
	open_spool();
	put_file("spool/outbox/7.1000", "");
	assert_figure(finish().steps, NAN);
}

static struct sfit_node_report report_after(struct sfit_sample first, double held, double gaps,
					    double open_steps)
{
	struct sfit_sample later = first;
	struct sfit_node_report report;
	struct sfit_tally tally;

	later.held += held;
	later.faulted += held;
	later.peak = fmax(first.peak, later.held);
	later.cputime += 2;
	sfit_tally_init(&tally, (struct sfit_moment){0, 0});
	sfit_tally_set_baseline(&tally, &first);
	sfit_tally_add_sample(&tally, &first, 0, false);
	sfit_tally_add_sample(&tally, &later, 10, false);
	tally.runtime = 10;
	tally.gaps = gaps;
	tally.open_steps = open_steps;
	sfit_node_report_init(&report);
	sfit_tally_report(&tally, &report);
	return report;
}

TEST(time_that_was_not_measured_is_never_exact)
{
	const struct sfit_sample fresh = {.limit = NAN, .recent_peak = NAN};
	struct sfit_node_report whole = report_after(fresh, 40 * MIB, NAN, 0);
	struct sfit_node_report gap = report_after(fresh, 40 * MIB, 1, 0);
	struct sfit_node_report cut = report_after(fresh, 40 * MIB, NAN, 1);

	assert_int_equal(whole.accuracy, SFIT_ACCURACY_EXACT);
	assert_int_equal(gap.accuracy, SFIT_ACCURACY_LOWER_BOUND);
	assert_figure(gap.cputime, 2);
	assert_int_equal(cut.accuracy, SFIT_ACCURACY_LOWER_BOUND);
	assert_figure(cut.need, 40 * MIB);
	assert_figure(cut.cputime, NAN);
	assert_figure(cut.runtime, NAN);
}

TEST(what_an_earlier_attempt_left_in_the_cgroup_is_not_counted)
{
	struct sfit_sample left = {
		.peak = 300 * MIB, .cputime = 50, .oom = 1, .limit = NAN, .recent_peak = NAN};
	struct sfit_node_report report = report_after(left, 40 * MIB, NAN, 0);

	assert_figure(report.need, 40 * MIB);
	assert_figure(report.peak, NAN);
	assert_figure(report.cputime, 2);
	assert_figure(report.oom, 0);
	assert_int_equal(report.accuracy, SFIT_ACCURACY_ESTIMATE);
	assert_int_equal(report_after(left, 400 * MIB, NAN, 0).accuracy, SFIT_ACCURACY_EXACT);

	// Its processes are still there.
	left.held = 300 * MIB;
	assert_int_equal(report_after(left, 40 * MIB, NAN, 0).accuracy, SFIT_ACCURACY_ESTIMATE);
	assert_figure(report_after(left, 40 * MIB, 1, 0).need, 40 * MIB);
}

TEST(steps_at_the_same_time_lose_no_update)
{
	open_spool();
	for (int step = 0; step < 4; step++) {
		if (fork() == 0) {
			int fd = sfit_spool_open_tally(&spool, 7, NULL);

			for (int i = 0; i < 200; i++)
				sfit_spool_update_tally(fd, add_step, NULL, NULL);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
	assert_figure(finish().steps, 800);
}

TEST(only_abandoned_tallies_are_finished_at_start)
{
	const struct timespec long_ago[2] = {{.tv_sec = 2000}, {.tv_sec = 2000}};
	int fd;

	open_spool();
	fd = sfit_spool_open_tally(&spool, 8, NULL);
	assert_true(sfit_spool_update_tally(fd, add_step, NULL, NULL));
	close(fd);
	put_file("spool/running/7", stored_tally);
	put_file("spool/running/9", "");
	assert_int_equal(utimensat(AT_FDCWD, "spool/running/9", long_ago, 0), 0);

	assert_int_equal(sfit_finish_abandoned(&spool, "n1", NULL), 2);
	assert_int_equal(access("spool/running/7", F_OK), -1);
	assert_int_equal(access("spool/running/8", F_OK), 0);
	assert_figure(read_outbox("9.2000000").steps, NAN);
	sfit_spool_close(&spool);
}

TEST(a_spool_that_others_could_change_is_refused)
{
	open_spool();
	sfit_spool_close(&spool);
	assert_int_equal(symlink("spool", "link"), 0);
	assert_false(sfit_spool_open(&spool, "link", &why));
	assert_contains(why.data, "cannot open the spool link: ");
	sfit_spool_close(&spool);

	assert_int_equal(chmod("spool/outbox", 0770), 0);
	assert_false(sfit_spool_open(&spool, "spool", &why));
	assert_contains(why.data, "the spool spool/outbox must belong to uid");
	sfit_spool_close(&spool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(the_path_follows_slurmd_spool_dir),
		SCRATCH_TEST(a_stored_tally_becomes_a_report),
		SCRATCH_TEST(no_tally_means_idle),
		SCRATCH_TEST(an_unusable_tally_means_unknown),
		SCRATCH_TEST(a_second_epilog_does_not_take_the_node_for_idle),
		cmocka_unit_test(time_that_was_not_measured_is_never_exact),
		cmocka_unit_test(what_an_earlier_attempt_left_in_the_cgroup_is_not_counted),
		SCRATCH_TEST(steps_at_the_same_time_lose_no_update),
		SCRATCH_TEST(only_abandoned_tallies_are_finished_at_start),
		SCRATCH_TEST(a_spool_that_others_could_change_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
