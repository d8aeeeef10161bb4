// SPDX-License-Identifier: GPL-2.0-or-later
// The engine with a description of the cluster: allocations, shapes, and partitions that are
// closed.
#include "common/policy/cluster/description.h"
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <string.h>

#define DEFAULT_MEMORY " slurm.default_mem_per_cpu=500"

static const char site[] =
	"shape cpus=48 threads=2 sockets=2 mem=96000 features=small nodes=s1,s2,s3 hosts=s[1-3]\n"
	"shape cpus=96 threads=2 sockets=2 mem=384000 gpus=a100:4 features=big nodes=a1,a2 "
	"hosts=a[1-2]\n"
	"shape cpus=16 threads=1 sockets=2 mem=64000 gpus=t4:2 features= nodes=t1 hosts=t1\n"
	"partition name=main is_default=1 shapes=0:3 has_default_time=1 "
	"slurm.default_time=600" DEFAULT_MEMORY "\n"
	"partition name=mixed shapes=0:3,1:2 slurm.default_mem=9223372036854775807\n"
	"partition name=a100 shapes=1:2 slurm.default_cpus_per_gpu=12 "
	"slurm.default_mem_per_gpu=12000" DEFAULT_MEMORY "\n"
	"partition name=gpu shapes=1:2,2:1" DEFAULT_MEMORY "\n"
	"partition name=whole shapes=1:2 slurm.unit=3" DEFAULT_MEMORY "\n"
	"partition name=threads shapes=0:3 slurm.unit=1" DEFAULT_MEMORY "\n"
	"partition name=cores shapes=0:3 slurm.one_task_per_core=1" DEFAULT_MEMORY "\n"
	"partition name=capped shapes=0:3 slurm.max_mem_per_cpu=2000" DEFAULT_MEMORY "\n"
	"partition name=wide shapes=0:3 min_nodes=3" DEFAULT_MEMORY "\n"
	"partition name=cloud shapes=0:1 has_unknown_nodes=1\n"
	"partition name=drained state=2 shapes=0:3\n"
	"partition name=moved state=3 alternate=drained2\n"
	"partition name=drained2 state=2 alternate=short\n"
	"partition name=loop state=2 alternate=loop\n"
	"partition name=down state=1 shapes=0:3\n"
	"partition name=short max_time=60 shapes=0:3 slurm.default_time=60\n"
	"partition name=hidden is_hidden=1 shapes=0:3\n"
	"partition name=lab allow_groups=lab,staff shapes=0:3\n"
	"partition name=science allow_accounts=Science includes_subaccounts=1 shapes=0:3\n"
	"partition name=flat deny_accounts=science shapes=0:3\n"
	"partition name=urgent allow_qos=urgent shapes=0:3\n"
	"partition name=admin is_for_root=1 shapes=0:3\n"
	"partition name=booked needs_reservation=1 shapes=0:3\n"
	"partition name=local allow_hosts=login[1-2] shapes=0:3\n"
	"reservation name=class partition=short\n";

static void expect_under(const char *limits, const char *request, const char *wanted)
{
	struct sfit_text yaml = {0};

	sfit_text_printf(&yaml, "partitions: {'*': {%s}}", limits);
	expect_verdict(yaml.data, request, wanted);
	sfit_text_free(&yaml);
}

