// SPDX-License-Identifier: GPL-2.0-or-later
// File traffic, the size of a scratch directory, and advice on --tmp.
#include "cli/report/notes.h"
#include "common/sizing/phrase.h"
#include "common/measure/processes.h"
#include "common/measure/scratch.h"
#include "common/measure/tally.h"
#include "tests/unit/figures.h"
#include "tests/unit/scratch.h"

#include <unistd.h>

TEST(slurmstepd_is_not_one_of_the_jobs_processes)
{
	static const char io[] = "rchar: 9000\nwchar: 9000\nread_bytes: 4096\nwrite_bytes: 8192\n"
				 "cancelled_write_bytes: 512\n";
	struct sfit_processes processes = {0};

	assert_int_equal(chdir(scratch) | mkdir("7", 0700), 0);
	put_file("7/io", io);
	put_file("7/stat", "7 (any) S 1 1 1 0 0 0 0 0 0 0 900 100\n");
	put_file("7/status", "Name:\tslurmstepd\nRssFile:\t9000 kB\nThreads:\t1\n");
	sfit_processes_add(&processes, ".", "7");
	put_file("7/status", "Name:\tsort\nRssFile:\t2 kB\nThreads:\t1\n");
	sfit_processes_add(&processes, ".", "7");
	assert_figure(processes.read, 4096);
	assert_figure(processes.written, 8192);
	assert_figure(processes.most_mapped, 2048);
	assert_figure(sfit_processes_threads(&processes), 1);
}

TEST(steps_add_up_and_what_a_sample_saw_is_not_lost)
{
	struct sfit_tally tally;

	sfit_tally_init(&tally, (struct sfit_moment){0, 0});
	sfit_tally_add_traffic(&tally, NAN, NAN);
	assert_figure(tally.read, NAN);

	struct sfit_sample sample = tally.last;
	sample.written = 900;
	sfit_tally_add_sample(&tally, &sample, 1, false);
	sfit_tally_add_traffic(&tally, 100, 200);
	sfit_tally_add_traffic(&tally, 50, 300);
	assert_figure(tally.read, 150);
	assert_figure(tally.written, 900);
}

TEST(a_pattern_names_one_job)
{
	static const char *const bad[] = {"", "local/%j", "/local/%u", "/%j/%x", "/%j%", "/%%j"};
	const struct sfit_scratch_names names = {17, "alice", 1001, "n1"};
	struct sfit_text path = {0};

	assert_true(sfit_scratch_path("/%n/%u.%U/%j/.%j", &names, &path));
	assert_string_equal(path.data, "/n1/alice.1001/17/.17");
	for (size_t i = 0; i < SFIT_COUNT(bad); i++)
		assert_false(sfit_scratch_path(bad[i], &names, &path));
	sfit_text_free(&path);
}

static void put_mib(const char *path, size_t mib)
{
	const int fd = open(path, O_WRONLY | O_CREAT, 0600);

	assert_int_equal(posix_fallocate(fd, 0, (off_t)mib << 20), 0);
	close(fd);
}

static bool is_floor;

static double mib_in(const char *path, double seconds, struct sfit_text *why)
{
	const int fd = open(path, O_PATH | O_DIRECTORY);

	is_floor = false;

	const double bytes = sfit_scratch_size(fd, seconds, &is_floor, why);

	close(fd);
	return round(bytes / MIB);
}

TEST(links_and_holes_add_nothing)
{
	assert_int_equal(
		chdir(scratch) | mkdir("out", 0700) | mkdir("in", 0700) | mkdir("in/a", 0700), 0);
	put_mib("out/large", 8);
	put_mib("in/one", 1);
	put_mib("in/a/two", 2);
	put_file("in/hole", "");
	assert_int_equal(truncate("in/hole", 1 << 30) | link("in/a/two", "in/again") |
				 symlink("../out", "in/b") | symlink("../out/large", "in/c") |
				 symlink(".", "in/loop") | mkfifo("in/pipe", 0600),
			 0);
	assert_figure(mib_in("in", 60, NULL), 3);
	assert_false(is_floor);
}

// Root may read anything.
static double mib_for_a_user(const char *path, mode_t mode, struct sfit_text *why)
{
	const uid_t self = geteuid();

	assert_int_equal(chmod(path, mode) | seteuid(self ? self : 65534), 0);

	const double mib = mib_in("in", 60, why);

	assert_int_equal(seteuid(self), 0);
	assert_int_equal(chmod(path, 0755), 0);
	return mib;
}

