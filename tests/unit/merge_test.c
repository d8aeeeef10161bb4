// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/merge.h"
#include "tests/unit/figures.h"

#define HEAD "sfit-report1 job=7 began=1000.5 "

// As release 1.0 wrote them.
static const char first[] =
	"sfit-report1 job=7 node=n1 job_start=1000 began=1000.250 ended=1100.900 steps=3 "
	"runtime=100.400 span=100.600 cpus=2 cores=1 limit=734003200 need=150994944 peak=641728512 "
	"swap=0 refault=1048577 oom=0 cputime=150.600 busiest=1.980 cpu_wait=10.040 "
	"memory_wait=0.000 "
	"accuracy=estimate";
static const char second[] =
	"sfit-report1 job=7 node=n2 job_start=1000 began=1000.300 ended=1100.900 steps=2 "
	"span=100.550 cpus=2 cores=1 limit=734003200 need=464519168 peak=465567744 swap=0 "
	"refault=0 "
	"oom=0 cputime=50.200 busiest=1.00 cpu_wait=0.000 memory_wait=1.004 accuracy=exact";
static const char idle[] =
	HEAD "node=n2 ended=1101 steps=0 since=900 need=0 peak=0 oom=0 cputime=0 accuracy=exact";

static const char *const names[] = {"n1", "n2", "n3"};
static const struct sfit_allocation two_nodes = {names, 2, 4, 1400, 0, 1000, 1100, false};

static struct sfit_node_report parsed(const char *line)
{
	struct sfit_node_report report;

	assert_int_equal(sfit_node_report_parse(line, strlen(line), &report, NULL), SFIT_LINE_OK);
	return report;
}

#define MERGED(allocation, ...) merged(allocation, (const char *const[]){__VA_ARGS__, NULL})

// The record's line, until the next call.
static const char *merged(const struct sfit_allocation *allocation, const char *const *reports)
{
	static char kept[SFIT_RECORD_MAX_LENGTH + 1];
	struct sfit_merge *merge = sfit_merge_new(allocation);
	struct sfit_text line = {0};
	struct sfit_record record;

	for (; *reports; reports++) {
		struct sfit_node_report report = parsed(*reports);

		assert_true(sfit_merge_add(merge, &report));
	}
	assert_true(sfit_merge_finish(merge, &record));
	sfit_record_format(&record, &line);
	snprintf(kept, sizeof(kept), "%s", line.data);
	sfit_text_free(&line);
	sfit_record_free(&record);
	sfit_merge_free(merge);
	return kept;
}

TEST(stored_report_is_read_and_written_whole)
{
	struct sfit_node_report report = parsed(first);
	struct sfit_text line = {0};

	assert_int_equal(report.job_id, 7);
	assert_string_equal(report.node, "n1");
	assert_figure(report.since, NAN);
	sfit_node_report_format(&report, &line);
	assert_has_words(line.data, first);
	sfit_text_free(&line);
}

TEST(bad_reports_are_told_apart)
{
	static const struct {
		const char *line;
		enum sfit_line_status status;
		const char *reason;
	} cases[] = {
		{"", SFIT_LINE_ABSENT, "not a node report"},
		{"sfit1 nodes=1/1", SFIT_LINE_ABSENT, "not a node report"},
		{"sfit-report2 anything", SFIT_LINE_NEWER, "sfit-report2"},
		{HEAD "ended=1", SFIT_LINE_DAMAGED, "lacks its job, its node"},
		{HEAD "node=n1", SFIT_LINE_DAMAGED, "or its times"},
		{HEAD "node=n1 ended=99999999999999", SFIT_LINE_DAMAGED, "or its times"},
		{HEAD "node=n1 ended=1 job=4294967296", SFIT_LINE_DAMAGED, "job=4294967296"},
		{HEAD "node=n1 ended=1 need=nan", SFIT_LINE_DAMAGED, "need=nan"},
		{HEAD "node=n1 ended=1\nsecond=line", SFIT_LINE_DAMAGED, "not printable"},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		struct sfit_text why = {0};
		struct sfit_node_report report;

		assert_int_equal(
			sfit_node_report_parse(cases[i].line, strlen(cases[i].line), &report, &why),
			cases[i].status);
		assert_contains(sfit_text_str(&why), cases[i].reason);
		sfit_text_free(&why);
	}
}