TEST(limits_hold_for_whole_cores)
{
	const char *limits = "max: {cpus: 8, mem: 16G}";

	expect_under(limits, "partition=main mem-per-cpu=16G",
		     "refused | --mem-per-cpu=16G x 2 CPUs is 32G per node with whole cores, over "
		     "the limit of 16G; ask for 8G or less (partition main)");
	expect_under(limits, "partition=main mem-per-cpu=16G threads-per-core=1", "ok");
	expect_under(limits, "partition=threads mem-per-cpu=16G", "ok");
	expect_under(limits, "partition=main nodes=1 ntasks=8 threads-per-core=1",
		     "refused | --ntasks=8 is 16 CPUs with whole cores, over the limit of 8; ask "
		     "for 4 or less (partition main)");
	expect_under(limits, "partition=main nodes=1 ntasks=5 ntasks-per-core=1", "refused...");
	expect_under(limits, "partition=cores nodes=1 ntasks=5", "refused...");
	expect_under(limits, "partition=cores nodes=1 ntasks=8 multithread", "ok");
	expect_under(limits, "partition=main nodes=2 ntasks=8", "ok");
	expect_under(limits, "partition=main nodes=2 ntasks=8 plane=3",
		     "ok ntasks-per-node=4 | the job gets --ntasks-per-node=4, so that it stays "
		     "within a limit (partition *)");
	expect_under("max: {cpus: 6}", "partition=main nodes=2 ntasks=6 plane=3", "refused...");
	expect_under("max: {cpus: 4}", "partition=main ntasks=4 nodes=1 max-nodes=2",
		     "ok max-nodes=1...");
	expect_under("max: {nodes: 2}", "partition=main ntasks=1 uncounted-nodes",
		     "ok nodes=1 max-nodes=2...");
	expect_under(limits, "partition=main ntasks=8",
		     "ok nodes=1 max-nodes=4 use-min-nodes=true");
	expect_under("max: {mem-per-cpu: 4G}", "partition=main mem=8G", "ok");
	expect_under("max: {mem-per-cpu: 4G}",
		     "partition=main ntasks=1 ntasks-per-node=4 cpus-per-task=3 mem=17G",
		     "refused...");
	expect_under("clamp: {cpus: 7}", "partition=main cpus-per-task=9",
		     "ok cpus-per-task=6 |...");
	expect_under("env: {T: '${cpus-per-task}'}", "partition=main", "ok $T=1");
}

TEST(stated_hardware_has_its_own_threads_or_the_clusters)
{
	expect_under("hardware: {count: 1, cpus: 8, threads: 4, mem: 1G}, max: {cpus: 3}",
		     "partition=elsewhere", "refused | the job has 4 CPUs with whole cores...");
	expect_under("hardware: {count: 3, cpus: 48, mem: 90G}, max: {cpus: 3}",
		     "partition=main cpus-per-task=3", "refused...");
	expect_under("hardware: {count: 3, cpus: 48, mem: 90G}, max: {cpus: 3}",
		     "partition=elsewhere cpus-per-task=3", "ok");
}

TEST(limits_hold_for_the_partitions_own_settings)
{
	expect_under("max: {cpus: 48}", "partition=whole",
		     "refused | the job has 96 CPUs with whole nodes, over the limit of 48 in "
		     "partition whole");
	expect_under("max: {cpus: 4}", "partition=capped mem=64000",
		     "refused | the job has 32 CPUs with the CPUs that MaxMemPerCPU adds, over the "
		     "limit of 4; ask for less memory (partition capped)");
	expect_under("max: {cpus: 4}", "partition=capped mem-per-cpu=9000", "refused...");
	expect_under("max: {cpus: 4}", "partition=capped mem-per-cpu=8000", "ok");
	expect_under("max: {mem-per-cpu: 2000}", "partition=capped mem-per-cpu=8000", "refused...");
	expect_under("max: {cpus: 4}", "partition=wide", "refused | the job has 6 CPUs...");
	expect_under("max: {cpus: 6}", "partition=wide", "ok");
}

TEST(slurms_defaults_are_left_to_it_unless_they_are_over_a_limit)
{
	expect_under("max: {cpus: 24, mem: 24000}", "partition=a100 gpus-per-node=2", "ok");
	expect_under("max: {cpus: 8}", "partition=a100 gpus-per-node=2",
		     "ok cpus-per-gpu=4 | the job gets --cpus-per-gpu=4, as Slurm's default would "
		     "be over a limit (partition *)");
	expect_under("max: {cpus: 8}", "partition=a100 gpus-per-node=2 cpus-per-task=8", "ok");
	expect_under("max: {mem: 20000}", "partition=a100 gpus-per-node=2",
		     "ok mem-per-gpu=10000M |...");
	expect_under("max: {mem: 16G}", "partition=mixed", "ok mem=16G |...");
	expect_under("max: {cpu-hours: 10}", "partition=main", "ok time=5h |...");
	expect_under("max: {cpu-hours: 20}", "partition=main", "ok");
	expect_update("partitions: {mixed: {max: {mem: 16G}}}", "partition=main", "partition=mixed",
		      "refused...");
}

