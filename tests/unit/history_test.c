// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/file.h"
#include "common/sizing/planning.h"
#include "common/sizing/history_file.h"
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define START 1800000000
#define ADVISE "partitions: {'*': {sizing: advise}}"

static const struct sfit_kind_key alices = {.name = 7, .uid = 1000};
static struct sfit_history history;
static uint32_t now, last_id;
static const char *partition; // of the runs

static int forget(void **state __attribute__((unused)))
{
	sfit_history_free(&history);
	use_cluster(NULL);
	now = START;
	last_id = 0;
	partition = "";
	return 0;
}

// Four CPUs on one node, for ten minutes of twenty.
static struct sfit_run run_of(enum sfit_outcome outcome, double mem, double need)
{
	struct sfit_run run = sfit_run_unknown();

	run.outcome = outcome;
	run.source = SFIT_SOURCE_SFIT;
	run.nodes = 1;
	run.cpus = run.cpus_asked = 4;
	run.mem_asked = run.mem_allocated = run.limit = mem;
	run.need = run.most_need = need;
	run.time_limit = 1200;
	run.elapsed = outcome == SFIT_TIMED_OUT ? 1200 : 600;
	return run;
}

// Each is submitted after the one before has ended, unless they are the tasks of an array.
static void remember(struct sfit_run run, int count, bool are_siblings)
{
	while (count--) {
		struct sfit_past_run past = sfit_past_run_of(&run, partition);

		past.submit = are_siblings ? START : now + 1;
		past.end = now += 1000;
		past.job_id = are_siblings ? 1 : last_id + 1;
		past.task = are_siblings ? last_id + 7 : SFIT_NO_TASK;
		last_id++;
		assert_true(sfit_history_add(&history, alices, &past));
	}
}

static void complete(double mem, double need, int count)
{
	remember(run_of(SFIT_COMPLETED, mem, need), count, false);
}

static void expect_at(uint32_t time, const char *yaml, const char *name, const char *text,
		      const char *wanted)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct test_request asked;
	struct sfit_verdict verdict;
	struct sfit_text line = {0};

	request_from(text, &asked);
	sfit_decide(policy, &asked.request, &verdict);
	assert_true(verdict.accepted);
	if (sfit_sizing_of(&verdict) == SFIT_SIZING_ADVISE)
		sfit_hint(&(struct sfit_accepted_job){policy, &asked.request, &verdict, name, time},
			  sfit_history_find(&history, alices), NULL, &line);
	assert_string_equal(sfit_text_str(&line), wanted);
	sfit_text_free(&line);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
}

// An hour after the last, so that it is due.
static void expect_under(const char *yaml, const char *request, const char *wanted)
{
	expect_at(now += 3600, yaml, "align", request, wanted);
}

static void expect(const char *request, const char *wanted)
{
	expect_under(ADVISE, request, wanted);
}

#define NEEDED(count, amount, advice)                                                              \
	"your last " #count " \"align\" jobs needed at most " amount "; " advice                   \
	" (sfit --kind align)"
#define DIED_AT_8G "job 1, like this one, ran out of memory at 8G; this asks for "
#define CUT_TO_4G NEEDED(3, "3.4G", "--mem=4G would do, not 64G")

TEST(three_runs_show_that_a_request_is_too_large)
{
	complete(65536, 3500, 2);
	expect("cpus-per-task=4 mem=64G", "");
	complete(65536, 3500, 1);
	expect("cpus-per-task=4 mem=64G", CUT_TO_4G);
	expect("cpus-per-task=4 mem=7G", "");
	expect("cpus-per-task=4 mem-per-cpu=16G",
	       NEEDED(3, "3.4G", "--mem-per-cpu=1G would do, not 16G"));
	expect("cpus-per-task=4 mem=64G time=2d",
	       NEEDED(3, "3.4G and 10m",
		      "--mem=4G --time=00:11:00 would do, not 64G and 2-00:00:00"));
}