TEST(what_cannot_be_read_is_not_taken_for_empty)
{
	struct sfit_text why = {0};

	assert_int_equal(
		chdir(scratch) || chmod(".", 0755) || mkdir("in", 0700) || mkdir("in/a", 0700), 0);
	put_mib("in/one", 1);
	put_mib("in/a/two", 2);
	assert_figure(mib_for_a_user("in", 0, &why), NAN);
	assert_contains(why.data, "its owner cannot read it");
	assert_figure(mib_for_a_user("in/a", 0, NULL), 1);
	assert_true(is_floor);
	assert_figure(mib_for_a_user("in/a", 0444, NULL), 1);
	assert_true(is_floor);
	sfit_text_free(&why);
}

TEST(a_call_for_a_walk_that_had_no_answer_leaves_a_floor)
{
	struct sfit_node_report report;
	struct sfit_tally tally;

	sfit_node_report_init(&report);
	sfit_tally_init(&tally, (struct sfit_moment){0, 0});
	tally.walk_called = 5;
	sfit_tally_report(&tally, &report);
	assert_figure(report.scratch_floor, 1);
	tally.walked = 5;
	sfit_tally_report(&tally, &report);
	assert_figure(report.scratch_floor, NAN);
}

TEST(a_walk_that_cannot_finish_gives_no_size)
{
	struct sfit_text why = {0};

	assert_int_equal(chdir(scratch), 0);
	for (int i = 0; i < SFIT_SCRATCH_MAX_DEPTH; i++)
		assert_int_equal(mkdir("d", 0700) || chdir("d"), 0);
	assert_true(sfit_known(mib_in(scratch, 60, NULL)));
	assert_figure(mib_in(scratch, 0, &why), NAN);
	assert_int_equal(mkdir("d", 0700), 0);
	assert_figure(mib_in(scratch, 60, &why), NAN);
	assert_contains(why.data, "too long");
	assert_contains(why.data, "over 200 directories deep");
	sfit_text_free(&why);
}

static struct sfit_run using(double mib, double asked)
{
	struct sfit_run run = sfit_run_unknown();

	run.outcome = SFIT_COMPLETED;
	run.recorded.scratch = mib;
	run.recorded.tmp = asked;
	return run;
}

// `code` is that of the last run's note.
static void expect_advice(struct sfit_run earlier, struct sfit_run last, enum sfit_fit fit,
			  uint64_t mib, const char *code)
{
	const struct sfit_run *const runs[] = {&earlier, &last};
	const struct sfit_change change = sfit_advise_tmp(runs, 2, SFIT_USUAL_MARGIN);
	struct sfit_notes notes = {0};

	assert_int_equal(change.fit, fit);
	assert_int_equal(change.amount, mib);
	sfit_note_scratch(&notes, &last);
	assert_string_equal(notes.count ? notes.note[0].code : "", code);
}

TEST(tmp_is_advised_only_to_jobs_that_name_it)
{
	const struct sfit_run none = using(NAN, NAN);
	struct sfit_run cut_short = using(900, 51200);

	expect_advice(none, using(900, 51200), SFIT_TOO_MUCH, 1024, "");
	expect_advice(none, using(900, 1500), SFIT_FITS, 0, "");
	expect_advice(none, using(900, 500), SFIT_TOO_LITTLE, 1024, "over-tmp");
	expect_advice(none, using(9000, 0), SFIT_FIT_UNKNOWN, 0, "no-tmp");
	expect_advice(none, using(9000, NAN), SFIT_FIT_UNKNOWN, 0, "");
	expect_advice(using(45000, 0), using(900, 51200), SFIT_FITS, 0, "");
	cut_short.outcome = SFIT_TIMED_OUT;
	expect_advice(none, cut_short, SFIT_FIT_UNKNOWN, 0, "");
}

TEST(a_floor_can_raise_tmp_but_never_lower_it)
{
	struct sfit_run partial = using(900, 51200);

	partial.recorded.scratch_floor = 1;
	expect_advice(using(900, 51200), partial, SFIT_FIT_UNKNOWN, 0, "");
	expect_advice(partial, using(900, 51200), SFIT_FIT_UNKNOWN, 0, "");
	expect_advice(partial, using(900, 500), SFIT_TOO_LITTLE, 1024, "over-tmp");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(slurmstepd_is_not_one_of_the_jobs_processes),
		cmocka_unit_test(steps_add_up_and_what_a_sample_saw_is_not_lost),
		cmocka_unit_test(a_pattern_names_one_job),
		SCRATCH_TEST(links_and_holes_add_nothing),
		SCRATCH_TEST(what_cannot_be_read_is_not_taken_for_empty),
		cmocka_unit_test(a_call_for_a_walk_that_had_no_answer_leaves_a_floor),
		SCRATCH_TEST(a_walk_that_cannot_finish_gives_no_size),
		cmocka_unit_test(tmp_is_advised_only_to_jobs_that_name_it),
		cmocka_unit_test(a_floor_can_raise_tmp_but_never_lower_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
