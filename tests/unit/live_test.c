// SPDX-License-Identifier: GPL-2.0-or-later
// The figures of running jobs, from tallies through the live table to a record so far.
#include "cli/report/notes.h"
#include "common/measure/live.h"
#include "common/protocol/protocol.h"
#include "tests/unit/figures.h"

#include <stdlib.h>
#include <string.h>

#define ALICE 1001
#define BOB 1002

static struct sfit_live_table table = {.lock = PTHREAD_MUTEX_INITIALIZER};
static const struct sfit_search everything = {0, UINT32_MAX, SFIT_NO_OWNER, true};

static struct sfit_node_status said; // by the next update
static int64_t now;

static int clear_table(void **state __attribute__((unused)))
{
	sfit_live_table_clear(&table);
	return table.bytes || table.census.nodes || table.by_name;
}

static enum sfit_posting post(unsigned node, const char *jobs, size_t nodes,
			      struct sfit_send_slot *slot)
{
	struct sfit_text update = {0};
	struct sfit_update_heading heading = {.slot = *slot, .status = said};

	snprintf(heading.node, sizeof(heading.node), "n%u", node);
	sfit_update_heading_format(&heading, &update);
	sfit_text_add(&update, jobs);

	const enum sfit_posting posting = sfit_live_table_post(
		&table, (struct sfit_span){update.data, update.length}, nodes, ++now, slot);
	sfit_text_free(&update);
	return posting;
}

static void expect_listed(struct sfit_search search, const char *wanted)
{
	struct sfit_text listed = {0};

	assert_int_equal(sfit_live_table_list(&table, &search, now, 0, SIZE_MAX, &listed), 0);
	assert_string_equal(sfit_text_str(&listed), wanted);
	sfit_text_free(&listed);
}

TEST(a_search_finds_the_latest_of_its_owner_and_jobs)
{
	struct sfit_send_slot slot = {0};

	post(1, "4 1001 ended\n5 1001 old\n", 2, &slot);
	assert_int_equal(post(1, "5 1001 a\n6 1002 b\n7 4294967295 c\n8 1001 d\n", 2, &slot),
			 SFIT_UPDATE_TAKEN);
	expect_listed(everything, "a\nb\nc\nd\n");
	expect_listed((struct sfit_search){0, UINT32_MAX, ALICE, false}, "a\nd\n");
	expect_listed((struct sfit_search){6, 8, BOB, true}, "b\nc\n");
	expect_listed((struct sfit_search){5, 5, BOB, false}, "");
}

TEST(a_damaged_update_changes_nothing)
{
	static const char *const bad[] = {"5 1001 cut short", "5 1001\n",	  "x 1001 a\n",
					  "5 -1 a\n",	      "4294967296 1 a\n", "\n"};
	struct sfit_send_slot slot = {0};

	post(1, "5 1001 a\n", 2, &slot);
	for (size_t i = 0; i < SFIT_COUNT(bad); i++)
		assert_int_equal(post(1, bad[i], 2, &slot), SFIT_UPDATE_REFUSED);
	expect_listed(everything, "a\n");
}

