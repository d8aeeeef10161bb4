// SPDX-License-Identifier: GPL-2.0-or-later
// Amounts: limits on any option, defaults, sets, clamps, node ranges and hardware.
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

// One block, for partition p.
#define P(settings) "partitions: {p: {" settings "}}"
#define IN_P "partition=p "
#define GPU_NODES "hardware: {count: 4, cpus: 32, mem: 256G, gpus: 'a100:4'}, "

TEST(a_refusal_lists_every_violation_and_what_would_work)
{
	char *ftp = source_file("etc/sites/ftp.yaml");

	expect_verdict(ftp, "partition=a64fx nodes=9 ntasks-per-node=48 mem-per-cpu=1G",
		       "refused | --nodes=9 is over the limit of 8 in partition a64fx"
		       " | --mem-per-cpu=1G x 48 CPUs is 48G per node, over the limit of 28000M;"
		       " ask for 583M or less (partition a64fx)");
	expect_verdict(
		ftp, "partition=a64fx ntasks=385",
		"refused | --ntasks=385 on 8 nodes is 49 tasks per node, over the limit of 48;"
		" ask for 384 or less (partition a64fx) | the job would be within the limits"
		" with --partition=dual_a_max or --partition=amd-milan-mi250");
	expect_verdict(
		ftp, "partition=a64fx time=0",
		"refused | --time=UNLIMITED is over the limit of 1-00:00:00 in partition a64fx");
	free(ftp);
}

TEST(gpus_count_in_every_spelling)
{
	static const char *const four[] = {
		IN_P "gpus=4",
		IN_P "nodes=2 gpus-per-node=2",
		IN_P "ntasks=4 gpus-per-task=1",
		IN_P "gpus-per-socket=2 sockets-per-node=2",
		IN_P "ntasks=8 ntasks-per-gpu=2",
		IN_P "nodes=2 ntasks-per-node=2 gpus-per-task=1",
	};

	for (size_t i = 0; i < SFIT_COUNT(four); i++) {
		expect_verdict(P("max: {gpus: 4}"), four[i], "ok");
		expect_verdict(P("max: {gpus: 3}"), four[i], "refused | --...");
		expect_verdict(P("min: {gpus: 5}"), four[i], "refused | --...");
	}
}

TEST(gpus_per_socket_cannot_spread_past_a_limit)
{
	const char *policy = P("max: {gpus: 2}");

	expect_verdict(policy, IN_P "nodes=1 ntasks=8 gpus-per-socket=1 sockets-per-node=2",
		       "ok gpus-per-node=2");
	expect_update(
		policy, IN_P "nodes=1 ntasks=8", "gpus-per-socket=1",
		"refused | --gpus-per-socket=1 takes GPUs on every socket that the job lands on,"
		" over the limit of 2; use --gpus-per-node instead (partition p)");
}

TEST(cpus_count_in_every_spelling)
{
	static const char *const sixteen[] = {
		IN_P "cpus-per-task=16",
		IN_P "nodes=1 ntasks=8 cpus-per-task=2",
		IN_P "gpus-per-node=2 cpus-per-gpu=8",
		IN_P "cpus-per-node=16",
		IN_P "nodes=1 ntasks=2 ntasks-per-node=16",
		IN_P "nodes=1 cpus=16",
		IN_P "nodes=1 gpus=2 ntasks-per-gpu=8",
	};

	for (size_t i = 0; i < SFIT_COUNT(sixteen); i++) {
		expect_verdict(P("max: {cpus: 16, cpus-per-node: 16}"), sixteen[i], "ok");
		expect_verdict(P("max: {cpus: 15}"), sixteen[i], "refused...");
		expect_verdict(P("max: {cpus-per-node: 15}"), sixteen[i], "refused...");
	}
	expect_verdict(P("max: {cpus: 2}"), IN_P "nodes=2 ntasks=100 overcommit", "ok");
	expect_verdict(
		P("max: {cpus-per-task: 4}"), IN_P "gpus=1 cpus-per-gpu=8",
		"refused | --cpus-per-gpu=8 is 8 CPUs per task, over the limit of 4; ask for 4"
		" or less (partition p)");
}