TEST(a_job_that_is_laid_out_otherwise_is_not_cut)
{
	struct sfit_run run = run_of(SFIT_COMPLETED, 65536, 3500);

	run.nodes = 2;
	run.mem_allocated *= 2;
	remember(run, 3, false);
	expect("ntasks=4 nodes=2 mem=64G", CUT_TO_4G);
	expect("ntasks=4 mem=64G", "");
	expect("ntasks=8 nodes=2 mem=64G", "");
	expect("ntasks=4 nodes=2 mem=64G exclusive", "");
	expect("ntasks=4 nodes=2 mem=0", "");
	expect("ntasks=2 nodes=2 mem=4G time=2d", "");
	expect("ntasks=4 nodes=2 gpus=2 mem=64G time=2d", "");
	expect("ntasks=4 nodes=2 partition=other mem=64G time=2d", "");
	expect("ntasks=4 mem-per-cpu=32G", NEEDED(3, "3.4G", "--mem-per-cpu=2G would do, not 32G"));
	expect("ntasks=4 nodes=1 mem-per-cpu=32G",
	       NEEDED(3, "6.8G", "--mem-per-cpu=2G would do, not 32G"));
}

#define ON_THREADS "shape cpus=8 threads=2 mem=64000\npartition name=main shapes=0:9"

TEST(a_request_counts_as_slurm_will_allocate_it)
{
	struct sfit_run run = run_of(SFIT_OUT_OF_MEMORY, 8192, 8192);

	remember(run, 1, false);
	use_cluster(ON_THREADS "\n");
	expect("partition=main cpus-per-task=3 mem-per-cpu=2G", DIED_AT_8G "8G again");
	expect("partition=main cpus-per-task=3 mem-per-cpu=2500M", "");
	forget(NULL);
	run = run_of(SFIT_COMPLETED, 65536, 3500);
	partition = "main";
	remember(run, 3, false);
	use_cluster(ON_THREADS "\n");
	expect("partition=main cpus-per-task=3 mem=64G", CUT_TO_4G);
	use_cluster(ON_THREADS " slurm.max_mem_per_cpu=16384\n");
	expect("partition=main cpus-per-task=3 mem=64G time=2d", "");
}

TEST(an_array_keeps_its_heaviest_task_and_its_oom_kill)
{
	remember(run_of(SFIT_OUT_OF_MEMORY, 8192, 8192), 1, true);
	remember(run_of(SFIT_COMPLETED, 8192, 100), 1000, true);
	expect("cpus-per-task=4 mem=8G",
	       "job 1_7, like this one, ran out of memory at 8G; this asks for 8G again");
	forget(NULL);
	remember(run_of(SFIT_COMPLETED, 65536, 30000), 1, true);
	remember(run_of(SFIT_COMPLETED, 65536, 100), 1000, true);
	expect("cpus-per-task=4 mem=64G time=2d", "");
	complete(65536, 3500, SFIT_RUNS_PER_KIND);
	expect("cpus-per-task=4 mem=64G", NEEDED(50, "3.4G", "--mem=4G would do, not 64G"));
}

TEST(a_session_that_reaches_its_limit_has_not_died)
{
	struct sfit_run run = run_of(SFIT_TIMED_OUT, 8192, 100);

	run.is_shell = true;
	remember(run, 1, false);
	expect("cpus-per-task=4 time=20", "");
}

TEST(runs_that_may_have_needed_more_stop_a_cut)
{
	struct sfit_run run = run_of(SFIT_COMPLETED, 65536, 100);

	run.source = SFIT_SOURCE_SLURM;
	remember(run, 3, false);
	expect("cpus-per-task=4 mem=64G", "");
	complete(65536, 3500, 3);
	expect("cpus-per-task=4 mem=64G", NEEDED(6, "3.4G", "--mem=4G would do, not 64G"));
	remember(run_of(SFIT_CUT_SHORT, 65536, 40000), 1, false);
	expect("cpus-per-task=4 mem=64G", "");
	complete(65536, 3500, SFIT_RUNS_PER_KIND);
	expect("cpus-per-task=4 mem=64G", NEEDED(50, "3.4G", "--mem=4G would do, not 64G"));
	run.source = SFIT_SOURCE_SFIT;
	run.need_is_floor = true;
	remember(run, 1, false);
	expect("cpus-per-task=4 mem=64G", "");
}