TEST(order_and_repeats_change_nothing)
{
	const char *wanted =
		"sfit1 cpu=50.0% mem=63.3% need=443M peak=612M limit=700M cputime=200.8s "
		"runtime=100.4s cpus=4 nodes=2/2 oom=0 accuracy=estimate cores=2 busiest=2.0 "
		"need_per_node=443M need_per_cpu=222M swap=0M refault=2M cpu_pressure=10.0% "
		"mem_pressure=1.0% idle=0 need_spread=144M/144M/443M cpu_spread=25.0%/25.0%/75.0% "
		"n0=144M/612M/700M/150.6s/2/- n1=443M/444M/700M/50.2s/2/-";

	assert_string_equal(MERGED(&two_nodes, first, second), wanted);
	assert_string_equal(MERGED(&two_nodes, second, first, first, second), wanted);
	// A node that reported twice, the second time with nothing left to report.
	assert_string_equal(MERGED(&two_nodes, first, second, idle), wanted);
	assert_string_equal(MERGED(&two_nodes, idle, first, second), wanted);
}

TEST(a_node_outside_the_job_is_refused)
{
	struct sfit_merge *merge = sfit_merge_new(&two_nodes);
	struct sfit_node_report stranger = parsed(HEAD "node=n3 ended=1"), own = parsed(first);

	assert_false(sfit_merge_add(merge, &stranger));
	assert_true(sfit_merge_add(merge, &own) && sfit_merge_add(merge, &own));
	assert_int_equal(sfit_merge_count(merge), 1);
	sfit_merge_free(merge);
}

TEST(a_silent_node_is_not_taken_for_idle)
{
	const char *partial = "cpu=75.0% mem=20.6% need=144M peak=612M limit=700M cputime=150.6s "
			      "runtime=100.4s cpus=4 nodes=1/2 oom=0 accuracy=lower-bound busiest";

	assert_contains(MERGED(&two_nodes, first), partial);
	// First n2's measurements were lost; then n2's spool is younger than the job.
	assert_contains(MERGED(&two_nodes, first, HEAD "node=n2 ended=1101"), partial);
	assert_contains(
		MERGED(&two_nodes, first, HEAD "node=n2 ended=1101 steps=0 since=1050 cputime=0"),
		partial);
	assert_string_equal(MERGED(&two_nodes, HEAD "node=n1 ended=1101"),
			    "sfit1 runtime=100.0s cpus=4 nodes=0/2");
}

TEST(a_node_without_a_step_gets_its_share_only_if_that_is_certain)
{
	struct sfit_allocation uneven = {names, 3, 9, 2100, 0, 1000, 1100, false};
	const char *third = HEAD "node=n3 ended=1101 steps=0 need=0 peak=0 oom=0 cputime=0";

	assert_contains(MERGED(&two_nodes, first, idle), " idle=1 idle_nodes=1 ");
	assert_contains(MERGED(&two_nodes, first, idle), " n1=0M/0M/700M/0.0s/2");
	assert_contains(MERGED(&uneven, first, second, third), " n2=0M/0M/700M/0.0s/5");
	assert_contains(MERGED(&uneven, first, idle, third), " n2=0M/0M/700M/0.0s/-");
	assert_contains(MERGED(&uneven, first, idle, third), "cpu=16.7% ");
}

TEST(mapped_is_unknown_if_a_node_that_worked_does_not_report_it)
{
	const char *maps = HEAD "node=n1 ended=1101 steps=1 mapped=419430400";

	assert_contains(MERGED(&two_nodes, maps, idle), " mapped=400M ");
	assert_contains(MERGED(&two_nodes, maps, idle), "/400M n1=");
	assert_null(strstr(MERGED(&two_nodes, maps, second), "mapped="));
}

