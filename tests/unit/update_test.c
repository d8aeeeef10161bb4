// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

static const char limits[] =
	"partitions:\n"
	"  p: {max: {time: 1h, nodes: 4, cpus: 16, mem-per-cpu: 2G, gpus: 2}}\n"
	"  small: {max: {nodes: 1}}\n"
	"rules:\n"
	"  - {when: {qos: urgent}, max: {time: 10}}\n"
	"  - {when: {account: guests}, max: {cpus: 1}}\n";
#define JOB "partition=p time=1h nodes=2 ntasks=4 mem=4G"

TEST(no_field_leads_past_a_limit)
{
	static const char *const changes[] = {
		"time=61",	   "time=0",	      "time=",		 "nodes=5 ntasks=10",
		"ntasks=17",	   "cpus-per-task=5", "cpus=17",	 "cpus-per-node=9",
		"ntasks=2",	   "mem=4097",	      "mem=0",		 "mem= mem-per-cpu=3G",
		"gpus=3",	   "gpus-per-node=2", "gpus-per-task=1", "exclusive",
		"partition=small", "qos=urgent",      "account=guests",	 "partition=p,small",
	};

	for (size_t i = 0; i < SFIT_COUNT(changes); i++)
		expect_update(limits, JOB, changes[i], "refused | ...");
	expect_update(limits, JOB, "time=2h",
		      "refused | --time=02:00:00 is over the limit of 01:00:00 in partition p");
	expect_update(limits, JOB, "ntasks=16 gpus=2 time=5 qos=urgent", "ok");
}

TEST(the_whole_range_must_be_within_the_limits)
{
	expect_update(
		limits, "partition=p time=5", "ntasks=8",
		"refused | the job could get 8 nodes, over the limit of 4; set NumNodes as well,"
		" to counts that are allowed (partition p)");
	expect_update(limits, "partition=p time=5", "ntasks=8 nodes=1-4", "ok");
	expect_update("rules: {multiple: {nodes: 2}}", "nodes=2", "nodes=2-4", "refused...");
	expect_update("rules: {max: {cpus-per-node: 8}, hardware: {count: 4, cpus: 8, mem: 1G}}",
		      "", "ntasks=16", "ok");
}

TEST(an_old_job_may_stay_as_it_is_or_shrink)
{
	const char *old = "partition=p time=9h nodes=8 mem=64G";

	expect_update(limits, old, "", "ok");
	expect_update(limits, old, "job-name=new", "ok");
	expect_update(limits, old, "nodes=6", "ok");
	expect_update(limits, old, "time=8h mem=32G", "ok");
	expect_update(limits, old, "cpus-per-task=2", "ok");
	expect_update(limits, old, "time=10h",
		      "refused | --time=10:00:00 is over the limit of 01:00:00 in partition p");
	expect_update(limits, old, "nodes=9", "refused...");
	expect_update(limits, old, "time=1h gpus=8", "refused | --gpus=8 is over...");
	expect_update(limits, "partition=small nodes=8 time=5", "partition=p", "refused...");
}

TEST(a_rejected_kind_of_job_may_only_shrink)
{
	const char *policy = "rules: {when: {time: '>1d'}, reject: long}";

	expect_update(policy, "time=1h", "time=2d", "refused | long");
	expect_update(policy, "time=3d", "time=2d job-name=x", "ok");
	expect_update(policy, "time=3d", "time=4d", "refused | long");
}

TEST(what_the_policy_wrote_cannot_be_undone)
{
	const char *policy = "rules: {set: {nice: 100, gpus-per-node: 1}, add: {constraint: ib},"
			     " clamp: {time: 1h}, forbid: [nodelist, mem], default: {mem: 1G}}";
	const char *job = "nice=100 gpus-per-node=1 constraint=(a|b)&ib time=1h mem=1G";

	expect_update(policy, job, "nice=0", "refused | jobs must have --nice=100 under rule 1");
	expect_update(policy, job, "nodes=1 gpus=8", "refused...");
	expect_update(policy, job, "constraint=ib|a",
		      "refused | jobs must have --constraint=ib under rule 1");
	expect_update(policy, job, "time=2h", "refused...");
	expect_update(policy, job, "nodelist=n1", "refused | --nodelist=n1 is not allowed...");
	expect_update(policy, job, "mem=2G", "refused | --mem=2G is not allowed...");
	expect_update(policy, job, "constraint=c&ib time=5 partition=other", "ok");
}

TEST(a_default_does_not_hide_that_a_field_was_missing)
{
	expect_update("rules: [{default: {mem: 1G}}, {when: {mem: missing}, max: {time: 1h}}]",
		      "mem=1G time=1h", "time=2h", "refused...");
}

TEST(freeze)
{
	const char *some = "partitions: {p: {freeze: [qos, mem, cpus]}}";

	expect_update(
		some, "partition=p qos=a", "qos=b",
		"refused | --qos cannot be changed after submission in partition p; submit a new"
		" job instead");
	expect_update(some, "partition=p", "mem-per-cpu=1G", "refused | --mem cannot...");
	expect_update(some, "partition=p", "ntasks=2", "refused...");
	expect_update(some, "partition=p qos=a", "partition=q qos=b", "refused...");
	expect_update(some, "partition=p qos=a", "time=5", "ok");
	expect_update("rules: {freeze: all}", "time=5", "time=4", "refused | --time cannot...");
	expect_update("rules: {freeze: all}", "time=5", "", "ok");
}

TEST(an_exemption_does_not_outlast_its_cause)
{
	const char *policy = "exempt: {qos: vip}\nrules: {max: {time: 1h}}";

	expect_update(policy, "qos=vip time=9h", "time=10h", "ok");
	expect_update(policy, "qos=vip time=9h", "qos=normal", "refused...");
}

TEST(an_update_is_no_way_round_a_route)
{
	const char *policy = "routes: {when: {partition: cpu, gpus: '>0'}, to: gpu}";

	expect_update(policy, "partition=cpu", "gpus=1",
		      "refused | a job like this cannot be in partition cpu; move it to gpu");
	expect_update(policy, "partition=cpu gpus=2", "gpus=1", "ok");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_field_leads_past_a_limit),
		cmocka_unit_test(the_whole_range_must_be_within_the_limits),
		cmocka_unit_test(an_old_job_may_stay_as_it_is_or_shrink),
		cmocka_unit_test(a_rejected_kind_of_job_may_only_shrink),
		cmocka_unit_test(what_the_policy_wrote_cannot_be_undone),
		cmocka_unit_test(a_default_does_not_hide_that_a_field_was_missing),
		cmocka_unit_test(freeze),
		cmocka_unit_test(an_exemption_does_not_outlast_its_cause),
		cmocka_unit_test(an_update_is_no_way_round_a_route),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