TEST(slurm_carries_defaults_from_one_of_a_jobs_partitions_to_another)
{
	const char *cpus = "partitions: {gpu: {max: {cpus: 8}}}";

	expect_verdict(cpus, "partition=gpu gpus-per-node=2", "ok");
	expect_verdict(cpus, "partition=gpu,a100 gpus-per-node=2", "ok cpus-per-gpu=4 |...");
	expect_update(cpus, "partition=a100 gpus-per-node=2", "partition=gpu", "refused...");
	expect_verdict(
		"{routes: {to: [gpu, a100], pick: all}, partitions: {gpu: {max: {mem: 8G}}}}",
		"gpus-per-node=2", "ok mem=8G partition=gpu,a100...");
	expect_verdict("partitions: {short: {max: {cpu-hours: 4}}}", "partition=short", "ok");
	expect_verdict("partitions: {short: {max: {cpu-hours: 4}}}", "partition=short,main",
		       "ok time=2h |...");
}

TEST(a_new_throttle_may_be_that_of_a_large_array)
{
	const char *policy = "rules: {when: {array-size: '>100'}, max: {array-throttle: 10}}";

	expect_update(policy, "partition=main", "array-throttle=500", "refused...");
	expect_update(policy, "partition=main", "array-throttle=5", "ok");
}

TEST(a_job_is_kept_off_the_shapes_where_it_would_break_a_limit)
{
	const char *limits = "max: {cpus: 48}", *policy = "partitions: {mixed: {max: {cpus: 48}}}";

	expect_under(limits, "partition=mixed exclusive",
		     "ok exclude=a[1-2] | the job is kept off a[1-2], where it would break a limit "
		     "(partition *)");
	expect_under(limits, "partition=mixed exclusive exclude=s1", "ok exclude=s1,a[1-2] |...");
	expect_under(limits, "partition=mixed exclusive constraint=small", "ok");
	expect_under(limits, "partition=mixed exclusive constraint=small prefer=big",
		     "ok exclude=a[1-2] |...");
	expect_under("max: {cpus-per-node: 48}, multiple: {ntasks-per-node: 2}",
		     "partition=mixed exclusive ntasks=64 nodes=1 max-nodes=64", "ok...");
	expect_under(limits, "partition=mixed exclusive nodelist=s2", "ok");
	expect_under(limits, "partition=mixed exclusive constraint=big", "refused...");
	expect_under(limits, "partition=mixed exclusive nodelist=a1", "refused...");
	expect_under(limits, "partition=mixed exclusive gpus=1", "refused...");
	expect_under(limits, "partition=mixed exclusive nodes=2", "refused...");
	expect_update(policy, "partition=mixed exclusive exclude=a[1-2]", "mem=1G", "ok");
	expect_update(policy, "partition=mixed exclusive exclude=a[1-2]", "exclude=a1",
		      "refused...");
}

TEST(whether_a_job_fits_is_left_to_slurm_unless_the_policy_sizes_it)
{
	expect_under("max: {time: 1h}", "partition=main time=5 cpus-per-task=49", "ok");
	expect_under("max: {nodes: 2}", "partition=main cpus-per-task=49",
		     "refused | --cpus-per-task=49 is 49 CPUs per node, but no node has more than "
		     "48 in partition main...");
	expect_under("max: {nodes: 2}", "partition=main cpus-per-task=49 stale", "ok");
	expect_under("max: {nodes: 2}", "partition=cloud cpus-per-task=49", "ok");
	expect_under("max: {nodes: 1}", "partition=main ntasks=96", "refused...");
	expect_under("max: {gpus: 8}", "partition=main ntasks=96", "ok");
	expect_verdict("rules: {when: {nodes: '>1'}, add: {constraint: ib}}",
		       "partition=main ntasks=96", "ok constraint=ib");
}

TEST(gpus_that_a_job_did_not_ask_for_meet_no_minimum)
{
	expect_under("min: {gpus: 1}", "partition=a100 cpus-per-task=16 exclusive",
		     "refused | the job has 0 GPUs...");
	expect_under("min: {gpus: 1}", "partition=whole", "refused...");
	expect_under("min: {gpus: 4}", "partition=a100 gpus=1 exclusive", "ok");
	expect_under("min: {gpus: 1}, hardware: {count: 1, cpus: 32, mem: 1G, gpus: 4}",
		     "partition=elsewhere cpus-per-task=16 exclusive", "refused...");
	expect_under("max: {gpus: 0}", "partition=whole", "refused...");
}