TEST(ratios_are_exact)
{
	const char *policy = P("max: {mem-per-cpu: 1000}");

	expect_verdict(policy, IN_P "cpus-per-task=3 mem=3000", "ok");
	expect_verdict(policy, IN_P "cpus-per-task=3 mem=3001",
		       "refused | --mem=3001M for 3 CPUs is 1001M per CPU, over the limit of 1000M;"
		       " ask for 3000M or less (partition p)");
	expect_verdict(policy, IN_P "cpus-per-task=3", "ok");
}

TEST(whole_nodes_exceed_every_limit_unless_their_size_is_known)
{
	expect_verdict(
		P("max: {mem-per-cpu: 1T}"), IN_P "mem=0",
		"refused | --mem=0 takes all of a node's memory, over the limit of 1T; ask for"
		" 1T or less (partition p)");
	expect_verdict(P("max: {mem: 1T}"), IN_P "mem-per-cpu=0", "refused...");
	expect_verdict(
		P("max: {gpus: 100}"), IN_P "exclusive",
		"refused | --exclusive takes every GPU of a node, over the limit of 100; leave"
		" out --exclusive (partition p)");
	expect_verdict(P("max: {gpus: 100}"), IN_P "exclusive=false", "ok");
	expect_verdict(P("max: {gpus: 1}, set: {exclusive: true}"), IN_P "exclusive", "ok");

	expect_verdict(P(GPU_NODES "max: {mem: 256G, gpus: 4}"), IN_P "mem=0 exclusive", "ok");
	expect_verdict(P(GPU_NODES "max: {mem: 255G}"), IN_P "mem=0",
		       "refused | --mem=0 is 256G per node, over the limit of 255G...");
	expect_verdict(P(GPU_NODES "max: {gpus: 4}"), IN_P "nodes=2 exclusive",
		       "refused | --exclusive on 2 nodes is 8 GPUs, over the limit of 4...");
	expect_verdict(P(GPU_NODES "max: {cpus: 31}"), IN_P "exclusive", "refused...");
}

TEST(limits_add_up_and_only_none_lifts)
{
	const char *policy = "partitions:\n"
			     "  '*': {max: {time: 1h}, min: {nodes: 2}}\n"
			     "  'a, b': {max: {time: 9h}}\n"
			     "  b: {max: {time: none}, min: {nodes: none}}\n";

	expect_verdict(policy, "partition=a nodes=2 time=2h",
		       "refused | --time=02:00:00 is over...");
	expect_verdict(policy, "partition=a time=1h",
		       "refused | the job has 1 node, under the minimum of 2; ask for --nodes=2 or"
		       " more (partition a)...");
	expect_verdict(policy, "partition=b time=0", "ok");
}

TEST(defaults_go_by_family)
{
	const char *policy =
		P("default: {ntasks-per-node: 4, mem: 8G, gpus-per-node: 1, time: 1h}");

	expect_verdict(policy, IN_P, "ok time=1h ntasks-per-node=4 mem=8G gpus-per-node=1");
	expect_verdict(policy, IN_P "cpus-per-task=2 mem-per-gpu=1G gpus=0 time=5", "ok");
	expect_verdict("partitions: {'*': {default: {mem: 8G}}, p: {default: {mem-per-cpu: 1G}}}",
		       IN_P, "ok mem-per-cpu=1G");
	expect_verdict("partitions: {'*': {default: {mem: 8G}}, p: {default: {mem: none}}}", IN_P,
		       "ok");
}

