// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/live.h"
#include "common/record/js1.h"
#include "common/sizing/advice.h"
#include "common/sizing/history_file.h"
#include "tests/unit/figures.h"

#define HEAD "sfit-report1 job=7 ended=1100 steps=3 cpus=2 need=900000000 "

static const struct sfit_allocation two_nodes = {
	(const char *const[]){"n1", "n2"}, 2, 4, NAN, 0, 1000, 1100, false};

// Either may be NULL. The caller frees the record's line.
static struct sfit_text merged(const char *first, const char *second)
{
	struct sfit_merge *merge = sfit_merge_new(&two_nodes);
	const char *const lines[] = {first, second};
	struct sfit_node_report report;
	struct sfit_text line = {0};
	struct sfit_record record;

	for (size_t i = 0; i < SFIT_COUNT(lines) && lines[i]; i++) {
		assert_int_equal(sfit_node_report_parse(lines[i], strlen(lines[i]), &report, NULL),
				 SFIT_LINE_OK);
		assert_true(sfit_merge_add(merge, &report));
	}
	assert_true(sfit_merge_finish(merge, &record));
	sfit_record_format(&record, &line);
	sfit_record_free(&record);
	sfit_merge_free(merge);
	return line;
}

TEST(a_step_on_two_nodes_has_the_larger_need_and_the_sum_of_cpu_time)
{
	struct sfit_text line =
		merged(HEAD "node=n1 began=1000 step.0=50M/3.0s/2/10.0s/5.0s/0/0/1 "
			    "step.1=70M/1.0s/2/20.0s/5.0s/0/0/1 step.2=9M/1.0s/1/30.0s/1.0s/1/1",
		       HEAD "node=n2 began=1009 step.0=300M/4.0s/2/0.0s/5.0s/0/0/1");

	// The second node has not kept step 1.
	assert_has_words(line.data,
			 "step.0=300M/7.0s/4/9.0s/6.0s/0/0 step.1=70M/-/-/20.0s/5.0s/0/1 "
			 "step.2=9M/1.0s/1/30.0s/1.0s/1/1");
	sfit_text_free(&line);
}

TEST(of_ten_thousand_steps_the_largest_the_longest_and_the_killed_reach_the_record)
{
	struct sfit_text line = {0}, record;
	struct sfit_node_report report;
	struct sfit_tally tally;

	sfit_tally_init(&tally, (struct sfit_moment){1000, 0});
	for (unsigned i = 0; i < 10000; i++) {
		struct sfit_step_use use = {.need = i == 17 ? 800 : 20 + i % 97,
					    .seconds = i == 4000 ? 500 : 1 + i % 89,
					    .oom = i == 97,
					    .cpus = 1};

		snprintf(use.id, sizeof(use.id), "%u", i);
		sfit_steps_put(&tally.step_list, &use);
		tally.steps++;
		sfit_text_truncate(&line, 0);
		sfit_tally_format(&tally, &line);
		assert_true(sfit_tally_parse(line.data, line.length, &tally, NULL));
	}
	sfit_node_report_init(&report);
	report.job_id = 7;
	report.ended = 1100;
	strcpy(report.node, "n1");
	sfit_tally_report(&tally, &report);
	sfit_text_truncate(&line, 0);
	sfit_node_report_format(&report, &line);
	record = merged(line.data, NULL);
	assert_contains(record.data, " step.17=800M/");
	assert_contains(record.data, " step.4000=");
	assert_contains(record.data, " step.97=");

	// In a short line, the largest is the last to go.
	sfit_text_truncate(&line, 0);
	sfit_steps_add(&line, &tally.step_list, 50);
	assert_string_equal(line.data, " step.17=800M/0.0s/1/0.0s/18.0s/0/0");
	sfit_text_free(&line);
	sfit_text_free(&record);
}

TEST(a_step_has_no_name_in_a_line)
{
	static const char *const lines[] = {"sfit1 nodes=1/1 step.a\\b=5M",
					    "sfit1 nodes=1/1 step.0=5",
					    "sfit1 nodes=1/1 step.123456789012=5M"};
	struct sfit_record record;

	for (size_t i = 0; i < SFIT_COUNT(lines); i++)
		assert_int_equal(sfit_record_parse(lines[i], strlen(lines[i]), &record, NULL),
				 SFIT_LINE_DAMAGED);
}

// The second node has a quarter of the CPUs, and a step named half of its memory.
TEST(advice_by_the_cpu_covers_what_a_step_named_on_the_smallest_node)
{
	struct sfit_text line = merged(
		"sfit-report1 job=7 node=n1 began=1000 ended=1100 steps=2 cpus=4 need=20971520 "
		"limit=4194304000 s.mem=524288000 accuracy=exact",
		"sfit-report1 job=7 node=n2 began=1000 ended=1100 steps=2 cpus=1 need=20971520 "
		"limit=1048576000 s.mem=524288000 accuracy=exact");
	struct sfit_run run = sfit_run_unknown();
	struct sfit_record record;

	run.outcome = SFIT_COMPLETED;
	run.source = SFIT_SOURCE_SFIT;
	run.nodes = 2;
	run.cpus = 5;
	run.mem_option = SFIT_OPTION_MEM_PER_CPU;
	run.mem_asked = 1000;
	run.mem_allocated = 5000;
	assert_int_equal(sfit_record_parse(line.data, line.length, &record, NULL), SFIT_LINE_OK);
	sfit_run_take_record(&run, &record);
	assert_int_equal(sfit_advise((const struct sfit_run *[]){&run}, 1, true, NAN).mem.amount,
			 500);

	struct sfit_record from_js1;

	sfit_text_truncate(&line, 0);
	record.nodes[0].cputime = record.nodes[1].cputime = 1;
	assert_true(sfit_js1_format(&record, two_nodes.node_names, 0, 100, &line));
	assert_int_equal(sfit_js1_parse(line.data, line.length, &from_js1, NULL), SFIT_LINE_OK);
	assert_figure(from_js1.step_mem / from_js1.limit, 0.5);
	sfit_record_free(&from_js1);
	sfit_record_free(&record);
	sfit_text_free(&line);
}

TEST(the_history_keeps_what_steps_named)
{
	const struct sfit_kind_key key = {5, 1000};
	struct sfit_history history = {0};
	struct sfit_text line = {0};

	sfit_history_add_line(&line, key, &(struct sfit_past_run){.end = 9, .named = 1000});
	sfit_text_truncate(&line, line.length - 1);
	assert_true(sfit_history_read_line(line.data, &history));
	assert_int_equal(sfit_history_find(&history, key)->runs[0].named, 1000);
	sfit_history_free(&history);
	sfit_text_free(&line);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_step_on_two_nodes_has_the_larger_need_and_the_sum_of_cpu_time),
		cmocka_unit_test(
			of_ten_thousand_steps_the_largest_the_longest_and_the_killed_reach_the_record),
		cmocka_unit_test(a_step_has_no_name_in_a_line),
		cmocka_unit_test(advice_by_the_cpu_covers_what_a_step_named_on_the_smallest_node),
		cmocka_unit_test(the_history_keeps_what_steps_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