TEST(a_job_without_a_gpu_type_may_get_any_that_its_nodes_have)
{
	const char *limit = "rules: {when: {gpu-type: a100}, max: {gpus: 1}}";
	const char *favour = "rules: [{max: {gpus: 1}}, {when: {gpu-type: t4}, max: {gpus: none}}]";

	expect_verdict(limit, "partition=a100 gpus-per-node=4", "refused...");
	expect_verdict(limit, "partition=gpu gpus-per-node=2", "ok exclude=a[1-2] |...");
	expect_verdict(limit, "partition=gpu gpus-per-node=2 nodes=2", "refused...");
	expect_update(limit, "partition=gpu gpus-per-node=2 exclude=a[1-2]", "mem=1G", "ok");
	expect_verdict("rules: {when: {gpu-type: a100}, reject: no}", "partition=mixed exclusive",
		       "ok exclude=a[1-2] |...");
	expect_verdict(limit, "partition=gpu gpus-per-node=2 gpu-type=t4", "ok");
	expect_verdict(limit, "partition=whole", "refused...");
	expect_verdict("rules: {when: {gres: 'gpu:a100*'}, max: {gpus: 1}}",
		       "partition=gpu gpus-per-node=3", "refused...");
	expect_verdict(favour, "partition=gpu gpus-per-node=2", "ok exclude=a[1-2] |...");
	expect_verdict("rules: {allow: {gpu-type: t4}}", "partition=gpu gpus=1",
		       "ok exclude=a[1-2] |...");
	expect_verdict("rules: {allow: {gpu-type: t4}}", "partition=gpu gpus=3",
		       "refused | the job names no GPU type, and could get one that is not allowed "
		       "under rule 1; use t4");
	expect_verdict("rules: {allow: {gpu-type: a100}}", "partition=a100 gpus=1", "ok");
}

TEST(an_allocation_can_reach_a_condition_that_the_request_does_not)
{
	const char *large = "rules: {when: {cpus: '>7'}, max: {time: 1h}, set: {nice: 5}}";

	expect_verdict(large, "partition=main time=2h cpus-per-task=7", "refused...");
	expect_verdict(large, "partition=main time=1h cpus-per-task=7", "ok");
	expect_verdict(large, "partition=main time=2h cpus-per-task=6", "ok");
	expect_verdict("rules: {unless: {cpus: 1}, reject: serial}", "partition=main", "ok");
}

TEST(an_allocation_can_leave_a_condition_that_the_request_meets)
{
	const char *unless = "rules: {unless: {cpus: '<=4'}, reject: large}";
	const char *lifted = "rules: [{max: {time: 1h}}, {when: {cpus: '<=4'}, max: {time: none}, "
			     "set: {nice: 5}}]";

	expect_verdict(unless, "partition=main cpus-per-task=4", "ok");
	expect_verdict(unless, "partition=main cpus-per-task=4 threads-per-core=1",
		       "refused | large");
	expect_verdict(unless, "partition=capped mem=64000", "refused | large");
	expect_verdict(unless, "partition=whole", "refused | large");
	expect_verdict(lifted, "partition=capped time=2h", "ok nice=5");
	expect_verdict(lifted, "partition=capped time=2h mem=64000", "refused...");
}

TEST(a_default_that_comes_after_a_rule_meets_its_condition)
{
	const char *policy = "rules: {when: {time: '>5h'}, reject: long}";

	expect_verdict(policy, "partition=main",
		       "refused | long | by default the job's time would be 10:00:00; you can ask "
		       "for another amount");
	expect_verdict(policy, "partition=short", "ok");
	expect_update(policy, "partition=short", "partition=main", "refused...");
	expect_verdict("rules: {when: {time: '>5h'}, set: {qos: long}}", "partition=main", "ok");
	expect_verdict("rules: {when: {mem: '>1G'}, reject: large}", "partition=main", "ok");
	expect_verdict("rules: {when: {mem: '>1G'}, reject: large}", "partition=mixed",
		       "refused...");
	expect_verdict("rules: [{when: {time: '>5h'}, reject: long}, {max: {time: 6h}}]",
		       "partition=short", "refused...");
	expect_verdict("rules: [{when: {time: '>5h'}, reject: long}, {default: {time: 1h}}]",
		       "partition=main", "ok time=1h");
}

