// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/jobid.h"
#include "client/row.h"
#include "common/sizing/submit_line.h"
#include "cli/output/export.h"
#include "cli/report/site.h"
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
		{"123_[1-5,7-11:2%2]", "123_[1-5,7-11:2%2]"},
		{"123_[0..8]", "123_[0..8]"},
		{"123_[5-1]", ""},
		{"123_[1-5", ""},
		{"123_[]", ""},
		{"123_[1-5:0]", ""},
		{"123_1_[2]", ""},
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
			sfit_text_add(&text, sfit_jobid_format(&id));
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
	assert_int_equal(read_row(&row)->array_tasks, 7);
	row.array_task_str = (char *)"0x0109";
	assert_string_equal(read_row(&row)->id, "7_[0..8]");
	assert_int_equal(read_row(&row)->array_tasks, 3);
}

TEST(a_list_of_tasks_names_those_in_it)
{
	slurmdb_job_rec_t row = {.jobid = 30, .array_job_id = 21};
	struct sfit_text named = {0};
	struct sfit_jobid id;

	assert_true(sfit_jobid_parse("21_[1-2,5-9:2,12]", &id));
	for (row.array_task_id = 0; row.array_task_id < 15; row.array_task_id++) {
		if (sfit_jobid_matches(&id, read_row(&row)))
			sfit_text_printf(&named, " %u", row.array_task_id);
	}
	assert_string_equal(sfit_text_str(&named), " 1 2 5 7 9 12");
	sfit_text_free(&named);

	row.array_task_id = NO_VAL;
	row.array_task_str = (char *)"0x3800";
	assert_true(sfit_jobid_matches(&id, read_row(&row)));
	row.array_task_str = (char *)"0xE000";
	assert_false(sfit_jobid_matches(&id, read_row(&row)));
}

TEST(a_number_in_a_file_name_is_a_job_only_if_the_job_bears_that_out)
{
	static const struct {
		const char *file, *job_name, *line;
		bool is_its;
	} cases[] = {
		{"logs/slurm-7.out", "x", "", true},
		{"7.log", "x", "", true},
		{"align_7.log", "align", "", true},
		{"logs/out_7.log", "x", "sbatch -o logs/out_%j.log x.sh", true},
		{"sample_7.log", "x", "sbatch x.sh", false},
		{"sample_7.log", "s", "sbatch --output=s%j x.sh", false},
		{"sample_7.log", "x", "sbatch -a 1-9 -o sample_%a.log x.sh", false},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		slurmdb_job_rec_t row = finished_row();
		struct sfit_jobid id;

		row.jobname = (char *)cases[i].job_name;
		row.submit_line = (char *)cases[i].line;
		assert_true(sfit_jobid_parse(cases[i].file, &id) && id.id == 7);
		assert_int_equal(sfit_jobid_is_borne_out(&id, &row), cases[i].is_its);
	}
}

TEST(only_the_options_before_the_command_are_the_jobs_own)
{
	static const char *const cases[][2] = {
		{"", "sbatch"},
		{"sbatch --exclusive job.sh", "sbatch exclusive"},
		{"/usr/bin/sbatch -J a --parsable --exclusive -H job.sh", "sbatch exclusive"},
		{"sbatch --wrap srun --exclusive -n1 a.out", "sbatch"},
		{"sbatch --wrap=srun --exclusive -n1 a.out", "sbatch"},
		{"sbatch job.sh --exclusive --mem=0", "sbatch"},
		{"sbatch -J --exclusive job.sh", "sbatch"},
		{"sbatch --mem 0 job.sh", "sbatch all-memory"},
		{"sbatch --mem=0G job.sh", "sbatch all-memory"},
		{"sbatch --mem=0500 job.sh", "sbatch"},
		{"sbatch --wrap srun --pty bash", "sbatch"},
		{"salloc -t 2:00:00", "salloc shell"},
		{"salloc -n4 srun --pty bash", "salloc shell"},
		{"salloc -n 4 mpirun a.out", "salloc"},
		{"srun -t 60 --pty python3", "srun shell"},
		{"srun /bin/bash -l", "srun shell"},
		{"srun --exclusive bash job.sh", "srun exclusive"},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		struct sfit_submit_line line = sfit_submit_line_read(cases[i][0]);
		char words[64];

		snprintf(words, sizeof(words), "%s%s%s%s", line.program,
			 line.exclusive ? " exclusive" : "", line.all_memory ? " all-memory" : "",
			 line.is_shell ? " shell" : "");
		assert_string_equal(words, cases[i][1]);
	}
}

TEST(a_later_holder_of_an_id_is_not_another_attempt)
{
	slurmdb_job_rec_t row = finished_row();
	struct sfit_attempt first = *read_row(&row), next = first;

	next.submit = first.end + 60;
	assert_true(sfit_attempt_same_job(&first, &next));
	next.name = "other";
	assert_false(sfit_attempt_same_job(&first, &next));
	next.name = first.name;
	next.submit = first.end + 86400;
	assert_false(sfit_attempt_same_job(&first, &next));
	first.is_requeued = true;
	assert_true(sfit_attempt_same_job(&first, &next));
}

static void add_run(struct sfit_jobs *jobs, const char *name, uint32_t uid, uint32_t state)
{
	slurmdb_job_rec_t row = finished_row();

	row.jobid = (uint32_t)jobs->count + 1;
	row.end += row.jobid;
	row.jobname = (char *)name;
	row.uid = uid;
	row.state = state;
	assert_true(sfit_jobs_add_copy(read_row(&row), jobs));
}