TEST(run_time_comes_from_the_best_source)
{
	struct sfit_allocation allocation = two_nodes;

	assert_contains(MERGED(&allocation, second), "runtime=100.6s");
	// Steps that fill only part of an allocation.
	allocation.end = 1200;
	assert_contains(MERGED(&allocation, second), "runtime=200.0s");
	// A requeue has moved the end time.
	assert_contains(MERGED(&allocation, first, second), "runtime=100.4s");
	allocation.suspended = 20;
	assert_contains(MERGED(&allocation, first, second), "runtime=80.4s");
}

TEST(suspension_is_no_run_time_and_makes_no_impossible_figure)
{
	// One thread, which runs on for 2 s each time that it is suspended.
	const char *busy =
		HEAD "node=n1 ended=1018 steps=2 runtime=17.3 span=17.4 cpus=1 busiest=1 cputime=7";
	const char *asleep = HEAD
		"node=n1 ended=1018 steps=2 runtime=17.3 span=17.4 cpus=1 busiest=0 cputime=0.01";
	struct sfit_allocation allocation = {names, 1, 1, 700, 0, 1000, 1005, false};

	// Cancelled while suspended.
	assert_contains(MERGED(&allocation, asleep), " runtime=5.0s ");
	assert_contains(MERGED(&allocation, busy), " cputime=7.0s runtime=7.0s ");
	// Suspended twice.
	allocation.end = 1017;
	allocation.suspended = 14;
	assert_contains(MERGED(&allocation, asleep), " runtime=3.3s ");
	assert_contains(MERGED(&allocation, busy), " cpu=100.0% ");
	allocation.suspended = 17;
	assert_null(strstr(MERGED(&allocation, asleep), "runtime="));
	allocation.suspended = 1003;
	assert_null(strstr(MERGED(&allocation, busy), "runtime="));
	assert_null(strstr(MERGED(&allocation, busy), " cpu="));
}

TEST(an_empty_job_is_not_busier_than_its_cpus)
{
	struct sfit_allocation allocation = {names, 1, 1, 700, 0, 1000, 1000, false};

	// On cgroup v2 the CPU time includes slurmstepd's, from before the batch step.
	assert_contains(
		MERGED(&allocation, HEAD
		       "node=n1 ended=1001 steps=2 runtime=0.005 span=0.08 cpus=1 cputime=0.03"),
		" cpu=100.0% ");
}

TEST(of_two_launches_on_a_node_the_later_counts)
{
	const char *forgotten = "sfit-report1 job=7 began=990 node=n2 ended=999 steps=3 need=1";

	assert_contains(MERGED(&two_nodes, first, forgotten, second), " need=443M ");
	assert_contains(MERGED(&two_nodes, first, second, forgotten), " need=443M ");
}

TEST(a_node_removed_by_a_resize_counts_until_it_left)
{
	const char *left = HEAD "node=n2 ended=1010 steps=2 cpus=2 cputime=15";
	struct sfit_allocation shrunk = two_nodes;

	shrunk.resized = true;
	assert_contains(MERGED(&shrunk, first, left), "cpu=75.0% ");
	shrunk.cpus = 2;
	assert_contains(MERGED(&shrunk, first, left), " cpus=4 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stored_report_is_read_and_written_whole),
		cmocka_unit_test(bad_reports_are_told_apart),
		cmocka_unit_test(order_and_repeats_change_nothing),
		cmocka_unit_test(a_node_outside_the_job_is_refused),
		cmocka_unit_test(a_silent_node_is_not_taken_for_idle),
		cmocka_unit_test(a_node_without_a_step_gets_its_share_only_if_that_is_certain),
		cmocka_unit_test(mapped_is_unknown_if_a_node_that_worked_does_not_report_it),
		cmocka_unit_test(run_time_comes_from_the_best_source),
		cmocka_unit_test(suspension_is_no_run_time_and_makes_no_impossible_figure),
		cmocka_unit_test(an_empty_job_is_not_busier_than_its_cpus),
		cmocka_unit_test(of_two_launches_on_a_node_the_later_counts),
		cmocka_unit_test(a_node_removed_by_a_resize_counts_until_it_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