TEST(a_job_is_spread_evenly_only_if_a_node_could_be_over_a_limit)
{
	const char *limits = "max: {mem: 32G}", *policy = "partitions: {main: {max: {mem: 32G}}}";

	expect_under(
		limits, "partition=main nodes=2 ntasks=60 mem-per-cpu=1G",
		"ok ntasks-per-node=30 | the job gets --ntasks-per-node=30, so that no node is "
		"over a limit (partition *)");
	expect_under(limits, "partition=main ntasks=70 mem-per-cpu=1G",
		     "ok nodes=3 ntasks-per-node=24 max-nodes=3 | the job gets --nodes=3 "
		     "--ntasks-per-node=24, so...");
	expect_under(limits, "partition=main nodes=2 ntasks=33 mem-per-cpu=1G", "ok");
	expect_under(limits, "partition=main nodes=2 ntasks=90 mem-per-cpu=500", "ok");
	expect_under(limits, "partition=main nodes=2 ntasks=90 mem=32G", "ok");
	expect_under(limits, "partition=cloud nodes=2 ntasks=90 mem-per-cpu=500",
		     "ok ntasks-per-node=45 |...");
	expect_verdict("rules: {when: {mem: '>32G'}, reject: large}",
		       "partition=main nodes=2 ntasks=60 mem-per-cpu=1G",
		       "ok ntasks-per-node=30 |...");
	expect_update(
		policy, "partition=main nodes=2 ntasks=30 mem-per-cpu=1G", "ntasks=60",
		"refused | --mem-per-cpu=1G x 48 CPUs on 2 nodes can be 48G per node if Slurm "
		"spreads it unevenly, over the limit of 32G; submit the job with --nodes and "
		"--ntasks-per-node (partition main)");
}

TEST(gpus_are_spread_evenly_and_rounded_up_as_a_last_resort)
{
	const char *limits = "max: {gpus-per-node: 3}";

	expect_under(limits, "partition=gpu nodes=2 gpus=6", "ok gpus-per-node=3 |...");
	expect_under(limits, "partition=gpu nodes=2 gpus=4", "ok");
	expect_under(limits, "partition=gpu gpus=5", "ok nodes=3 max-nodes=3 |...");
	expect_under(limits, "partition=gpu nodes=2 ntasks=6 gpus-per-task=1",
		     "ok ntasks-per-node=3 |...");
	expect_under(limits, "partition=a100 nodes=2 gpus=5", "ok gpus=6 gpus-per-node=3 |...");
	expect_under("max: {gpus-per-node: 3, gpus: 5}", "partition=a100 nodes=2 gpus=5",
		     "refused | --gpus=5 on 2 nodes can be 4 GPUs per node if Slurm spreads it "
		     "unevenly, over the limit of 3; submit the job with 4 GPUs, which divide by "
		     "its nodes (partition a100)");
	expect_under(limits, "partition=a100 gpus=5",
		     "ok nodes=2 gpus=6 gpus-per-node=3 max-nodes=2 |...");
	expect_under(limits, "partition=a100 nodes=2 gpus=5 interactive",
		     "ok gpus=6 gpus-per-node=3 |...");
	expect_under("max: {cpus-per-node: 12}", "partition=a100 gpus=6 cpus-per-gpu=4",
		     "ok nodes=2 gpus-per-node=3 max-nodes=2 |...");
	expect_under("max: {ntasks-per-node: 4}", "partition=a100 nodes=2 ntasks=8 gpus=3",
		     "ok ntasks-per-node=4 |...");
}

TEST(tasks_with_gpus_of_their_own_get_room_for_the_same_number_on_each_node)
{
	const char *limits = "max: {gpus-per-node: 3}";
	const char *request = "partition=a100 nodes=2 ntasks=5 gpus-per-task=1";

	expect_under(limits, request,
		     "ok ntasks-per-node=3 gpus-per-node=3 | the job gets --ntasks-per-node=3 "
		     "--gpus-per-node=3, so that no node is over a limit (partition *)");
	expect_under(limits, "partition=a100 ntasks=5 gpus=5 gpus-per-task=1",
		     "ok nodes=2 ntasks-per-node=3 gpus=6 gpus-per-node=3 max-nodes=2 |...");
	expect_under(limits, "partition=gpu ntasks=5 gpus-per-task=1",
		     "ok nodes=3 max-nodes=3 |...");
	expect_under(
		"max: {gpus-per-node: 3, gpus: 5}", request,
		"refused | --ntasks=5 with --gpus-per-task=1 on 2 nodes can be 4 GPUs per node "
		"if Slurm spreads it unevenly, over the limit of 3; submit the job with 4 "
		"tasks, which divide by its nodes (partition a100)");
	expect_under("max: {gpus: 5}",
		     "partition=a100 nodes=2 ntasks=5 ntasks-per-node=3 gpus-per-task=1",
		     "refused...");
}