TEST(an_oom_kill_stops_a_cut_until_a_run_explains_it)
{
	remember(run_of(SFIT_OUT_OF_MEMORY, 8192, 8192), 1, false);
	complete(65536, 3500, 3);
	expect("cpus-per-task=4 mem=64G", "");
	complete(65536, 8200, SFIT_RUNS_PER_KIND - 4);
	expect("cpus-per-task=4 mem=64G", NEEDED(50, "8G", "--mem=9500M would do, not 64G"));
}

TEST(a_cut_is_one_that_the_policy_takes)
{
	complete(65536, 3500, 3);
	expect_under("partitions: {'*': {sizing: advise, min: {mem: 6G}}}",
		     "cpus-per-task=4 mem=64G", NEEDED(3, "3.4G", "--mem=6G would do, not 64G"));
	expect_under("partitions: {'*': {sizing: advise, set: {mem: 64G}}}", "cpus-per-task=4", "");
	expect_under("partitions: {'*': {sizing: advise, default: {mem: 64G}}}", "cpus-per-task=4",
		     CUT_TO_4G);
}

TEST(a_request_that_died_is_warned_of_until_it_has_worked)
{
	remember(run_of(SFIT_OUT_OF_MEMORY, 8192, 8192), 1, false);
	expect("cpus-per-task=4 mem=8G", DIED_AT_8G "8G again");
	expect("cpus-per-task=4 mem-per-cpu=1G", DIED_AT_8G "4G");
	expect("cpus-per-task=4 mem=9G", "");
	expect("ntasks=4 nodes=2 mem=8G", "");
	use_cluster("shape cpus=8 mem=64000\npartition name=main shapes=0:9 "
		    "slurm.default_mem_per_cpu=2048\n");
	expect("partition=main cpus-per-task=4", DIED_AT_8G "8G again");
	complete(16384, 9000, 1);
	expect("cpus-per-task=4 mem=8G", DIED_AT_8G "8G again");
	complete(8192, 5000, 1);
	expect("cpus-per-task=4 mem=8G", "");
}

TEST(siblings_do_not_speak_for_a_task_that_timed_out)
{
	remember(run_of(SFIT_TIMED_OUT, 8192, 100), 1, true);
	remember(run_of(SFIT_COMPLETED, 8192, 100), 5, true);
	expect("cpus-per-task=4 time=20", "job 1_7, like this one, ran out of time at 00:20:00; "
					  "this asks for 00:20:00 again");
	expect("cpus-per-task=8 time=20", "");
	expect("cpus-per-task=4 time=21", "");
}

TEST(a_time_out_from_thrashing_is_a_lack_of_memory)
{
	struct sfit_run run = run_of(SFIT_TIMED_OUT, 8192, 100);

	run.recorded.refault = 300 * 8192;
	remember(run, 1, false);
	expect("cpus-per-task=4 mem=8G time=1d", DIED_AT_8G "8G again");
	expect("cpus-per-task=4 mem=16G time=20", "");
}

TEST(hints_are_not_repeated_soon_and_old_runs_give_none)
{
	complete(65536, 3500, 3);
	expect("cpus-per-task=4 mem=64G", CUT_TO_4G);
	expect_at(now + 3599, ADVISE, "align", "cpus-per-task=4 mem=64G", "");
	expect("cpus-per-task=4 mem=64G", CUT_TO_4G);
	last_id = 0;
	remember(run_of(SFIT_OUT_OF_MEMORY, 8192, 8192), 1, false);
	expect_at(now, ADVISE, "align", "cpus-per-task=4 mem=8G", DIED_AT_8G "8G again");
	expect_at(now + 59, ADVISE, "align", "cpus-per-task=4 mem=8G", "");
	expect_at(now + 60, ADVISE, "align", "cpus-per-task=4 mem=8G", DIED_AT_8G "8G again");
	expect_at(now + SFIT_HISTORY_SECONDS + 1, ADVISE, "align", "cpus-per-task=4 mem=8G", "");
}

