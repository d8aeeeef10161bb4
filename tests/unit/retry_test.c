// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/cluster/cluster.h"
#include "common/sizing/lenders.h"
#include "common/sizing/planning.h"
#include "common/sizing/rerun.h"
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define NOW 1800000000
#define NO_LIMITS "version: 1"
#define AUTO "partitions: {'*': {sizing: auto}}"
#define NODES "shape cpus=8 mem=64000\npartition name=main shapes=0:9"
#define JOB "partition=main cpus-per-task=4 mem=10000"

static const struct sfit_kind_key alices = {.name = 7, .uid = 1000};
static struct sfit_history history;
static struct sfit_account_limits limits;

static int forget(void **state __attribute__((unused)))
{
	sfit_history_free(&history);
	use_cluster(NODES "\n");
	limits = SFIT_NO_ACCOUNT_LIMITS;
	return 0;
}

static void remember_small_run(void)
{
	struct sfit_run run = sfit_run_unknown();

	run.outcome = SFIT_COMPLETED;
	run.source = SFIT_SOURCE_SFIT;
	run.nodes = 1;
	run.cpus = run.cpus_asked = 4;
	run.mem_asked = run.mem_allocated = run.limit = 10000;
	run.need = run.most_need = 1000;
	run.time_limit = 1200;
	run.elapsed = 600;

	struct sfit_past_run past = sfit_past_run_of(&run, "main");

	past.submit = NOW - 1000;
	past.end = NOW - 100;
	past.job_id = 1;
	past.task = SFIT_NO_TASK;
	assert_true(sfit_history_add(&history, alices, &past));
}

static struct sfit_account_limits find_limits(const struct sfit_room *room, void *context)
{
	(void)room, (void)context;
	return limits;
}

static bool is_lowered(const char *yaml, const char *text, bool is_batch)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct test_request asked;
	struct sfit_verdict verdict;
	struct sfit_lowered reservation;

	request_from(text, &asked);
	sfit_decide(policy, &asked.request, &verdict);
	assert_true(verdict.accepted);

	const struct sfit_candidate candidate = {
		.accepted = {policy, &asked.request, &verdict, "align", NOW},
		.past = sfit_history_find(&history, alices),
		.is_batch = is_batch,
		.is_lone = true,
		.requeues_by_default = true,
		.find_limits = find_limits};
	bool found = !sfit_find_reservation(&candidate, &reservation);

	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
	return found;
}

// Of a job with four CPUs on one node, as release 1.1 sends it.
static struct sfit_ending ending_at(double mem, double restarts, bool killed, bool completed)
{
	return (struct sfit_ending){.job_id = 2,
				    .restarts = restarts,
				    .completed = completed,
				    .killed = killed,
				    .ends_at = NAN,
				    .size = {SFIT_OPTION_MEM, mem, mem, 4, 4, 1, 60}};
}

static struct sfit_next_memory decide(const char *yaml, const struct sfit_plan *plan,
				      struct sfit_ending ending)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct test_request job;
	char text[100];

	snprintf(text, sizeof(text), "partition=main cpus-per-task=4 mem=%.0f", ending.size.value);
	request_from(text, &job);

	struct sfit_room room = {.policy = policy,
				 .request = &job.request,
				 .size = ending.size,
				 .limits = limits,
				 .partition = sfit_cluster_partition(job.request.cluster, "main"),
				 .may_move = true};
	struct sfit_next_memory next = sfit_choose_next_memory(&room, plan, &ending);

	sfit_policy_free(policy);
	return next;
}

// 0 if the job does not run again.
static int64_t next(const char *yaml, const struct sfit_plan *plan, struct sfit_ending ending)
{
	return (int64_t)fmax(decide(yaml, plan, ending).again, 0);
}

static const struct sfit_plan two_retries = {.asked = 10000, .retries = 2};
static const struct sfit_plan only_cut = {.asked = 10000, .may_be_cut = 1};

static int64_t after_kill(const char *yaml)
{
	return next(yaml, &two_retries, ending_at(10000, 0, true, false));
}

TEST(only_a_job_that_could_go_back_gets_a_lower_reservation)
{
	assert_false(is_lowered(AUTO, JOB, true));
	remember_small_run();
	assert_true(is_lowered(AUTO, JOB, true));
	assert_false(is_lowered(AUTO, JOB, false));
	assert_false(is_lowered(AUTO, JOB " reservation=course", true));
	assert_false(
		is_lowered(AUTO, "partition=main cpus-per-task=4 gpus=1 mem-per-gpu=10000", true));
	assert_false(is_lowered(AUTO, JOB " requeue=no", true));
	assert_true(is_lowered("partitions: {'*': {sizing: auto, freeze: [memory]}}", JOB, true));
	limits.mem = 9000;
	assert_false(is_lowered(AUTO, JOB, true));
	limits.mem = 20000;
	assert_true(is_lowered(AUTO, JOB, true));
	limits.least_mem = 9000;
	assert_false(is_lowered(AUTO, JOB, true));
	limits.least_mem = 0;
	limits.are_lifted_by_update = true;
	assert_false(is_lowered(AUTO, JOB, true));
	limits = SFIT_NO_ACCOUNT_LIMITS;
	use_cluster(NULL);
	assert_false(is_lowered(AUTO, JOB, true));
}