TEST(defaults_per_gpu_need_gpus)
{
	const char *policy = "partitions: {'*': {default: {mem: 8G, cpus-per-task: 2}},"
			     " p: {default: {mem-per-gpu: 1G, cpus-per-gpu: 4, gpu-type: a100}}}";

	expect_verdict(policy, IN_P, "ok cpus-per-task=2 mem=8G");
	expect_verdict(policy, IN_P "gpus=1", "ok cpus-per-gpu=4 mem-per-gpu=1G gpu-type=a100");
}

TEST(defaults_give_way)
{
	const char *policy = "partitions: {'*': {default: {time: 8h, mem-per-cpu: 4G}},"
			     " p: {max: {time: 2h, mem: 16G}}}";

	expect_verdict(policy, IN_P, "ok time=2h mem-per-cpu=4G");
	expect_verdict(policy, IN_P "cpus-per-task=8", "ok time=2h mem-per-cpu=2G");
	expect_verdict(P("max: {time: 2h}"), IN_P, "ok time=2h");
	expect_verdict(P("default: {time: 1h}"), IN_P "time-min=3h", "ok time=3h");
	expect_verdict(P("default: {ntasks: 2, gpus: 1}"), IN_P "nodes=4", "ok ntasks=4 gpus=4");
	expect_verdict(P("default: {nodes: 4}"), IN_P "ntasks=2", "ok nodes=2 max-nodes=2");
}

TEST(set_replaces_other_spellings_and_tells)
{
	expect_verdict(
		P("set: {mem-per-cpu: 1G}"), IN_P "mem=4G",
		"ok -mem mem-per-cpu=1G | --mem=4G was changed to --mem-per-cpu=1G by the policy"
		" for partition p");
	expect_verdict(P("set: {gpus-per-node: 1}"), IN_P "gpus-per-task=2 gpu-type=a,b",
		       "ok gpus-per-node=1 -gpus-per-task gpu-type=a |...");
	expect_verdict(
		P("set: {requeue: false, exclusive: false}"), IN_P "exclusive",
		"ok exclusive=false requeue=false | --exclusive was changed to no --exclusive...");
	expect_verdict(
		"partitions: {p: {max: {nice: 5}}}\nrules: {set: {nice: 6}}", IN_P,
		"refused | --nice=6 (set by the site) is over the limit of 5 in partition p");
}

TEST(clamp_lowers_whatever_was_typed)
{
	expect_verdict(
		P("clamp: {time: 4h}"), IN_P "time=0 time-min=6h",
		"ok time=4h time-min=4h | --time=UNLIMITED was changed to --time=04:00:00...");
	expect_verdict(P("clamp: {mem-per-cpu: 4G}"), IN_P "cpus-per-task=4 mem=32G",
		       "ok mem=16G |...");
	expect_verdict(P("clamp: {mem: 16G}"), IN_P "mem=0", "ok mem=16G |...");
	expect_verdict(P("clamp: {gpus: 4}"), IN_P "nodes=2 gpus-per-node=4",
		       "ok gpus-per-node=2 |...");
	expect_verdict(P("clamp: {cpus: 8}"), IN_P "nodes=1 ntasks=16 cpus-per-task=4",
		       "ok ntasks=8 cpus-per-task=1 |...");
	expect_verdict(P("clamp: {ntasks: 2}"), IN_P "nodes=4 ntasks=8",
		       "ok nodes=2 ntasks=2 max-nodes=2 |...");
	expect_verdict(P("clamp: {nodes: 2}"), IN_P "nodes=4 ntasks-per-node=8 ntasks=32",
		       "ok nodes=2 ntasks=16 max-nodes=2 |...");
	expect_verdict(P("clamp: {gpus: 1}"), IN_P "gpus-per-node=2 gpu-type=a,b", "refused...");
}

TEST(clamps_take_gpus_then_cpus_then_memory)
{
	expect_verdict(P("clamp: {gpus: 1, cpus: 4, mem: 1G}"),
		       IN_P "gpus-per-node=2 cpus-per-gpu=8 mem-per-gpu=2G",
		       "ok cpus-per-gpu=4 mem-per-gpu=1G gpus-per-node=1 |...");
}