TEST(earlier_runs_are_the_owners_latest_runs_and_cancelled_ones_push_out_none)
{
	struct sfit_jobs jobs = {0};
	struct sfit_jobs runs = {0}, evidence = {0};

	for (int i = 0; i < 60; i++)
		add_run(&jobs, i % 2 ? "align_1" : "align_2", 1000, JOB_COMPLETE);
	for (int i = 0; i < 70; i++)
		add_run(&jobs, "align_3", 1000, JOB_CANCELLED);
	add_run(&jobs, "align_4", 1001, JOB_COMPLETE);
	add_run(&jobs, "sort", 1000, JOB_COMPLETE);
	sfit_earlier_add(&runs, &jobs);

	sfit_evidence_gather(&evidence, &(struct sfit_jobs){&jobs.job[0], 1, 1}, &runs);
	assert_int_equal(evidence.count, 50 + 70 + 1);
	assert_int_equal(evidence.job[0]->raw_id, 11);
	assert_int_equal(evidence.job[119]->raw_id, 130);
	assert_ptr_equal(evidence.job[120], jobs.job[0]);
	for (size_t i = 130; i <= 131; i++) {
		sfit_evidence_gather(&evidence, &(struct sfit_jobs){&jobs.job[i], 1, 1}, &runs);
		assert_int_equal(evidence.count, 1);
	}
}

// The example of TRESBillingWeights in slurm.conf(5), with a GPU and a licence.
TEST(billing_is_a_sum_or_the_dearest_of_a_nodes_resources)
{
	slurmdb_tres_rec_t gpu = {.id = 1001, .type = (char *)"gres", .name = (char *)"gpu"};
	slurmdb_tres_rec_t licence = {.id = 1002, .type = (char *)"license", .name = (char *)"a"};
	const struct sfit_holding job = {1, 8192, 1, "1001=2,1002=1", NAN};
	const char *weights = "CPU=1.0,Mem=0.25G,GRES/gpu=2.0,license/a=1.5";
	SFIT_LIST *tres = slurm_list_create(NULL);

	slurm_list_append(tres, &gpu);
	slurm_list_append(tres, &licence);
	assert_true(sfit_weigh(&job, "CPU=1.0,Mem=0.25G", 0, NULL) == 3);
	assert_true(sfit_weigh(&job, "CPU=1.0,Mem=0.25G", PRIORITY_FLAGS_MAX_TRES, NULL) == 2);
	assert_true(sfit_weigh(&job, "mem=.5,node=7", 0, NULL) == 4103);
	assert_true(sfit_weigh(&job, weights, 0, tres) == 8);
	assert_true(sfit_weigh(&job, weights, PRIORITY_FLAGS_MAX_TRES, tres) == 5);
	assert_true(isnan(sfit_weigh(&job, "cpu=1,mem=1X", 0, NULL)));
	assert_true(isnan(sfit_weigh(&job, "cpu", PRIORITY_FLAGS_MAX_TRES, NULL)));
	slurm_list_destroy(tres);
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
	sfit_print_csv(&(struct sfit_columns){.count = 1, .column = {&name}}, rows,
		       SFIT_COUNT(rows));
	fclose(stdout);
	stdout = real_stdout;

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

static enum sfit_outcome outcome_after(unsigned seconds, int exit_status, const char *line)
{
	slurmdb_job_rec_t row = finished_row();

	row.state = JOB_FAILED;
	row.timelimit = 60;
	row.elapsed = seconds;
	row.exitcode = (uint32_t)exit_status << 8;
	row.submit_line = (char *)line;
	return read_row(&row)->run.outcome;
}

TEST(a_failure_at_the_warning_signal_is_a_time_out)
{
	assert_int_equal(outcome_after(3545, 140, "sbatch .command.run"), SFIT_TIMED_OUT);
	assert_int_equal(outcome_after(3545, 1, "sbatch .command.run"), SFIT_CUT_SHORT);
	assert_int_equal(outcome_after(2990, 140, "sbatch .command.run"), SFIT_CUT_SHORT);
	assert_int_equal(outcome_after(2990, 1, "sbatch --signal=B:10@600 a.sh"), SFIT_TIMED_OUT);
	assert_int_equal(outcome_after(2000, 138, "sbatch --signal B:USR1@600 a.sh"),
			 SFIT_CUT_SHORT);
}

TEST(only_a_worker_that_was_cancelled_has_completed)
{
	slurmdb_job_rec_t row = finished_row();

	row.state = JOB_CANCELLED;
	assert_int_equal(read_row(&row)->run.outcome, SFIT_CUT_SHORT);
	row.jobname = (char *)"dask-worker";
	assert_int_equal(read_row(&row)->run.outcome, SFIT_COMPLETED);
	row.state = JOB_PREEMPTED;
	assert_int_equal(read_row(&row)->run.outcome, SFIT_CUT_SHORT);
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
		cmocka_unit_test(a_list_of_tasks_names_those_in_it),
		cmocka_unit_test(a_number_in_a_file_name_is_a_job_only_if_the_job_bears_that_out),
		cmocka_unit_test(only_the_options_before_the_command_are_the_jobs_own),
		cmocka_unit_test(a_later_holder_of_an_id_is_not_another_attempt),
		cmocka_unit_test(
			earlier_runs_are_the_owners_latest_runs_and_cancelled_ones_push_out_none),
		cmocka_unit_test(billing_is_a_sum_or_the_dearest_of_a_nodes_resources),
		cmocka_unit_test(a_failure_at_the_warning_signal_is_a_time_out),
		cmocka_unit_test(only_a_worker_that_was_cancelled_has_completed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