TEST(several_tasks_are_lowered_only_where_they_are_sure_of_one_node)
{
	static const char tasks[] = "partition=main ntasks=4 mem=10000";

	remember_small_run();
	assert_false(is_lowered(AUTO, tasks, true));
	use_cluster(NODES " max_nodes=1\n");
	assert_true(is_lowered(AUTO, tasks, true));
	use_cluster("shape cpus=8 mem=64000\npartition name=main shapes=0:1\n");
	assert_true(is_lowered(AUTO, tasks, true));
}

TEST(a_kill_doubles_the_memory_until_the_tries_are_used)
{
	assert_int_equal(after_kill(NO_LIMITS), 20000);
	assert_int_equal(next(NO_LIMITS, &two_retries, ending_at(20000, 1, true, false)), 40000);
	assert_int_equal(next(NO_LIMITS, &two_retries, ending_at(40000, 2, true, false)), 0);
	assert_int_equal(next(NO_LIMITS, &two_retries, ending_at(10000, 0, false, false)), 0);
	assert_int_equal(next(NO_LIMITS, &two_retries, ending_at(10000, 0, true, true)), 0);
}

TEST(a_preempted_job_keeps_its_tries_but_none_goes_round_for_ever)
{
	assert_int_equal(next(NO_LIMITS, &two_retries, ending_at(10000, 7, true, false)), 20000);
	assert_int_equal(next(NO_LIMITS, &two_retries, ending_at(10000, 20, true, false)), 0);
}

TEST(a_job_that_release_1_1_cut_goes_back_only_after_an_oom_kill)
{
	assert_int_equal(next(AUTO, &only_cut, ending_at(4000, 0, true, false)), 10000);
	assert_int_equal(next(AUTO, &only_cut, ending_at(4000, 3, true, true)), 10000);
	assert_int_equal(next(AUTO, &only_cut, ending_at(4000, 0, false, false)), 0);
	assert_int_equal(next(AUTO, &only_cut, ending_at(4000, 0, false, true)), 0);
	assert_int_equal(next(AUTO, &only_cut, ending_at(10000, 1, true, false)), 0);
}

TEST(a_job_that_release_1_1_cut_has_had_its_limit_on_a_later_node)
{
	const struct sfit_plan retried = {.asked = 10000, .retries = 1, .may_be_cut = 1};
	struct sfit_ending ending = ending_at(4000, 0, true, false);

	ending.ends_at = NOW;
	assert_int_equal(next(AUTO, &only_cut, ending), 0);
	assert_int_equal(next(AUTO, &retried, ending), 20000);
}

TEST(a_retry_goes_by_the_request_and_not_by_a_lower_amount_that_slurm_shows)
{
	const struct sfit_plan lowered = {.asked = 10000, .reserved = 3000, .retries = 1};
	const struct sfit_plan shrinks = {.asked = 10000, .retries = 2, .shrinks = true};
	const struct sfit_plan per_cpu = {
		.option = SFIT_OPTION_MEM_PER_CPU, .asked = 2500, .retries = 1, .shrinks = true};

	assert_int_equal(next(NO_LIMITS, &lowered, ending_at(3000, 0, true, false)), 20000);
	assert_int_equal(next(NO_LIMITS, &shrinks, ending_at(1000, 0, true, false)), 20000);
	assert_int_equal(next(NO_LIMITS, &shrinks, ending_at(2000, 1, true, false)), 40000);
	assert_int_equal(next(NO_LIMITS, &shrinks, ending_at(4000, 2, true, false)), 0);
	assert_int_equal(next(NO_LIMITS, &per_cpu, ending_at(1000, 0, true, false)), 20000);
	limits.mem = 10000;
	assert_int_equal(next(NO_LIMITS, &lowered, ending_at(3000, 0, true, false)), 0);
}

TEST(some_settings_of_slurm_rule_lending_out)
{
	slurm_conf_t conf = {.job_submit_plugins = (char *)"lua,job_submit/sfit"};
	struct sfit_live_partition partition = {.nodes = "n1"};

	assert_null(sfit_why_site_cannot_lend(&conf));
	conf.vsize_factor = 100;
	assert_non_null(sfit_why_site_cannot_lend(&conf));
	conf.vsize_factor = 0;
	conf.job_acct_oom_kill = true;
	assert_non_null(sfit_why_site_cannot_lend(&conf));
	assert_null(sfit_why_partition_cannot_lend(&partition));
	partition.shares_memory = true;
	assert_non_null(sfit_why_partition_cannot_lend(&partition));
}