TEST(nodes_that_are_named_cannot_be_cut)
{
	const char *named = IN_P "nodes=2 ntasks=2 nodelist=n[1-2]";

	expect_verdict(P("clamp: {nodes: 1}"), named,
		       "refused | --nodes=2 is over the limit of 1...");
	expect_verdict(P("clamp: {ntasks: 1}"), named, "refused...");
	expect_verdict(P("set: {nodes: 1}"), named,
		       "refused | jobs must have --nodes=1 in partition p");
}

TEST(srun_is_refused_what_it_would_ignore)
{
	const char *policy = P("clamp: {cpus-per-task: 4, time: 1h}");

	expect_verdict(policy, IN_P "interactive time=2h", "ok time=1h |...");
	expect_verdict(
		policy, IN_P "interactive cpus-per-task=8",
		"refused | --cpus-per-task=8 is not allowed in partition p, and srun and salloc"
		" would ignore a change; use --cpus-per-task=4");
}

TEST(open_node_counts_are_narrowed)
{
	const char *policy = P("max: {nodes: 8, ntasks-per-node: 48}");

	expect_verdict(policy, IN_P, "ok");
	expect_verdict(policy, IN_P "ntasks=8", "ok");
	expect_verdict(policy, IN_P "ntasks=96", "ok nodes=2 max-nodes=8 use-min-nodes=true");
	expect_verdict(policy, IN_P "ntasks=384", "ok nodes=8 max-nodes=8");
	expect_verdict(policy, IN_P "nodes=2-20",
		       "ok max-nodes=8 | --nodes=2-20 was changed to --nodes=2-8 by the policy for"
		       " partition p");
	expect_verdict(P("max: {mem-per-cpu: 4G}"), IN_P "ntasks=16 mem=32G",
		       "ok nodes=1 max-nodes=2 use-min-nodes=true");
	expect_verdict(P("max: {cpus: 100}"), IN_P "nodes=1-4000000000 cpus-per-task=7",
		       "ok max-nodes=14 |...");
}

TEST(multiples)
{
	expect_verdict(
		P("multiple: {cpus: 8}"), IN_P "cpus-per-task=12",
		"refused | --cpus-per-task=12 is 12 CPUs, not a multiple of 8; make it 8 or 16"
		" (partition p)");
	expect_verdict(P("multiple: {nodes: 4}"), IN_P "nodes=3-9", "ok nodes=4 max-nodes=4 |...");
	expect_verdict(P("multiple: {nodes: 4}"), IN_P "nodes=5-7", "refused...");
	expect_verdict(P("multiple: {cpus: 8}"), IN_P "nodes=1-9 cpus-per-task=8", "ok");
}

TEST(hardware_refuses_what_fits_no_node)
{
	const char *mixed =
		P("hardware: [{count: 1, cpus: 48, mem: 10G}, {count: 2, cpus: 10, mem: 85G}]");

	expect_verdict(mixed, IN_P "nodes=2 ntasks=58", "ok");
	expect_verdict(mixed, IN_P "ntasks=59", "ok nodes=3 max-nodes=3");
	expect_verdict(mixed, IN_P "ntasks=69",
		       "refused | the job needs 3 nodes with 23 CPUs, but...");
	expect_verdict(
		mixed, IN_P "cpus-per-task=11 mem=11G",
		"refused | the job needs 1 node with 11 CPUs and 11G of memory, but the nodes in"
		" partition p are 1 x (48 CPUs, 10G), 2 x (10 CPUs, 85G)");
	expect_verdict(mixed, IN_P "nodes=4",
		       "refused | --nodes=4 is too much: there are only 3 nodes in partition p");
	expect_verdict(P(GPU_NODES), IN_P "gpus=9", "ok nodes=3 max-nodes=4 use-min-nodes=true");
	expect_verdict(P(GPU_NODES), IN_P "gpus=1 gpu-type=h200", "refused | GPU type h200 is...");
	expect_verdict(P("hardware: {count: 1, cpus: 1, mem: 1, gpus: 2}"),
		       IN_P "gpus=1 gpu-type=x", "ok");
}