TEST(the_last_setting_counts_and_the_jobs_own_beats_it)
{
	static const char rules[] = ADVISE "\nrules: [{when: {qos: quiet}, sizing: off}]";

	complete(65536, 3500, 3);
	expect_under("version: 1", "cpus-per-task=4 mem=64G", "");
	expect_under("version: 1", "cpus-per-task=4 mem=64G spank=x_y=1,sfit_sfit_sizing=Advise",
		     CUT_TO_4G);
	expect_under(rules, "cpus-per-task=4 mem=64G", CUT_TO_4G);
	expect_under(rules, "cpus-per-task=4 mem=64G qos=quiet", "");
	expect_under(rules, "cpus-per-task=4 mem=64G spank=sfit_sfit_sizing=off", "");
}

TEST(a_name_stays_text)
{
	complete(65536, 3500, 3);
	expect_at(now, ADVISE, "a;\033[2J", "cpus-per-task=4 mem=64G",
		  "your last 3 \"a;\\x1b[2J\" jobs needed at most 3.4G; --mem=4G would do, not 64G "
		  "(sfit --kinds)");
}

static const char *why_not;

// 0 if the job gets no lower reservation.
static int64_t reserved_under(const char *yaml, const char *text)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct test_request asked;
	struct sfit_verdict verdict;
	const struct sfit_candidate candidate = {
		.accepted = {policy, &asked.request, &verdict, "align", now},
		.is_batch = true,
		.is_lone = true,
		.requeues_by_default = true,
		.past = sfit_history_find(&history, alices),
		.has_run = true};
	struct sfit_lowered reservation;

	request_from(text, &asked);
	sfit_decide(policy, &asked.request, &verdict);
	assert_true(verdict.accepted);
	why_not = sfit_find_reservation(&candidate, &reservation);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
	return why_not ? 0 : reservation.value;
}

#define USUAL "cpus-per-task=4 mem=10000"
#define expect_reserved(request, value)                                                            \
	assert_int_equal(reserved_under("version: 1", request), value)

TEST(a_reservation_nears_the_largest_need_as_runs_add_up)
{
	expect_reserved(USUAL, 0);
	assert_string_equal(why_not, "the job's kind has no earlier run");
	complete(10000, 1000, 1);
	expect_reserved(USUAL, 3000); // 10000 / 5 + 1100 * 4 / 5 = 2880
	complete(10000, 1000, 1);
	expect_reserved(USUAL, 2100); // 10000 / 9 + 1100 * 8 / 9 = 2089
	complete(10000, 1000, 20);
	expect_reserved(USUAL, 1600); // 10000 / 20 + 1100 * 19 / 20 = 1545
	expect_reserved("cpus-per-task=4 mem-per-cpu=2500", 400);
	complete(10000, 200, 1);
	expect_reserved(USUAL, 1600);
	now += SFIT_HISTORY_SECONDS + 1;
	expect_reserved(USUAL, 0);
}

TEST(a_reservation_grows_with_cpus_that_no_run_had)
{
	struct sfit_run on_eight = run_of(SFIT_COMPLETED, 10000, 1000);

	complete(10000, 1000, 20);
	expect_reserved("cpus-per-task=2 mem=10000", 1600);
	expect_reserved("cpus-per-task=8 mem=10000", 2600); // 10000 / 20 + 2200 * 19 / 20 = 2590
	expect_reserved("cpus-per-task=8 mem-per-cpu=1250", 330);
	expect_reserved("cpus-per-task=40 mem=10000", 0);
	on_eight.cpus = on_eight.cpus_asked = 8;
	remember(on_eight, 1, false);
	expect_reserved("cpus-per-task=8 mem=10000", 3000);
}