TEST(a_raise_stops_at_the_first_limit)
{
	assert_int_equal(after_kill("partitions: {main: {max: {mem: 12345M}}}"), 12345);
	assert_int_equal(after_kill("partitions: {main: {max: {mem-per-cpu: 3000M}}}"), 12000);
	assert_int_equal(after_kill("partitions: {main: {max: {mem: 10000M}}}"), 0);
	limits.mem_per_node = 15000;
	assert_int_equal(after_kill(NO_LIMITS), 15000);
	use_cluster(NODES " max_mem=14000\n");
	assert_int_equal(after_kill(NO_LIMITS), 14000);
	use_cluster(NODES " slurm.max_mem_per_cpu=3250\n");
	assert_int_equal(after_kill(NO_LIMITS), 13000);
	use_cluster("shape cpus=8 mem=11000\npartition name=main shapes=0:9\n");
	assert_int_equal(after_kill(NO_LIMITS), 11000);
	use_cluster(NULL);
	assert_int_equal(after_kill(NO_LIMITS), 0);
}

// Whatever the limits, a job that is always killed ends, rises at each step, and passes none.
TEST(a_hopeless_job_ends_within_every_limit)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		const uint32_t asked = 100 + random_below(&seed, 20000);
		const uint32_t most = asked + random_below(&seed, 60000);
		const struct sfit_plan plan = {
			.asked = asked, .retries = random_below(&seed, 6), .may_be_cut = 1};
		double mem = 1 + random_below(&seed, asked), restarts = 0;
		char yaml[100];

		limits.mem = asked + random_below(&seed, 60000);
		snprintf(yaml, sizeof(yaml), "partitions: {main: {max: {mem: %uM}}}", most);
		while (true) {
			const double ceiling = fmin(fmin(most, limits.mem), 64000);
			double again =
				decide(yaml, &plan, ending_at(mem, restarts, true, false)).again;

			if (isnan(again))
				break;
			assert_true(again > mem && ++restarts <= plan.retries + 1);
			assert_int_equal(again, mem < asked ? asked : fmin(2 * mem, ceiling));
			mem = again;
		}
		assert_true(mem >= asked);
	}
}

TEST(plans_and_endings_are_read_back_and_damaged_ones_refused)
{
	struct sfit_ending ending = ending_at(4000, 1, true, false), read;
	struct sfit_text text = {0};
	struct sfit_plan plan;

	sfit_plan_format(&two_retries, &text);
	assert_true(sfit_plan_parse(text.data, &plan));
	assert_memory_equal(&plan, &two_retries, sizeof(plan));
	assert_true(sfit_plan_parse("sfit-plan1 retries=1 later=9", &plan));
	assert_false(sfit_plan_parse("sfit-plan1 option=3 asked=9", &plan));
	assert_false(sfit_plan_parse("sfit-plan1 option=0 retries=1", &plan));
	assert_false(sfit_plan_parse("sfit-plan2 retries=1", &plan));
	assert_false(sfit_plan_parse(NULL, &plan));
	sfit_text_free(&text);

	strcpy(ending.hosts, "n[1-2],big7");
	sfit_ending_format(&ending, &text);
	assert_true(sfit_ending_parse(text.data, &read));
	assert_memory_equal(&read, &ending, sizeof(read));
	sfit_text_add(&text, " job_id=99999999999");
	assert_false(sfit_ending_parse(text.data, &read));
	assert_false(sfit_ending_parse(SFIT_ENDING_WORD " job_id=2", &read));
	sfit_text_free(&text);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_setup(name, forget)
	const struct CMUnitTest tests[] = {
		CASE(only_a_job_that_could_go_back_gets_a_lower_reservation),
		CASE(several_tasks_are_lowered_only_where_they_are_sure_of_one_node),
		CASE(a_kill_doubles_the_memory_until_the_tries_are_used),
		CASE(a_preempted_job_keeps_its_tries_but_none_goes_round_for_ever),
		CASE(a_job_that_release_1_1_cut_goes_back_only_after_an_oom_kill),
		CASE(a_job_that_release_1_1_cut_has_had_its_limit_on_a_later_node),
		CASE(a_retry_goes_by_the_request_and_not_by_a_lower_amount_that_slurm_shows),
		CASE(some_settings_of_slurm_rule_lending_out),
		CASE(a_raise_stops_at_the_first_limit),
		CASE(a_hopeless_job_ends_within_every_limit),
		CASE(plans_and_endings_are_read_back_and_damaged_ones_refused),
	};

	return cmocka_run_group_tests(tests, NULL, forget);
}