static int by_time(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

TEST(no_second_has_over_twenty_slots_and_a_restart_moves_none)
{
	enum { NODES = 2000 };
	static struct sfit_send_slot slots[NODES];
	static int64_t times[NODES];

	for (unsigned i = 0; i < NODES; i++) {
		assert_int_equal(post(i, "", NODES, &slots[i]), SFIT_UPDATE_TAKEN);
		times[i] = sfit_send_slot_next(slots[i], 1798205585123);
		assert_in_range(times[i] - 1798205585123, 1000, slots[i].round + 1000);
		assert_int_equal(sfit_send_slot_next(slots[i], times[i] - 1),
				 times[i] + slots[i].round);
	}
	qsort(times, NODES, sizeof(*times), by_time);
	for (size_t i = 20; i < NODES; i++)
		assert_true(times[i] - times[i - 20] > 1000);

	sfit_live_table_clear(&table);
	for (unsigned i = NODES; i-- > 0;) {
		struct sfit_send_slot again = slots[i], forgotten = {0};

		post(i, "", NODES, &again);
		post(i, "", NODES, &forgotten);
		assert_memory_equal(&again, &slots[i], sizeof(again));
		assert_memory_equal(&forgotten, &slots[i], sizeof(again));
	}
}

TEST(removed_nodes_give_way_as_does_a_cluster_that_shrinks)
{
	struct sfit_send_slot own = {0}, first;

	post(0, "1 1001 stays\n", 1000, &own);
	post(0, "1 1001 stays\n", 2, &own);
	first = own;
	assert_int_equal(own.round, sfit_live_table_round_ms(2));
	assert_true(own.at < own.round);
	for (unsigned i = 1; i < 2000; i++) {
		struct sfit_send_slot slot = own;

		post(i, "2 1002 passes\n", 2, &slot);
		assert_int_not_equal(slot.at, own.at);
		post(0, "1 1001 stays\n", 2, &own);
	}
	assert_int_equal(own.at, first.at);
	expect_listed((struct sfit_search){1, 1, ALICE, false}, "stays\n");
}

TEST(a_full_table_takes_what_fits_and_lists_it_in_parts)
{
	struct sfit_text jobs = {0}, part = {0};
	size_t taken = 0, listed = 0, from = 0;

	for (int i = 0; i < 250; i++)
		sfit_text_printf(&jobs, "%d 1001 %0999d\n", i, i);
	for (unsigned i = 0; i < 220; i++)
		taken += post(i, jobs.data, 220, &(struct sfit_send_slot){0}) == SFIT_UPDATE_TAKEN;
	assert_in_range(taken, 175, 184);
	assert_in_range(table.bytes, SFIT_LIVE_TABLE_MAX_BYTES - 1100, SFIT_LIVE_TABLE_MAX_BYTES);
	assert_int_equal(post(0, jobs.data, 220, &(struct sfit_send_slot){0}), SFIT_UPDATE_TAKEN);
	do {
		sfit_text_truncate(&part, 0);
		from = sfit_live_table_list(&table, &everything, now, from, 1000, &part);
		assert_in_range(part.length, 0, 250000);
		listed += part.length / 1000;
	} while (from);
	assert_int_equal(listed, table.bytes / 1012);
	sfit_text_free(&jobs);
	sfit_text_free(&part);
}

static uint64_t changes(void)
{
	return sfit_live_table_census(&table, now).changes;
}

TEST(a_node_is_known_by_its_last_status_until_it_misses_three_calls)
{
	struct sfit_send_slot slot = {0};
	struct sfit_node_status status;
	struct sfit_text listed = {0};

	said = (struct sfit_node_status){
		"1.2.0", {.records = true, .why_not_lend = "cgroup v1"}, 0};
	post(1, "", 2, &slot);
	assert_true(sfit_live_table_node(&table, "n1", now, &status));
	assert_memory_equal(&status, &said, sizeof(said));
	assert_false(sfit_live_table_node(&table, "n2", now, &status));

	const uint64_t before = changes();
	const int64_t interval = sfit_idle_rounds(slot.round) * slot.round;

	assert_in_range(interval, 60000, 70000);
	post(1, "5 1001 a\n", 2, &slot);
	assert_int_equal(changes(), before);
	said.can = (struct sfit_abilities){.records = true, .lends = true};
	post(1, "", 2, &slot);
	assert_int_equal(changes(), before + 1);

	now += 3 * interval;
	post(2, "", 2, &(struct sfit_send_slot){0});
	assert_true(sfit_live_table_node(&table, "n1", now, &status) && status.can.lends);
	assert_int_equal(changes(), before + 2);
	now += slot.round;
	assert_int_equal(changes(), before + 3);
	assert_false(sfit_live_table_node(&table, "n1", now, &status));
	assert_int_equal(sfit_live_table_census(&table, now).nodes, 1);
	sfit_live_table_list(&table, NULL, now, 0, SIZE_MAX, &listed);
	assert_string_equal(listed.data, "n2 sfit-node1 version=1.2.0 records=1 lends=1\t\n");

	post(1, "", 2, &slot);
	assert_int_equal(sfit_live_table_census(&table, now).nodes, 2);
	sfit_text_free(&listed);
}

TEST(an_update_without_a_status_is_of_an_older_node_that_records)
{
	static const char update[] = "sfit-live1 n1\nsfit-turn1 at=0 round=0\n5 1001 a\n";
	struct sfit_node_status status;

	assert_int_equal(sfit_live_table_post(&table, (struct sfit_span){update, strlen(update)}, 2,
					      now, &(struct sfit_send_slot){0}),
			 SFIT_UPDATE_TAKEN);
	expect_listed(everything, "a\n");
	assert_true(sfit_live_table_node(&table, "n1", now, &status));
	assert_true(!*status.version && status.can.records && !status.can.lends);
}

TEST(any_bytes_come_through_an_answer_in_one_line)
{
	struct sfit_text bytes = {0}, printed = {0}, heard = {0};
	size_t next;

	for (int i = 0; i < 256; i++)
		sfit_text_add_bytes(&bytes, &(char){(char)i}, 1);
	sfit_text_add(&bytes, " %41 sfit-answer1 ");
	sfit_text_add(&printed, "sfit: error: ");
	assert_false(sfit_answer_unwrap(printed.data, &next, &heard));
	sfit_answer_wrap(SFIT_CALL_policy, 7, &bytes, &printed);
	assert_null(strpbrk(printed.data, "\r\n"));
	sfit_text_add(&printed, "\nsfit: error: another message\n");
	assert_true(sfit_answer_unwrap(printed.data, &next, &heard));
	assert_int_equal(next, 7);
	assert_int_equal(heard.length, bytes.length);
	assert_memory_equal(heard.data, bytes.data, bytes.length);
	sfit_text_free(&bytes);
	sfit_text_free(&printed);
	sfit_text_free(&heard);
}

struct load {
	double busy, mib;
	double gpu_until; // seconds for which its GPU works; 0 without one
	bool has_ended;
};

// A job's steps on this node, by way of an update.
static struct sfit_node_report sent_with(const char *node, double began, double seconds,
					 struct load load)
{
	struct sfit_text update = {0};
	struct sfit_node_report report;
	struct sfit_tally tally;

	sfit_tally_init(&tally, (struct sfit_moment){began, 50});
	tally.steps = 1;
	tally.open_steps = !load.has_ended;
	tally.owner = ALICE;
	tally.cpus = 4;
	tally.limit = 1000 * MIB;

	struct sfit_sample sample = tally.last;
	sample.memory_inode = sample.cpu_inode = 1;
	sample.held = sample.peak = load.mib * MIB;
	sample.cache = 0;
	for (int second = 0; second <= seconds; second += 2) {
		sample.cputime = load.busy * second;
		tally.gpu_now = !load.gpu_until ? NAN : second <= load.gpu_until ? 90 : 0;
		sfit_tally_add_sample(&tally, &sample, tally.sampled = 50 + second, false);
	}
	assert_true(sfit_live_add(&update, node, 7, &tally,
				  (struct sfit_moment){began + seconds + 9, tally.sampled + 9}));
	assert_memory_equal(update.data, "7 1001 ", 7);
	assert_int_equal(sfit_node_report_parse(update.data + 7, update.length - 7, &report, NULL),
			 SFIT_LINE_OK);
	sfit_text_free(&update);
	return report;
}

static struct sfit_node_report sent(const char *node, double began, double seconds, double busy,
				    double mib)
{
	return sent_with(node, began, seconds, (struct load){.busy = busy, .mib = mib});
}

static const char *const names[] = {"n1", "n2"};
static const struct sfit_allocation two_nodes = {names, 2, 8, 2000, 0, 1000, 0, false};

TEST(nodes_that_sent_at_different_times_add_up_as_of_the_older)
{
	const struct sfit_node_report reports[] = {sent("n1", 1000.5, 600, 4, 300),
						   sent("n2", 1000.5, 96, 2, 900)};
	struct sfit_record record;
	double sampled;

	assert_true(sfit_record_so_far(two_nodes, reports, 2, &record, &sampled));
	assert_figure(sampled, 1096.5);
	assert_figure(record.cpu, 75);
	assert_figure(record.need, 900);
	assert_int_equal(record.accuracy, SFIT_ACCURACY_EXACT);
	assert_figure(round(sfit_curve_at(&record.curves, SFIT_CURVE_CPU, 2) / 100), 6);
	assert_figure(sfit_curve_at(&record.curves, SFIT_CURVE_CPU, 3), NAN);
	sfit_record_free(&record);
}

TEST(a_node_that_the_job_has_finished_with_holds_nothing_back)
{
	const struct load ended = {.busy = 4, .mib = 900, .has_ended = true};
	struct sfit_node_report reports[] = {sent("n1", 1000.5, 600, 4, 300),
					     sent_with("n2", 1000.5, 6, ended),
					     sent("n3", 1000.5, 20, 4, 300)};
	struct sfit_record record;
	double sampled;

	for (int all_have_ended = 0; all_have_ended < 2; all_have_ended++) {
		assert_true(sfit_record_so_far(two_nodes, reports, 3, &record, &sampled));
		assert_figure(sampled, 1600.5);
		assert_figure(record.cputime, 2424);
		assert_figure(record.cpu, 50.5);
		assert_figure(record.need, 900);
		assert_figure(sfit_curve_at(&record.curves, SFIT_CURVE_CPU, 17), 400);
		sfit_record_free(&record);
		reports[0] = sent_with("n1", 1000.5, 600, ended);
	}
}

static void expect_idle(double second_gpu_until, double seconds, const char *note)
{
	const struct sfit_node_report reports[] = {
		sent_with("n1", 1000.5, 560, (struct load){.busy = 1, .mib = 9, .gpu_until = 64}),
		sent_with("n2", 1000.5, 320,
			  (struct load){.busy = 1, .mib = 9, .gpu_until = second_gpu_until})};
	struct sfit_run run = sfit_run_unknown();
	struct sfit_notes notes = {0};
	struct sfit_record record;
	double sampled;

	assert_true(sfit_record_so_far(two_nodes, reports, 2, &record, &sampled));
	sfit_run_take_record(&run, &record);
	assert_figure(run.gpu_idle_for, seconds);
	assert_int_equal(sfit_gpus_are_idle(&run), note != NULL);
	sfit_note_trends(&notes, &run, &record.curves);
	assert_int_equal(notes.count, note != NULL);
	assert_true(!note || strstr(notes.note[0].text, note));

	// Where only the GPUs' curve ends early, they were no longer read.
	sfit_curve_set(&record.curves, SFIT_CURVE_CPU, 30, 200);
	assert_figure(sfit_gpu_idle_seconds(&record.curves), NAN);
	sfit_record_free(&record);
}

TEST(gpus_of_nodes_with_unequal_slots_are_idle_as_of_the_older)
{
	expect_idle(128, 192, "about 2m08s into the run, and did nothing for the last 3m12s");
	expect_idle(320, 0, NULL);
}

TEST(what_an_earlier_attempt_left_is_not_shown)
{
	const struct sfit_node_report reports[] = {sent("n1", 400, 600, 4, 900),
						   sent("n3", 1000, 20, 4, 900),
						   sent("n2", 1000, 20, 1, 100)};
	struct sfit_record record;
	double sampled;

	assert_true(sfit_record_so_far(two_nodes, reports, 2, &record, &sampled));
	assert_int_equal(record.node_count, 0);
	sfit_record_free(&record);
	assert_true(sfit_record_so_far(two_nodes, reports, 3, &record, &sampled));
	assert_figure(record.nodes_reported, 1);
	assert_figure(record.need, 100);
	assert_figure(record.cpu, 25);
	assert_int_equal(record.accuracy, SFIT_ACCURACY_LOWER_BOUND);
	sfit_record_free(&record);
}

#define ON_TABLE(test) cmocka_unit_test_teardown(test, clear_table)

TEST(a_node_of_a_large_cluster_is_silent_within_15_minutes_but_not_within_its_round)
{
	for (size_t nodes = 1; nodes <= 12000; nodes++)
		assert_in_range(sfit_live_table_silence_ms(nodes),
				sfit_live_table_round_ms(nodes) * 5 / 4, 14 * 60000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_node_of_a_large_cluster_is_silent_within_15_minutes_but_not_within_its_round),
		ON_TABLE(a_search_finds_the_latest_of_its_owner_and_jobs),
		ON_TABLE(a_damaged_update_changes_nothing),
		ON_TABLE(no_second_has_over_twenty_slots_and_a_restart_moves_none),
		ON_TABLE(removed_nodes_give_way_as_does_a_cluster_that_shrinks),
		ON_TABLE(a_full_table_takes_what_fits_and_lists_it_in_parts),
		ON_TABLE(a_node_is_known_by_its_last_status_until_it_misses_three_calls),
		ON_TABLE(an_update_without_a_status_is_of_an_older_node_that_records),
		cmocka_unit_test(any_bytes_come_through_an_answer_in_one_line),
		cmocka_unit_test(nodes_that_sent_at_different_times_add_up_as_of_the_older),
		cmocka_unit_test(a_node_that_the_job_has_finished_with_holds_nothing_back),
		cmocka_unit_test(gpus_of_nodes_with_unequal_slots_are_idle_as_of_the_older),
		cmocka_unit_test(what_an_earlier_attempt_left_is_not_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
