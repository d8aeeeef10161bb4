// SPDX-License-Identifier: GPL-2.0-or-later
// Which row a report belongs to, and which comment a record goes into.
#include "common/record/js1.h"
#include "relay/controller/match.h"
#include "relay/controller/placement.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define NONE (-1)

// Requeued at 1100; shrunk at 1250; ended at 1300.
static struct sfit_attempt rows[] = {
	{.submit = 1250, .start = 1250, .end = 1300, .node_count = 1, .suspended = 2},
	{.submit = 997, .start = 1000, .end = 1100, .node_count = 2, .is_requeued = true},
	{.submit = 1100,
	 .start = 1200,
	 .end = 1250,
	 .node_count = 2,
	 .suspended = 3,
	 .is_resized = true},
};

TEST(resized_rows_are_one_attempt)
{
	struct sfit_attempt_rows attempts[3];

	sfit_rows_sort(rows, 3);
	assert_int_equal(sfit_attempts_group(rows, 3, attempts), 2);
	assert_int_equal(attempts[1].first->start, 1200);
	assert_int_equal(attempts[1].last->start, 1250);
	assert_int_equal(attempts[1].widest->node_count, 2);
	assert_int_equal(attempts[1].end, 1300);
	assert_true(attempts[1].is_resized && attempts[1].suspended == 5);

	// Until the row that follows a resize is there, the attempt has not ended.
	assert_int_equal(sfit_attempts_group(rows, 2, attempts), 2);
	assert_int_equal(attempts[1].end, 0);
}

TEST(reports_find_their_attempts)
{
	static const struct {
		const char *what;
		size_t rows_there;
		double job_start, began, steps;
		int at_once, after_waiting;
	} cases[] = {
		{"start time of the first", 3, 1000, 1290, 1, 0, 0},
		{"start time of the second", 3, 1200, 1050, 1, 1, 1},
		{"start time after booting", 3, 1020, 1021, 1, 0, 0},
		{"start time of a run not yet stored", 1, 1500, 1500, 1, NONE, NONE},
		{"start time of a run soon after", 1, 1200, 1200, 1, NONE, NONE},
		{"inside the first", 3, NAN, 1000.2, 1, 0, 0},
		{"in the first's last second", 3, NAN, 1100.9, 1, 0, 0},
		{"in that second, with no rerun stored", 1, NAN, 1100.9, 1, NONE, 0},
		{"inside the second", 3, NAN, 1260, 1, 1, 1},
		{"slow clock", 3, NAN, 995, 1, NONE, 0},
		{"slow clock, second run", 3, NAN, 1199, 1, 1, 1},
		{"fast clock", 3, NAN, 1310, 1, NONE, 1},
		{"idle node's late epilog", 3, NAN, 1400, 0, 1, 1},
		{"idle node's epilog just before the rerun", 3, NAN, 1195, 0, 0, 0},
		{"late epilog of a job that was never launched", 3, NAN, 1330, NAN, 1, 1},
		{"that epilog, after minutes", 3, NAN, 2000, NAN, 1, 1},
		{"that epilog, just before the rerun", 3, NAN, 1195, NAN, 0, 0},
		{"rerun not yet stored", 1, NAN, 1200, 1, NONE, 0},
		{"an earlier job with this ID", 3, NAN, 90000, 1, NONE, NONE},
		{"a later job with this ID", 3, NAN, 10, 1, NONE, NONE},
		{"no rows", 0, NAN, 1000, 1, NONE, NONE},
	};

	sfit_rows_sort(rows, 3);
	for (size_t i = 0; i < SFIT_COUNT(cases) * 2; i++) {
		const __typeof__(cases[0]) *one = &cases[i / 2];
		struct sfit_node_report report = {.job_start = one->job_start,
						  .began = one->began,
						  .ended = one->began,
						  .steps = one->steps};
		struct sfit_attempt_rows attempts[3];
		size_t count = sfit_attempts_group(rows, one->rows_there, attempts);
		const struct sfit_attempt_rows *got =
			sfit_attempts_match(attempts, count, &report, 2000, i % 2);

		if ((got ? got - attempts : NONE) != (i % 2 ? one->after_waiting : one->at_once))
			fail_msg("%s, %s", one->what, i % 2 ? "after waiting" : "at once");
	}
}

// A controller that is killed forgets its latest jobs, and gives their IDs out again.
TEST(a_report_received_before_a_run_began_is_not_of_that_run)
{
	const struct sfit_node_report report = {
		.job_start = NAN, .began = 880, .ended = 884, .steps = 1};
	struct sfit_attempt_rows attempts[3];

	sfit_rows_sort(rows, 3);
	assert_null(sfit_attempts_match(attempts, sfit_attempts_group(rows, 3, attempts), &report,
					885, true));
}

TEST(a_launch_that_the_controller_forgot_goes_to_the_row_that_was_pending)
{
	const struct sfit_attempt row = {.submit = 900, .start = 1000, .end = 1100};
	struct sfit_node_report report = {.job_start = NAN, .began = 990, .ended = 999, .steps = 2};
	struct sfit_attempt_rows attempt;

	sfit_attempts_group(&row, 1, &attempt);
	assert_ptr_equal(sfit_attempts_match(&attempt, 1, &report, 999, false), &attempt);
	report.job_start = 990;
	assert_ptr_equal(sfit_attempts_match(&attempt, 1, &report, 999, false), &attempt);
}