TEST(some_jobs_get_no_lower_reservation)
{
	partition = "main";
	complete(400, 50, 3);
	use_cluster(ON_THREADS "\n");
	expect_reserved("partition=main cpus-per-task=4 mem=400", 85);
	expect_reserved("partition=main cpus-per-task=4 mem=120", 0);
	expect_reserved("partition=main cpus-per-task=4 mem=0", 0);
	expect_reserved("partition=main cpus-per-task=4 mem=400 exclusive", 0);
	use_cluster(ON_THREADS " slurm.max_mem_per_cpu=100\n");
	expect_reserved("partition=main cpus-per-task=1 mem=400", 0);
}

TEST(a_reservation_is_above_any_limit_that_had_an_oom_kill)
{
	complete(10000, 1000, 20);
	remember(run_of(SFIT_OUT_OF_MEMORY, 3000, 500), 1, false);
	expect_reserved(USUAL, 3500);
	remember(run_of(SFIT_OUT_OF_MEMORY, 10000, 500), 1, false);
	expect_reserved(USUAL, 0);
	assert_string_equal(why_not, "earlier runs may need nearly as much as the job asks for");
}

TEST(a_time_out_counts_as_a_run_and_a_failure_only_by_its_need)
{
	remember(run_of(SFIT_CUT_SHORT, 10000, 700), 1, false);
	expect_reserved(USUAL, 0);
	remember(run_of(SFIT_TIMED_OUT, 10000, 1000), 1, false);
	expect_reserved(USUAL, 3000);
	complete(10000, 1000, 20);
	expect_reserved(USUAL, 1600);
	remember(run_of(SFIT_CUT_SHORT, 10000, 2000), 1, false);
	expect_reserved(USUAL, 2600);
}

TEST(a_run_that_lived_on_its_cache_keeps_what_it_had)
{
	struct sfit_run run = run_of(SFIT_COMPLETED, 6000, 1000);

	complete(10000, 1000, 20);
	run.recorded.refault = 6000;
	remember(run, 1, false);
	expect_reserved(USUAL, 6000);
}

TEST(a_reservation_keeps_the_rest_of_the_verdict)
{
	partition = "big";
	complete(10000, 1000, 20);
	assert_in_range(
		reserved_under("partitions: {big: {min: {mem: 6000}}}", USUAL " partition=big"),
		6000, 6400);
	assert_in_range(reserved_under("rules: [{when: {mem: '<=4000'}, set: {qos: small}}]",
				       USUAL " partition=big"),
			4001, 4400);
	assert_int_equal(
		reserved_under("partitions: {big: {set: {mem: 10000}}}", USUAL " partition=big"),
		0);
	assert_int_equal(reserved_under("partitions: {big: {default: {mem: 10000}}}",
					"cpus-per-task=4 partition=big"),
			 1600);
}

TEST(a_kind_has_its_latest_runs_whatever_their_order_and_repeats)
{
	uint64_t seed = 1;

	for (int i = 0; i < 5000; i++) {
		uint32_t id = random_below(&seed, 120);

		sfit_history_add(&history, alices,
				 &(struct sfit_past_run){.end = id / 4, .job_id = id});
	}
	const struct sfit_past_kind *kind = sfit_history_find(&history, alices);

	assert_int_equal(history.run_count, SFIT_RUNS_PER_KIND);
	for (size_t i = 0; i < SFIT_RUNS_PER_KIND; i++)
		assert_int_equal(kind->runs[i].job_id, 120 - SFIT_RUNS_PER_KIND + i);
	assert_null(sfit_history_find(&history, (struct sfit_kind_key){alices.name, 1001}));
}

