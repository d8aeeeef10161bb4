// SPDX-License-Identifier: GPL-2.0-or-later
// Blocks and rules that are only tried, what is logged and counted, and the fields beyond sizes.
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <string.h>

// Each match as "ORIGIN EFFECTS[: OUTCOME]", with r, c and w for the effects.
static void expect_matches(const char *yaml, const char *request, const char *wanted)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct sfit_text got = {0};
	struct test_request asked;
	struct sfit_verdict verdict;

	request_from(request, &asked);
	sfit_decide(policy, &asked.request, &verdict);
	for (size_t i = 0; i < verdict.match_count; i++) {
		const struct sfit_match *match = &verdict.matches[i];

		sfit_text_printf(&got, "%s%s ", i ? " | " : "", match->origin);
		for (size_t effect = 0; effect < SFIT_EFFECT_COUNT; effect++)
			sfit_text_printf(&got, "%c", match->effects[effect] ? "rcw"[effect] : '-');
		if (match->outcome)
			sfit_text_printf(&got, ": %s", match->outcome);
	}
	assert_string_equal(sfit_text_str(&got), wanted);
	sfit_text_free(&got);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
}

TEST(a_rule_in_warn_mode_tells_while_the_others_are_enforced)
{
	const char *policy = "partitions: {p: {default: {time: 1h}, max: {nodes: 4}}}\n"
			     "rules: [{name: r, mode: warn, max: {nodes: 2}, hint: Ask us., clamp: "
			     "{time: 30m}, default: {mem: 1G}}]";

	expect_verdict(policy, "partition=p nodes=3",
		       "ok time=1h | would be refused: --nodes=3 is over the limit of 2 under rule "
		       "r | Ask us.");
	expect_verdict(policy, "partition=p nodes=5",
		       "refused | --nodes=5 is over the limit of 4 in partition p");
	expect_verdict(policy, "partition=p time=2h",
		       "ok | --time=02:00:00 would be changed to --time=00:30:00 by rule r | the "
		       "job would be given --mem=1G");
	expect_verdict(policy, "partition=p time=5 mem=2G", "ok");
	expect_update(policy, "partition=p time=5 nodes=1", "nodes=3",
		      "ok | would be refused: --nodes=3...");
	expect_verdict("partitions: {p: {mode: warn, max: {nodes: 1}}}", "partition=p nodes=2",
		       "ok | would be refused...");
}

TEST(log_mode_tells_only_the_log)
{
	const char *policy =
		"rules: [{name: r, mode: log, max: {nodes: 2}, set: {nice: 5}, warn: Hello}]";

	expect_verdict(policy, "partition=p nodes=3", "ok");
	expect_verdict(policy, "partition=p", "ok");
	expect_verdict("mode: log\nrules: {max: {nodes: 2}, default: {time: 5}}",
		       "partition=p nodes=3", "ok");
	expect_verdict("mode: log\nrules: {max: {nodes: 2}, default: {time: 5}}", "partition=p",
		       "ok");
	expect_matches(policy, "partition=p nodes=3",
		       "rule r r--: would have refused in partition p: max nodes (rule r); asked "
		       "for --nodes=3");
	expect_matches(policy, "partition=p mem=1G",
		       "rule r -cw: would have changed in partition p: nice (rule r); asked for "
		       "--mem=1G; would be given --nice=5");
}

TEST(each_rule_on_trial_is_tried_alone)
{
	expect_matches("rules: [{max: {nodes: 1}}, {mode: log, max: {nodes: none}}, {mode: log, "
		       "reject: No}]",
		       "partition=p nodes=2",
		       "rule 1 r-- | rule 2 ---: would have accepted in partition p; asked for "
		       "--nodes=2 | "
		       "rule 3 r--: would have refused in partition p: max nodes (rule 1); reject "
		       "(rule 3); asked for --nodes=2");
}

TEST(matches_are_those_of_the_partitions_that_count)
{
	const char *policy =
		"partitions: {a: {max: {time: 5}}, b: {default: {mem: 1G}}}\n"
		"routes: {to: [a, b]}\nrules: [{when: {nodes: 9}, reject: No}, {warn: Hello}]";

	expect_matches(policy, "time=9", "partition b -c- | rule 2 --w");
	expect_matches(policy, "time=9 partition=a", "partition a r-- | rule 2 ---");
}

TEST(messages_fill_in_fields_as_people_read_them)
{
	expect_verdict(
		"rules: {reject: '${user} wants ${mem} for ${time} as ${job-name}; see ${HOME} "
		"${USER} ${'}",
		"cpus-per-task=2 mem-per-cpu=2G time=90 job-name=\033${user}",
		"refused | alice wants 4G for 01:30:00 as \\x1b${user}; see ${HOME} ${USER} ${");
	expect_verdict("rules: {warn: 'In ${partition} by ${user}.'}",
		       "partition=p user=", "ok | In p by .");
}