#define ONE "sfit1 need=5M nodes=1/3"
#define TWO "sfit1 need=6M nodes=2/3"
#define ALL "sfit1 need=7M nodes=3/3"
#define THERE SFIT_PLACE_ALREADY_THERE
#define ADMIN SFIT_PLACE_IN_ADMIN_COMMENT
#define SYSTEM SFIT_PLACE_IN_SYSTEM_COMMENT

static void assert_placed(struct sfit_comments comments, const char *record,
			  enum sfit_record_place wanted, const char *before_record)
{
	struct sfit_text content = {0}, expected = {0};
	double nodes;

	assert_int_equal(sfit_place(&comments, record, &content, &nodes), wanted);
	if (before_record) {
		sfit_text_printf(&expected, "%s%s", before_record, record);
		assert_string_equal(content.data, expected.data);
	}
	sfit_text_free(&content);
	sfit_text_free(&expected);
}

#define COMMENTS(...) ((struct sfit_comments){__VA_ARGS__})

TEST(other_text_is_left_as_it_is)
{
	assert_placed(COMMENTS(0), TWO, ADMIN, "");
	assert_placed(COMMENTS(.admin = "", .system = "b"), TWO, ADMIN, "");
	assert_placed(COMMENTS(.admin = "a"), TWO, SYSTEM, "");
	assert_placed(COMMENTS(.admin = "a", .system = "b\nc"), TWO, SYSTEM, "b\nc\n");
	assert_placed(COMMENTS(.admin = "JS1:Short"), TWO, SYSTEM, "");
	assert_placed(COMMENTS(.admin = "sfit1 is broken here"), TWO, SYSTEM, "");
	assert_placed(COMMENTS(.admin = ONE "\nnote"), TWO, SYSTEM, "");
	assert_placed(COMMENTS(.avoid_admin = true), TWO, SYSTEM, "");
}

TEST(a_record_gives_way_only_to_more_nodes_and_where_it_stands)
{
	assert_placed(COMMENTS(.admin = ONE), TWO, ADMIN, "");
	assert_placed(COMMENTS(.admin = ONE, .avoid_admin = true), TWO, ADMIN, "");
	assert_placed(COMMENTS(.admin = "a", .system = "b\n" ONE), TWO, SYSTEM, "b\n");
	assert_placed(COMMENTS(.system = ONE), TWO, SYSTEM, "");
	assert_placed(COMMENTS(.admin = "sfit1 need=9M nodes=2/3"), TWO, THERE, NULL);
	assert_placed(COMMENTS(.admin = ALL), TWO, THERE, NULL);
	assert_placed(COMMENTS(.system = "b\n" ALL), TWO, THERE, NULL);
	assert_placed(COMMENTS(.admin = "sfit2 x=1"), ALL, THERE, NULL);
}

TEST(a_js1_record_is_replaced_only_if_we_wrote_it)
{
	struct sfit_record_node node = {.need = 1, .limit = 2, .cputime = 1, .cpus = 1};
	const char *const names[] = {"n1"};
	struct sfit_text js1 = {0};
	struct sfit_record record;

	sfit_record_init(&record);
	record.nodes = &node;
	record.node_count = 1;
	record.runtime = 1;
	assert_true(sfit_js1_format(&record, names, 0, NAN, &js1));

	assert_placed(COMMENTS(.admin = "JS1:None"), js1.data, SYSTEM, "");
	assert_placed(COMMENTS(.admin = "JS1:None", .js1_is_ours = true), js1.data, ADMIN, "");
	assert_placed(COMMENTS(.admin = "JS1:Short", .system = "JS1:None", .js1_is_ours = true),
		      js1.data, SYSTEM, "");
	assert_placed(COMMENTS(.admin = js1.data), js1.data, THERE, NULL);
	assert_placed(COMMENTS(.admin = js1.data), "JS1:None", THERE, NULL);
	sfit_text_free(&js1);
}

TEST(a_full_system_comment_is_not_cut)
{
	struct sfit_text full = {0};

	sfit_text_printf(&full, "%065530d", 0);
	assert_placed(COMMENTS(.admin = "a", .system = full.data), TWO, SFIT_PLACE_NO_ROOM, NULL);
	sfit_text_free(&full);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(resized_rows_are_one_attempt),
		cmocka_unit_test(reports_find_their_attempts),
		cmocka_unit_test(a_report_received_before_a_run_began_is_not_of_that_run),
		cmocka_unit_test(
			a_launch_that_the_controller_forgot_goes_to_the_row_that_was_pending),
		cmocka_unit_test(other_text_is_left_as_it_is),
		cmocka_unit_test(a_record_gives_way_only_to_more_nodes_and_where_it_stands),
		cmocka_unit_test(a_js1_record_is_replaced_only_if_we_wrote_it),
		cmocka_unit_test(a_full_system_comment_is_not_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