static void expect_packing(const char *yaml, const char *request, int jobs, int idle_cpus)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct test_request asked;
	struct sfit_verdict verdict;

	request_from(request, &asked);
	asked.request.wants_trace = true;
	sfit_decide(policy, &asked.request, &verdict);
	assert_non_null(verdict.packing.partition);
	assert_int_equal(verdict.packing.jobs, jobs);
	assert_int_equal(verdict.packing.idle_cpus, idle_cpus);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
}

TEST(packing)
{
	char *medusa = source_file("etc/sites/medusa.yaml");

	expect_packing(medusa, "partition=medusa", 123, 1);
	expect_packing(medusa, "partition=medusa mem=5G", 97, 27);
	expect_packing(medusa, "partition=medusa cpus-per-task=2 mem=20G", 28, 68);
	expect_packing(P(GPU_NODES), IN_P "nodes=3 gpus-per-node=2", 2, 122);
	expect_packing(P(GPU_NODES), IN_P "exclusive", 4, 124);
	free(medusa);
}

TEST(malformed_requests_are_refused)
{
	struct sfit_policy *policy = policy_from("version: 1");
	struct sfit_request request = {0};
	struct sfit_verdict verdict;
	char list[1100] = "partition=";

	sfit_job_set(&request.job, SFIT_MEM, INT64_MAX - 1);
	sfit_job_set(&request.job, SFIT_NTASKS, -1);
	sfit_decide(policy, &request, &verdict);
	assert_false(verdict.accepted);
	assert_string_equal(verdict.messages->text, "--ntasks=-1 is out of range");
	assert_int_equal(verdict.messages->next->field, SFIT_MEM);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);

	memset(list + strlen(list), 'p', 1025);
	expect_verdict("version: 1", list, "refused | --partition is longer than 1024 bytes");
	expect_verdict("version: 1", "nodes=3-2",
		       "refused | the range of --nodes ends before it starts");
	expect_verdict(P("max: {mem: 1T}"),
		       IN_P "nodes=1 ntasks=4000000000 cpus-per-task=65000 mem-per-cpu=8000000T",
		       "refused | --mem-per-cpu=8000000T is too much to count, over the limit...");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_refusal_lists_every_violation_and_what_would_work),
		cmocka_unit_test(gpus_count_in_every_spelling),
		cmocka_unit_test(gpus_per_socket_cannot_spread_past_a_limit),
		cmocka_unit_test(cpus_count_in_every_spelling),
		cmocka_unit_test(ratios_are_exact),
		cmocka_unit_test(whole_nodes_exceed_every_limit_unless_their_size_is_known),
		cmocka_unit_test(limits_add_up_and_only_none_lifts),
		cmocka_unit_test(defaults_go_by_family),
		cmocka_unit_test(defaults_per_gpu_need_gpus),
		cmocka_unit_test(defaults_give_way),
		cmocka_unit_test(set_replaces_other_spellings_and_tells),
		cmocka_unit_test(clamp_lowers_whatever_was_typed),
		cmocka_unit_test(clamps_take_gpus_then_cpus_then_memory),
		cmocka_unit_test(nodes_that_are_named_cannot_be_cut),
		cmocka_unit_test(srun_is_refused_what_it_would_ignore),
		cmocka_unit_test(open_node_counts_are_narrowed),
		cmocka_unit_test(multiples),
		cmocka_unit_test(hardware_refuses_what_fits_no_node),
		cmocka_unit_test(packing),
		cmocka_unit_test(malformed_requests_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