TEST(hours_are_the_time_by_the_cpus_or_gpus)
{
	const char *policy = "rules: {max: {cpu-hours: 100, gpu-hours: 10}}";

	expect_verdict(policy, "nodes=1 ntasks=50 time=2h", "ok");
	expect_verdict(policy, "nodes=1 ntasks=50 time=121",
		       "refused | --time=02:01:00 x 50 CPUs is 100.84 CPU-hours...");
	expect_verdict(policy, "gpus-per-node=4 time=3h",
		       "refused | --time=03:00:00 x 4 GPUs is 12 GPU-hours...");
	expect_verdict(policy, "time=0", "refused...");
	expect_verdict(policy, "cpus-per-task=10", "ok time=10h");
	expect_verdict("rules: {max: {gpu-hours: 0}}", "time=0", "ok");
	expect_verdict("rules: {clamp: {cpu-hours: 10}}", "cpus-per-task=4 time=1d",
		       "ok time=2h30m |...");
	expect_verdict("rules: {when: {gpu-hours: '>8'}, set: {qos: long}}", "gpus=3 time=3h",
		       "ok qos=long");
	expect_update(policy, "cpus-per-task=10 time=5h", "time=11h", "refused...");
}

TEST(only_arrays_have_a_throttle)
{
	const char *policy = "rules: {max: {array-throttle: 10}}";

	expect_verdict(policy, "array-size=100", "ok array-throttle=10");
	expect_verdict(policy, "array-size=100 array-throttle=11", "refused...");
	expect_verdict(policy, "array-size=10 array-throttle=99", "ok");
	expect_verdict("rules: {set: {array-throttle: 5}, require: array-throttle}", "", "ok");
	expect_verdict("rules: {clamp: {array-throttle: 5}}", "array-size=9 array-throttle=7",
		       "ok array-throttle=5 |...");
	expect_update(policy, "", "array-throttle=11", "refused...");
}

TEST(a_job_that_the_policy_held_can_be_updated_once_released)
{
	const char *policy = "rules: {set: {hold: true}, max: {nodes: 2}}";

	expect_verdict(policy, "", "ok hold=true");
	expect_update(policy, "partition=a", "partition=b nodes=2", "ok");
	expect_verdict("rules: {forbid: hold}", "hold", "refused | --hold is not allowed...");
}

TEST(an_account_tree_includes_sub_accounts_and_an_account_does_not)
{
	const char *tree = "rules: {when: {account-tree: Science}, reject: No}";

	expect_verdict(tree, "account=physics", "refused...");
	expect_verdict(tree, "default-account=science", "refused...");
	expect_verdict(tree, "account=root", "ok");
	expect_verdict(tree, "", "ok");
	expect_verdict("rules: {when: {account: science}, reject: No}", "account=physics", "ok");
	expect_verdict("rules: [{when: {account-tree: x}, reject: x}, {set: {account: physics}}, "
		       "{when: {account-tree: science}, reject: No}]",
		       "account=arts", "refused | No");
	expect_verdict("exempt: {account-tree: science}\nrules: {reject: No}", "account=physics",
		       "ok");
	expect_verdict(
		"rules: {allow: {account-tree: science}}", "account=arts",
		"refused | only account science and its sub-accounts may run jobs under rule 1");
}

TEST(spank_options_match_with_or_without_their_values)
{
	const char *policy =
		"rules: {when: {spank: [pyxis_container-image, 'x11_display=a-*']}, reject: No}";

	expect_verdict(policy, "spank=other_flag=,pyxis_container_image=ubuntu", "refused...");
	expect_verdict(policy, "spank=x11_display=a-1", "refused...");
	expect_verdict(policy, "spank=x11_display=b-1", "ok");
}

TEST(an_update_is_judged_only_if_the_policy_can_tell_the_difference)
{
	struct sfit_policy *sizes = policy_from("partitions: {p: {max: {mem: 1G}}}");
	struct sfit_policy *names = policy_from("rules: {when: {job-name: x}, max: {time: 5}}");
	struct sfit_policy *none = policy_from("version: 1");

	assert_true(sfit_policy_can_judge(sizes, SFIT_BIT(SFIT_CPUS_PER_TASK)));
	assert_true(sfit_policy_can_judge(sizes, SFIT_BIT(SFIT_PARTITION)));
	assert_false(sfit_policy_can_judge(sizes, SFIT_BIT(SFIT_JOB_NAME) | SFIT_BIT(SFIT_TIME)));
	assert_true(sfit_policy_can_judge(names, SFIT_BIT(SFIT_JOB_NAME)));
	assert_false(sfit_policy_can_judge(names, SFIT_BIT(SFIT_MEM)));
	assert_false(sfit_policy_can_judge(none, SFIT_ALL_FIELDS));
	sfit_policy_free(sizes);
	sfit_policy_free(names);
	sfit_policy_free(none);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rule_in_warn_mode_tells_while_the_others_are_enforced),
		cmocka_unit_test(log_mode_tells_only_the_log),
		cmocka_unit_test(each_rule_on_trial_is_tried_alone),
		cmocka_unit_test(matches_are_those_of_the_partitions_that_count),
		cmocka_unit_test(messages_fill_in_fields_as_people_read_them),
		cmocka_unit_test(hours_are_the_time_by_the_cpus_or_gpus),
		cmocka_unit_test(only_arrays_have_a_throttle),
		cmocka_unit_test(a_job_that_the_policy_held_can_be_updated_once_released),
		cmocka_unit_test(an_account_tree_includes_sub_accounts_and_an_account_does_not),
		cmocka_unit_test(spank_options_match_with_or_without_their_values),
		cmocka_unit_test(an_update_is_judged_only_if_the_policy_can_tell_the_difference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
