// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/cores.h"
#include "common/measure/options.h"
#include "spank/summary.h"
#include "tests/unit/figures.h"
#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#define PARSE(options, why, ...)                                                                   \
	sfit_spank_options_parse(SFIT_COUNT(((const char *[]){__VA_ARGS__})),                      \
				 (char *const *)(const char *[]){__VA_ARGS__}, options, why)

TEST(options_are_read_as_people_type_them)
{
	struct sfit_spank_options options;

	assert_true(sfit_spank_options_parse(0, NULL, &options, NULL));
	assert_figure(options.interval, 2);
	assert_false(options.summary);
	assert_true(PARSE(&options, NULL, "Interval=0.5s", "wait=0", "summary", "cgroup_root=/cg"));
	assert_figure(options.interval, 0.5);
	assert_figure(options.wait, 0);
	assert_true(options.summary);
	assert_string_equal(options.cgroup_root, "/cg");
	assert_null(options.scratch);
	assert_false(PARSE(&options, NULL, "scratch=/local/%j", "scratch=/local/%u"));
	assert_string_equal(options.scratch, "/local/%j");
}

TEST(every_bad_option_is_named_and_keeps_its_default)
{
	struct sfit_spank_options options;
	struct sfit_text why = {0};

	assert_false(PARSE(&options, &why, "interval=0", "wait=1,5", "summary=YES", "waiting=1",
			   "cgroup_root=cg"));
	assert_string_equal(
		why.data, "\"interval=0\": expected 0.1 to 60 seconds; "
			  "\"wait=1,5\": expected 0 to 30 seconds; "
			  "\"waiting=1\": expected one of interval=, wait=, summary=, scratch= and "
			  "cgroup_root=; \"cgroup_root=cg\": expected an absolute path");
	assert_figure(options.interval, 2);
	assert_figure(options.wait, 3);
	assert_true(options.summary);
	sfit_text_free(&why);
}

TEST(threads_are_counted_by_core)
{
	assert_int_equal(chdir(scratch), 0);
	assert_figure(sfit_cores_under(AT_FDCWD, "0-3"), NAN);
	setenv("HWLOC_SYNTHETIC", "package:1 core:4 pu:2(indexes=0,4,1,5,2,6,3,7)", 1);
	assert_true(sfit_cores_save(AT_FDCWD, NULL));
	assert_figure(sfit_cores_under(AT_FDCWD, "0-3"), 4);
	assert_figure(sfit_cores_under(AT_FDCWD, "0-1,4-5"), 2);
	assert_figure(sfit_cores_under(AT_FDCWD, ""), NAN);
	assert_figure(sfit_cores_list_size("0-3,8"), 5);
	assert_figure(sfit_cores_list_size(NULL), NAN);
}

TEST(the_summary_shows_what_is_unknown_as_such)
{
	struct sfit_text table = {0};
	struct sfit_node_report report;
	struct sfit_tally tally;

	sfit_tally_init(&tally, (struct sfit_moment){0, 0});
	tally.runtime = 12.34;
	tally.cpus = 3;
	tally.cpuset_threads = 4;
	tally.limit = 700 * MIB;
	tally.memory.polled = 442.5 * MIB;
	tally.oom = 2;
	sfit_summary_report(&tally, 7, "n1", &report);
	sfit_summary_format(&tally, &report, "--mem=1400M", &table);
	assert_string_equal(table.data,
			    "\nJob 7 on node n1\n"
			    "                                Usage    Request  Allocated\n"
			    "  CPUs                              -          3          4\n"
			    "  Memory (MiB), at least          443        700        700\n"
			    "  With file cache (MiB)             -\n"
			    "  Wall time (s)                  12.3\n"
			    "  Killed for memory                 2\n"
			    "Next time, ask for: --mem=1400M\n"
			    "For all of the job's nodes, and for advice: sfit 7");
	sfit_text_free(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_are_read_as_people_type_them),
		cmocka_unit_test(every_bad_option_is_named_and_keeps_its_default),
		SCRATCH_TEST(threads_are_counted_by_core),
		cmocka_unit_test(the_summary_shows_what_is_unknown_as_such),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