static void fill_past_a_bound(uint32_t kinds, uint32_t runs_each)
{
	for (uint32_t i = 0; i <= kinds; i++) {
		assert_int_equal(history.kind_count, i);
		for (uint32_t k = 0; k < (i < kinds ? runs_each : 1); k++)
			sfit_history_add(&history, (struct sfit_kind_key){i, i % 9},
					 &(struct sfit_past_run){.end = i + 1, .job_id = k});
	}
	assert_in_range(history.kind_count, kinds / 10 * 9, kinds / 10 * 9 + 1);
	for (uint32_t i = 0; i <= kinds; i++)
		assert_int_equal(!sfit_history_find(&history, (struct sfit_kind_key){i, i % 9}),
				 i <= kinds - history.kind_count);
	sfit_history_free(&history);
}

TEST(past_either_bound_the_oldest_kinds_go)
{
	fill_past_a_bound(SFIT_HISTORY_MAX_KINDS, 1);
	fill_past_a_bound(SFIT_HISTORY_MAX_RUNS / 10, 10);
}

TEST(one_users_many_names_leave_the_other_users_their_history)
{
	const struct sfit_kind_key newest = {2 * (uint64_t)SFIT_HISTORY_MAX_KINDS, 1001};

	sfit_history_add(&history, alices, &(struct sfit_past_run){.end = 1});
	for (uint32_t i = 2; i <= newest.name; i++)
		sfit_history_add(&history, (struct sfit_kind_key){i, newest.uid},
				 &(struct sfit_past_run){.end = i});
	assert_in_range(history.kind_count, 2, SFIT_HISTORY_MAX_KINDS);
	assert_non_null(sfit_history_find(&history, alices));
	assert_non_null(sfit_history_find(&history, newest));
	assert_null(sfit_history_find(&history, (struct sfit_kind_key){2, newest.uid}));
}

// Returns whether the bytes were a whole file.
static bool read_back(const char *bytes, size_t length, struct sfit_history *copy)
{
	struct sfit_history_reader reader = {0};
	int fd = memfd_create("history", 0);

	assert_true(sfit_file_write_fd(fd, bytes, length));
	sfit_history_free(copy);
	while (sfit_history_has_more(&reader, fd) && sfit_history_read_some(&reader, fd, copy))
		continue;
	close(fd);
	return sfit_history_was_whole(&reader);
}

TEST(any_damage_to_the_file_is_noticed_and_makes_up_no_run)
{
	struct sfit_history copy = {0};
	struct sfit_text file = {0};

	complete(65536, 3500, 3);
	sfit_history_format(&history, 1, now, &file);
	assert_true(read_back(file.data, file.length, &copy));
	assert_memory_equal(sfit_history_find(&copy, alices)->runs,
			    sfit_history_find(&history, alices)->runs,
			    3 * sizeof(struct sfit_past_run));
	for (size_t i = 0; i < file.length; i++) {
		assert_false(read_back(file.data, i, &copy));
		file.data[i] ^= 1;
		assert_false(read_back(file.data, file.length, &copy));
		file.data[i] ^= 1;
		assert_int_equal(copy.kind_count, 1);
		assert_in_range(copy.run_count, 1, 3);
	}
	sfit_history_free(&copy);
	sfit_text_free(&file);
}

TEST(a_reader_follows_a_file_that_grows_and_is_replaced)
{
	struct sfit_history_reader reader = {0};
	struct sfit_history copy = {0};
	struct sfit_text file = {0};
	int fd = memfd_create("history", 0);

	complete(65536, 3500, 1);
	sfit_history_format(&history, 1, now, &file);
	for (uint32_t i = 0; i < 2000; i++)
		sfit_history_add_line(&file, (struct sfit_kind_key){i, 1},
				      &(struct sfit_past_run){0});
	for (size_t at = 0; at < file.length; at += 33333) {
		sfit_file_write_fd(fd, file.data + at,
				   file.length - at < 33333 ? file.length - at : 33333);
		while (sfit_history_has_more(&reader, fd) &&
		       sfit_history_read_some(&reader, fd, &copy))
			continue;
	}
	assert_true(sfit_history_was_whole(&reader));
	assert_int_equal(reader.runs, 2001);
	assert_int_equal(copy.kind_count, 2001);
	assert_false(sfit_history_has_more(&reader, fd));

	sfit_text_free(&file);
	sfit_history_format(&history, 2, now, &file);
	assert_int_equal(pwrite(fd, file.data, file.length, 0), file.length);
	assert_true(sfit_history_has_more(&reader, fd));
	assert_int_equal(reader.offset, 0);
	close(fd);
	sfit_history_free(&copy);
	sfit_text_free(&file);
}