TEST(gpus_that_bring_tasks_are_never_rounded_up)
{
	const char *limits = "max: {gpus-per-node: 3}";

	expect_under(limits, "partition=a100 nodes=2 ntasks=18 ntasks-per-gpu=3",
		     "ok ntasks-per-node=9 gpus-per-node=3 |...");
	expect_under(limits, "partition=a100 nodes=2 gpus=6 ntasks-per-gpu=3",
		     "ok ntasks-per-node=9 gpus-per-node=3 |...");
	expect_under(limits, "partition=gpu gpus=5 ntasks-per-gpu=2",
		     "ok nodes=3 max-nodes=3 |...");
	expect_under(limits, "partition=a100 nodes=2 gpus=5 ntasks-per-gpu=2",
		     "refused | --gpus=5 with --ntasks-per-gpu=2 on 2 nodes can be 4 GPUs per node "
		     "if Slurm spreads it unevenly, over the limit of 3; submit the job with 4 "
		     "GPUs, which divide by its nodes (partition a100)");
}

#define TWO_NAMED "partition=main nodes=2 nodelist=s1,s2 "

TEST(planes_are_spread_evenly_but_fill_the_cores_of_a_node)
{
	const char *limits = "max: {ntasks-per-node: 5}";

	expect_under("max: {cpus-per-node: 10}", TWO_NAMED "ntasks=20 plane=4",
		     "ok ntasks-per-node=10 |...");
	expect_under("max: {cpus-per-node: 6}", TWO_NAMED "ntasks=10 plane=4",
		     "ok ntasks-per-node=5 |...");
	expect_under(limits, TWO_NAMED "ntasks=10 plane=5", "ok ntasks-per-node=5 |...");
	expect_under(limits, TWO_NAMED "ntasks=10 plane=4 cpus-per-task=2",
		     "ok ntasks-per-node=5 |...");
	expect_under(
		limits, TWO_NAMED "ntasks=10 plane=4",
		"refused | --ntasks=10 on 2 nodes can be 9 tasks per node if Slurm spreads it "
		"unevenly, over the limit of 5; use a plane size that divides 5 (partition main)");
	expect_under(limits, TWO_NAMED "ntasks=10 ntasks-per-node=5 plane=4", "refused...");
}

TEST(a_list_of_hosts_for_the_tasks_decides_the_fullest_node)
{
	const char *limits = "max: {cpus-per-node: 8}";

	expect_under(limits, TWO_NAMED "ntasks=12 arbitrary=12:8", "ok");
	expect_under(limits, TWO_NAMED "ntasks=12 arbitrary=12:9",
		     "refused | --ntasks=12 on 2 nodes can be 10 CPUs per node if Slurm spreads it "
		     "unevenly, over the limit of 8; name the hosts of --nodelist equally often "
		     "(partition main)");
	expect_under(limits, TWO_NAMED "ntasks=12 arbitrary=2:0", "ok ntasks-per-node=6 |...");
	expect_under("max: {ntasks-per-node: 8}", TWO_NAMED "ntasks=12 arbitrary=2:0",
		     "refused...");
	expect_under(limits, TWO_NAMED "ntasks=14 arbitrary=12:8", "refused...");
}

TEST(whole_nodes_from_the_policy_count_for_a_maximum_only)
{
	const char *limits = "set: {exclusive: true}, max: {cpus: 96}";

	expect_under(limits, "partition=main nodes=2", "ok exclusive=true");
	expect_under(limits, "partition=main nodes=3",
		     "refused | the job has 144 CPUs with whole nodes, over the limit of 96...");
	expect_under("set: {exclusive: true}, min: {cpus: 8}", "partition=main", "refused...");
}

