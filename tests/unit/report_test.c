// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/jobid.h"
#include "client/row.h"
#include "cli/output/export.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

TEST(jobs_are_named_by_id_or_by_output_file)
{
	static const char *const cases[][2] = {
		{"123", "123"},
		{"123_7", "123_7"},
		{"123+1", "123+1"},
		{"123_0.batch", "123_0"},
		{"123.0", "123"},
		{"slurm-123.out", "123"},
		{"run.2/logs/slurm-123_7.out", "123_7"},
		{"slurm-123_4294967294.out", "123"},
		{"slurm-123.out.gz", "123"},
		{"sample1_123.err", "123"},
		{"v1.2-123.log", "123"},
		{"train.o123", "123"},
		{"", ""},
		{"0", ""},
		{"-5", ""},
		{"12x", ""},
		{"123_", ""},
		{"job123", ""},
		{"notes.txt", ""},
		{"4294967419", ""},
		{"123_99999999999999999999", ""},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		struct sfit_text text = {0};
		struct sfit_jobid id;

		if (sfit_jobid_parse(cases[i][0], &id))
			sfit_jobid_format(&id, &text);
		assert_string_equal(sfit_text_str(&text), cases[i][1]);
		sfit_text_free(&text);
	}
}

static slurmdb_job_rec_t finished_row(void)
{
	return (slurmdb_job_rec_t){
		.jobid = 7,
		.array_task_id = NO_VAL,
		.state = JOB_COMPLETE,
		.start = 100,
		.end = 200,
		.elapsed = 100,
		.timelimit = NO_VAL,
		.req_cpus = 1,
		.req_mem = 500 | MEM_PER_CPU,
		.tres_alloc_str = (char *)"1=2,2=1000,3=18446744073709551614,4=1",
	};
}

static const struct sfit_attempt *read_row(const slurmdb_job_rec_t *row)
{
	static struct sfit_attempt result;

	sfit_row_read(row, &(struct sfit_gpu_tres){.count = 1001}, &result);
	return &result;
}

TEST(what_slurm_does_not_know_stays_unknown)
{
	slurmdb_job_rec_t row = finished_row();
	const struct sfit_run *run = &read_row(&row)->run;

	assert_true(isnan(run->time_limit) && isnan(run->cpu_share) && isnan(run->need));
	assert_true(run->mem_option == SFIT_OPTION_MEM_PER_CPU && run->mem_asked == 500);

	row.state = JOB_CANCELLED;
	row.start = NO_VAL;
	run = &read_row(&row)->run;
	assert_true(run->outcome == SFIT_NOT_STARTED && isnan(run->elapsed));
}

TEST(rounding_up_to_a_core_is_not_a_whole_node)
{
	slurmdb_job_rec_t row = finished_row();

	assert_false(read_row(&row)->run.whole_nodes);
	row.submit_line = (char *)"sbatch --exclusive=user job.sh";
	assert_false(read_row(&row)->run.whole_nodes);
	row.submit_line = (char *)"sbatch --exclusive job.sh";
	assert_true(read_row(&row)->run.whole_nodes);
	row.submit_line = NULL;
	row.tres_alloc_str = (char *)"1=48,4=1";
	assert_true(read_row(&row)->run.whole_nodes);
}

TEST(a_running_job_does_not_take_an_earlier_attempts_record)
{
	slurmdb_job_rec_t row = finished_row();

	row.admin_comment = (char *)"sfit1 need=400M limit=1000M nodes=1/1";
	assert_true(read_row(&row)->run.need == 400);
	row.state = JOB_RUNNING;
	row.end = 0;
	assert_true(isnan(read_row(&row)->run.need));
}

TEST(the_wait_counts_from_when_the_job_could_have_started)
{
	slurmdb_job_rec_t row = finished_row();

	row.submit = 10;
	assert_true(isnan(read_row(&row)->wait));
	row.eligible = 70;
	assert_true(read_row(&row)->wait == 30);
	row.state = JOB_CANCELLED;
	row.start = NO_VAL;
	assert_true(read_row(&row)->wait == 130);
}

TEST(waiting_tasks_are_named_by_their_range)
{
	slurmdb_job_rec_t row = {.jobid = 7, .array_job_id = 7, .array_task_id = NO_VAL};

	row.array_task_str = (char *)"0x03F8";
	assert_string_equal(read_row(&row)->id, "7_[3-9]");
	row.array_task_str = (char *)"0x0109";
	assert_string_equal(read_row(&row)->id, "7_[0..8]");
}

static struct sfit_cell get_text(const void *row)
{
	return (struct sfit_cell){.text = row};
}

TEST(text_in_csv_is_neither_formula_nor_escape_sequence)
{
	static const struct sfit_column name = {.name = "name", .get = get_text};
	static const void *const rows[] = {
		"plain", "gr\xc3\xb6\xc3\x9f", "a,\"b\"", "=1+1", " +1", "@x", "-x", "a;=1",
		"\t=1",	 "\xc2\x9b",	       "\xff"};
	FILE *real_stdout = stdout;
	char *printed;
	size_t length;

	stdout = open_memstream(&printed, &length);
	bool ok = sfit_print_csv(&(struct sfit_columns){.count = 1, .column = {&name}}, rows,
				 SFIT_COUNT(rows));
	fclose(stdout);
	stdout = real_stdout;

	assert_true(ok);
	assert_string_equal(printed,
			    "name\nplain\ngr\xc3\xb6\xc3\x9f\n\"a,\"\"b\"\"\"\n\"'=1+1\"\n"
			    "\"' +1\"\n\"'@x\"\n\"'-x\"\n\"a;=1\"\n\\x09=1\n\\xc2\\x9b\n\\xff\n");
	free(printed);
}

TEST(a_name_that_is_not_utf8_is_still_json)
{
	json_t *name = sfit_json_text("a\xff");

	assert_string_equal(json_string_value(name), "a\\xff");
	json_decref(name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jobs_are_named_by_id_or_by_output_file),
		cmocka_unit_test(what_slurm_does_not_know_stays_unknown),
		cmocka_unit_test(rounding_up_to_a_core_is_not_a_whole_node),
		cmocka_unit_test(a_running_job_does_not_take_an_earlier_attempts_record),
		cmocka_unit_test(the_wait_counts_from_when_the_job_could_have_started),
		cmocka_unit_test(waiting_tasks_are_named_by_their_range),
		cmocka_unit_test(text_in_csv_is_neither_formula_nor_escape_sequence),
		cmocka_unit_test(a_name_that_is_not_utf8_is_still_json),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