#define AFRESH(test) cmocka_unit_test_setup_teardown(test, forget, forget)

TEST(an_eviction_stops_a_hint_until_a_run_has_got_as_far)
{
	struct sfit_run evicted = run_of(SFIT_CUT_SHORT, 65536, 3500);

	evicted.recorded.evicted = 1;
	complete(65536, 100, 3);
	remember(evicted, 1, false);
	expect("cpus-per-task=4 mem=64G", "");
	complete(65536, 3500, 1);
	expect("cpus-per-task=4 mem=64G", NEEDED(5, "3.4G", "--mem=6G would do, not 64G"));
}

TEST(a_file_of_release_1_1_is_read_whole_and_then_filled_again)
{
	const int fd = open(SFIT_SOURCE_DIR "/tests/data/release-1.1/history", O_RDONLY);
	struct sfit_history_reader reader = {0};

	while (sfit_history_read_some(&reader, fd, &history))
		continue;
	close(fd);
	assert_true(sfit_history_was_whole(&reader));
	assert_int_equal(reader.runs, 17);
	assert_int_equal(reader.reaches_back, reader.written);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		AFRESH(three_runs_show_that_a_request_is_too_large),
		AFRESH(a_job_that_is_laid_out_otherwise_is_not_cut),
		AFRESH(runs_that_may_have_needed_more_stop_a_cut),
		AFRESH(an_oom_kill_stops_a_cut_until_a_run_explains_it),
		AFRESH(a_cut_is_one_that_the_policy_takes),
		AFRESH(a_request_that_died_is_warned_of_until_it_has_worked),
		AFRESH(siblings_do_not_speak_for_a_task_that_timed_out),
		AFRESH(a_time_out_from_thrashing_is_a_lack_of_memory),
		AFRESH(hints_are_not_repeated_soon_and_old_runs_give_none),
		AFRESH(the_last_setting_counts_and_the_jobs_own_beats_it),
		AFRESH(a_request_counts_as_slurm_will_allocate_it),
		AFRESH(an_array_keeps_its_heaviest_task_and_its_oom_kill),
		AFRESH(a_session_that_reaches_its_limit_has_not_died),
		AFRESH(a_name_stays_text),
		AFRESH(a_reservation_nears_the_largest_need_as_runs_add_up),
		AFRESH(a_reservation_grows_with_cpus_that_no_run_had),
		AFRESH(some_jobs_get_no_lower_reservation),
		AFRESH(a_reservation_is_above_any_limit_that_had_an_oom_kill),
		AFRESH(a_time_out_counts_as_a_run_and_a_failure_only_by_its_need),
		AFRESH(a_run_that_lived_on_its_cache_keeps_what_it_had),
		AFRESH(a_reservation_keeps_the_rest_of_the_verdict),
		AFRESH(a_kind_has_its_latest_runs_whatever_their_order_and_repeats),
		AFRESH(past_either_bound_the_oldest_kinds_go),
		AFRESH(one_users_many_names_leave_the_other_users_their_history),
		AFRESH(any_damage_to_the_file_is_noticed_and_makes_up_no_run),
		AFRESH(a_reader_follows_a_file_that_grows_and_is_replaced),
		AFRESH(an_eviction_stops_a_hint_until_a_run_has_got_as_far),
		AFRESH(a_file_of_release_1_1_is_read_whole_and_then_filled_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