TEST(a_job_is_judged_where_it_will_run)
{
	const char *policy = "partitions: {short: {max: {time: 1h}}}";
	const char *refusal =
		"refused | --time=05:00:00 is over the limit of 01:00:00 in partition short";

	expect_verdict(policy, "time=5h default-partition=main reservation=class", refusal);
	expect_verdict(policy, "time=5h default-partition=main reservation=other,class", refusal);
	expect_update(policy, "time=5h partition=main", "reservation=other,class", refusal);
	expect_verdict(policy, "time=5h partition=main reservation=class", "ok");
	expect_verdict(policy, "time=5h partition=moved", refusal);
	expect_verdict(policy, "time=5h default-partition=moved", refusal);
	expect_verdict(policy, "time=5 partition=moved", "ok");
	expect_verdict(policy, "time=5h partition=loop", "ok");
	policy = "{partitions: {short: {max: {time: 1h}}}, rules: {default: {reservation: class}}}";
	expect_verdict(policy, "time=5h default-partition=main", refusal);
	expect_verdict(policy, "time=5 default-partition=main", "ok reservation=class");
	expect_verdict(policy, "time=5h partition=main", "ok reservation=class");
	expect_update(policy, "time=5h partition=main", "partition=moved", refusal);
}

TEST(the_lines_of_a_refusal_advise_amounts_that_pass_together)
{
	expect_under(
		"max: {cpus: 8, cpus-per-node: 6}", "partition=threads cpus-per-task=12",
		"refused | --cpus-per-task=12 is 12 CPUs, over the limit of 8; ask for 6 or less "
		"(partition threads) | --cpus-per-task=12 is 12 CPUs per node, over the limit of "
		"6; ask for 6 or less (partition threads)");
	expect_under(
		"max: {cpus: 4, mem-per-cpu: 2G}", "partition=threads cpus-per-task=8 mem=32G",
		"refused | --cpus-per-task=8 is 8 CPUs, over the limit of 4; ask for 4 or less "
		"(partition threads) | --mem=32G for 8 CPUs is 4G per CPU, over the limit of 2G; "
		"ask for 8G or less (partition threads)");
	expect_under(
		"max: {cpus: 10}, multiple: {cpus-per-task: 4}",
		"partition=threads cpus-per-task=15",
		"refused | --cpus-per-task=15 is 15 CPUs, over the limit of 10; ask for 8 or less "
		"(partition threads) | --cpus-per-task=15 is not a multiple of 4; make it 8 "
		"(partition threads)");
	expect_under("max: {cpus-per-task: 10}, multiple: {cpus-per-task: 4}",
		     "partition=threads cpus-per-task=9",
		     "refused | --cpus-per-task=9 is not a multiple of 4; make it 8 (partition "
		     "threads)");
}

static void expect_route(const char *first, const char *request, const char *taken)
{
	struct sfit_text yaml = {0}, wanted = {0};

	sfit_text_printf(&yaml, "routes: {to: [%s, main]}", first);
	sfit_text_printf(&wanted, "ok partition=%s", taken);
	expect_verdict(yaml.data, request, wanted.data);
	sfit_text_free(&yaml);
	sfit_text_free(&wanted);
}

TEST(routes_pass_over_what_the_owner_cannot_use)
{
	static const char *const cases[][3] = {
		{"drained", "", "stale"},
		{"down", "", "stale"},
		{"missing", "", "stale"},
		{"lab", "groups=other", "groups=other,staff"},
		{"lab", "groups=?", "user=root"},
		{"science", "default-account=arts", "default-account=physics"},
		{"flat", "account=SCIENCE", "account=physics"},
		{"urgent", "default-qos=normal", "qos=normal,urgent"},
		{"admin", "", "user=root"},
		{"booked", "", "reservation=r"},
		{"local", "submit-host=login3", "submit-host=login2"},
		{"short", "time=61", "time=61 time-min=60"},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		expect_route(cases[i][0], cases[i][1], "main");
		expect_route(cases[i][0], cases[i][2], cases[i][0]);
	}
	expect_route("hidden", "", "hidden");
	expect_verdict("routes: {to: [main, mixed]}", "mem=100G", "ok partition=mixed");
	expect_verdict("routes: {to: [drained, main, down, short], pick: all}", "",
		       "ok partition=main,short");
}

TEST(a_route_without_an_open_partition_waits_or_says_why)
{
	expect_verdict("routes: {to: [drained, down]}", "", "ok partition=down");
	expect_verdict("routes: {to: moved}", "", "ok partition=short");
	expect_verdict("routes: {to: [drained, lab]}", "",
		       "refused | partition drained takes no jobs at present | partition lab is "
		       "closed to your groups");
	expect_verdict("routes: {to: main}", "account=foreign",
		       "refused | partition main is closed to the job's account");
}

