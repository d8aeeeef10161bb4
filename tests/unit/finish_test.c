// SPDX-License-Identifier: GPL-2.0-or-later
// When a node sends a job's report. No test cluster has enough nodes to show that.
#include "common/measure/outbox.h"
#include "spank/finish.h"
#include "spank/slurmd.h"
#include "tests/unit/scratch.h"

#include <unistd.h>

#define NOT_CALLED (-1)

static uint32_t random_number;
static int node_count, paused_ms, agent_timeout_ms;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
ssize_t __wrap_getrandom(void *buffer, size_t length, unsigned flags);
int __wrap_nanosleep(const struct timespec *pause, struct timespec *left);
bool __wrap_sfit_spool_call_agent(const char *spool_path, int timeout_ms);

ssize_t __wrap_getrandom(void *buffer, size_t length, unsigned flags __attribute__((unused)))
{
	assert_int_equal(length, sizeof(random_number));
	memcpy(buffer, &random_number, length);
	return (ssize_t)length;
}

int __wrap_nanosleep(const struct timespec *pause, struct timespec *left __attribute__((unused)))
{
	assert_int_equal(agent_timeout_ms, NOT_CALLED);
	paused_ms += (int)(pause->tv_sec * 1000 + pause->tv_nsec / 1000000);
	return 0;
}

bool __wrap_sfit_spool_call_agent(const char *spool_path __attribute__((unused)), int timeout_ms)
{
	agent_timeout_ms = timeout_ms;
	return true;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

const char *sfit_slurmd_spool_path(void)
{
	return "spool";
}

const char *sfit_slurmd_node_name(void)
{
	return "n1";
}

double sfit_slurmd_job_start(void)
{
	return NAN;
}

double sfit_slurmd_job_cpus(void)
{
	return NAN;
}

int sfit_slurmd_job_node_count(void)
{
	return node_count;
}

static size_t reports_in_outbox(void)
{
	size_t count = 0;
	time_t oldest_age;

	sfit_outbox_backlog("spool/" SFIT_SPOOL_OUTBOX, &count, &oldest_age);
	return count;
}

// Ends a job once in its extern step, and another in the epilog. Both must behave alike.
static void expect_end(int nodes, uint32_t random, double wait, int pause_ms, int timeout_ms)
{
	static uint32_t job_id;
	const struct sfit_spank_options options = {.wait = wait};

	assert_int_equal(chdir(scratch), 0);
	node_count = nodes;
	random_number = random;
	for (int in_epilog = 0; in_epilog <= 1; in_epilog++) {
		const struct sfit_step step = {
			.job_id = ++job_id, .node = "n1", .node_count = (uint32_t)nodes};
		const size_t reports = reports_in_outbox();

		paused_ms = 0;
		agent_timeout_ms = NOT_CALLED;
		if (in_epilog)
			sfit_finish_in_epilog(job_id, &options);
		else
			sfit_finish_if_last_step(&step, false, &options);
		assert_int_equal(reports_in_outbox(), reports + 1);
		assert_int_equal(paused_ms, pause_ms);
		assert_int_equal(agent_timeout_ms, timeout_ms);
	}
}

TEST(a_job_of_one_node_is_sent_at_once)
{
	expect_end(1, 123456, 3, 0, 3000);
	expect_end(1, 123456, 0, 0, 0);
}

TEST(the_nodes_of_a_large_job_spread_over_a_millisecond_for_each)
{
	expect_end(1000, 0, 3, 0, 3000);
	expect_end(1000, 999, 3, 999, 2001);
	expect_end(1000, 1250, 3, 250, 2750);
}

TEST(the_nodes_of_a_huge_job_wait_their_turns_but_do_not_hold_up_its_end)
{
	expect_end(60000, 2000, 30, 2000, 28000);
	expect_end(60000, 2001, 30, 0, NOT_CALLED);
	expect_end(60000, 501, 0.5, 0, NOT_CALLED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_job_of_one_node_is_sent_at_once),
		SCRATCH_TEST(the_nodes_of_a_large_job_spread_over_a_millisecond_for_each),
		SCRATCH_TEST(the_nodes_of_a_huge_job_wait_their_turns_but_do_not_hold_up_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