TEST(suggestions_name_only_what_the_owner_can_use)
{
	const char *policy =
		"partitions: {main: {max: {time: 1h}}, 'drained,down,hidden,missing,short,lab': }";
	const char *refusal =
		"refused | --time=02:00:00 is over the limit of 01:00:00 in partition main";
	struct sfit_text with_lab = {0};

	sfit_text_printf(&with_lab, "%s | the job would be within the limits with --partition=lab",
			 refusal);
	expect_verdict(policy, "partition=main time=2h", refusal);
	expect_verdict(policy, "partition=main time=2h groups=lab", with_lab.data);
	sfit_text_free(&with_lab);
}

TEST(a_description_is_whole_or_refused)
{
	static const char *const nonsense[] = {
		"partition\tname=p\tshapes=0:1\n", "partition\tstate=1\n",    "shape\tcpus=0\n",
		"shape\tcpus=1\tgpus=a100\n",	   "shape\tcpus=1\tmem=-1\n", "reservation\n",
	};
	struct sfit_text text = {0};

	for (size_t i = 0; i < SFIT_COUNT(nonsense); i++) {
		sfit_text_printf(&text, SFIT_DESCRIPTION_HEADER "\n%s", nonsense[i]);
		sfit_description_seal(&text);
		assert_null(sfit_description_read(text.data, text.length));
		sfit_text_truncate(&text, 0);
	}
	sfit_text_add(&text,
		      SFIT_DESCRIPTION_HEADER "\nlater\tkey=1\npartition\tname=p\tlater=x\n");
	sfit_description_seal(&text);
	struct sfit_cluster *cluster = sfit_description_read(text.data, text.length);

	assert_non_null(sfit_cluster_partition(cluster, "p"));
	for (size_t length = 0; length < text.length; length++)
		assert_null(sfit_description_read(text.data, length));
	*strstr(text.data, "name=p") = 'N';
	assert_null(sfit_description_read(text.data, text.length));
	sfit_cluster_free(cluster);
	sfit_text_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(limits_hold_for_whole_cores),
		cmocka_unit_test(stated_hardware_has_its_own_threads_or_the_clusters),
		cmocka_unit_test(limits_hold_for_the_partitions_own_settings),
		cmocka_unit_test(slurms_defaults_are_left_to_it_unless_they_are_over_a_limit),
		cmocka_unit_test(a_job_is_kept_off_the_shapes_where_it_would_break_a_limit),
		cmocka_unit_test(slurm_carries_defaults_from_one_of_a_jobs_partitions_to_another),
		cmocka_unit_test(a_new_throttle_may_be_that_of_a_large_array),
		cmocka_unit_test(whether_a_job_fits_is_left_to_slurm_unless_the_policy_sizes_it),
		cmocka_unit_test(gpus_that_a_job_did_not_ask_for_meet_no_minimum),
		cmocka_unit_test(a_job_without_a_gpu_type_may_get_any_that_its_nodes_have),
		cmocka_unit_test(an_allocation_can_reach_a_condition_that_the_request_does_not),
		cmocka_unit_test(an_allocation_can_leave_a_condition_that_the_request_meets),
		cmocka_unit_test(a_default_that_comes_after_a_rule_meets_its_condition),
		cmocka_unit_test(a_job_is_spread_evenly_only_if_a_node_could_be_over_a_limit),
		cmocka_unit_test(gpus_are_spread_evenly_and_rounded_up_as_a_last_resort),
		cmocka_unit_test(
			tasks_with_gpus_of_their_own_get_room_for_the_same_number_on_each_node),
		cmocka_unit_test(gpus_that_bring_tasks_are_never_rounded_up),
		cmocka_unit_test(planes_are_spread_evenly_but_fill_the_cores_of_a_node),
		cmocka_unit_test(a_list_of_hosts_for_the_tasks_decides_the_fullest_node),
		cmocka_unit_test(whole_nodes_from_the_policy_count_for_a_maximum_only),
		cmocka_unit_test(a_job_is_judged_where_it_will_run),
		cmocka_unit_test(the_lines_of_a_refusal_advise_amounts_that_pass_together),
		cmocka_unit_test(routes_pass_over_what_the_owner_cannot_use),
		cmocka_unit_test(a_route_without_an_open_partition_waits_or_says_why),
		cmocka_unit_test(suggestions_name_only_what_the_owner_can_use),
		cmocka_unit_test(a_description_is_whole_or_refused),
	};

	use_cluster(site);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
