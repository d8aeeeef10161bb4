// SPDX-License-Identifier: GPL-2.0-or-later
// Conditions, words, routes, partition lists, exemptions and warn mode.
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_match(const char *when, const char *request, bool matches)
{
	char yaml[400];

	snprintf(yaml, sizeof(yaml), "rules: {when: %s, warn: hit}", when);
	expect_verdict(yaml, request, matches ? "ok | hit" : "ok");
}

TEST(amounts_are_compared_as_quantities)
{
	expect_match("{time: '>24h <=7d'}", "time=24h", false);
	expect_match("{time: '>24h <=7d'}", "time=7d", true);
	expect_match("{time: '>24h <=7d'}", "time=0", false);
	expect_match("{time: '> 24h'}", "time=0", true);
	expect_match("{time: '<1h'}", "", false);
	expect_match("{time: 0}", "time=0", true);
	expect_match("{gpus: 0}", "", true);
	expect_match("{gpus: '>3'}", "ntasks=4 gpus-per-task=1", true);
	expect_match("{mem-per-cpu: '>8G'}", "cpus-per-task=4 mem=32G", false);
	expect_match("{mem-per-cpu: '>8G'}", "cpus-per-task=4 mem=32769", true);
	expect_match("{mem: '>1T'}", "mem=0", true);
	expect_match("{array-size: '>0'}", "", false);
	expect_match("{nice: '<0'}", "nice=-5", true);
	expect_match("{cpus: 1, time: 5}", "time=6", false);
	expect_match("[{cpus: 2}, {time: 6}]", "time=6", true);
}

TEST(words_are_matched_by_item)
{
	expect_match("{qos: URGENT}", "qos=Urgent", true);
	expect_match("{qos: urgent}", "default-qos=urgent", true);
	expect_match("{account: 'lab-*'}", "account=other default-account=lab-1", false);
	expect_match("{job-name: 'Test*'}", "job-name=test1", false);
	expect_match("{job-name: [a, 't?st[0-9]']}", "job-name=test1", true);
	expect_match("{group: [x, 'adm*']}", "groups=lab,admins", true);
	expect_match("{constraint: knl}", "constraint=[(knl&snc4)*2&hsw*4]", true);
	expect_match("{licenses: matlab}", "licenses=ansys:2,matlab@server:4", true);
	expect_match("{nodelist: n07}", "nodelist=m1,n[01-03,06-09]", true);
	expect_match("{nodelist: n7}", "nodelist=m1,n[01-03,06-09]", false);
	expect_match("{nodelist: r2n3}", "nodelist=r[1-2]n[1-4]", true);
	expect_match("{gres: shard}", "gres=scratch:10G,shard:2", true);
	expect_match("{gres: 'gpu:a100'}", "gpus=2 gpu-type=a100", true);
	expect_match("{partition: main}", "default-partition=main", true);
}

TEST(given_and_missing_see_the_request_as_it_arrived)
{
	expect_match("{mem: given}", "mem-per-cpu=1G", false);
	expect_match("{memory: given}", "mem-per-cpu=1G", true);
	expect_match("{gpus: given}", "gpus-per-socket=1", true);
	expect_match("{gpus: missing}", "gpus=0", true);
	expect_match("{exclusive: given}", "exclusive=false", false);
	expect_match("{all-memory: true, interactive: false}", "mem=0", true);
	expect_verdict("rules: [{default: {time: 1h}}, {when: {time: missing}, warn: a},"
		       " {when: {time: 1h}, warn: b}]",
		       "", "ok time=1h | a | b");
}

TEST(an_open_count_is_the_fewest_nodes_that_fit)
{
	const char *policy = "partitions: {'*': {max: {ntasks-per-node: 48}}}\n"
			     "rules: {when: {nodes: '>2'}, reject: wide}";

	expect_verdict(policy, "ntasks=96", "ok nodes=2 max-nodes=96 use-min-nodes=true");
	expect_verdict(policy, "ntasks=97", "refused | wide");
}

TEST(a_choice_left_to_slurm_does_not_bypass_a_rule)
{
	const char *lift =
		"partitions: {'*': {max: {time: 1h}}}\n"
		"rules: {when: [{nodes: 1, qos: missing}, {qos: long}], max: {time: none}}";

	expect_verdict("rules: {when: {nodes: 4}, reject: no}", "nodes=1-20", "refused | no");
	expect_verdict("rules: {when: {nodes: 4}, set: {nice: 1}}", "nodes=1-20", "ok");
	expect_verdict("rules: {when: {gpus: '>2'}, reject: no}", "gpus=1 exclusive",
		       "refused | no");
	expect_verdict("rules: {unless: {qos: vip}, reject: no}", "qos=vip,normal", "refused | no");
	expect_verdict(lift, "time=2h nodes=1", "ok");
	expect_verdict(lift, "time=2h nodes=1-20", "refused...");
	expect_verdict(lift, "time=2h qos=long", "ok");
	expect_verdict(lift, "time=2h qos=long,normal", "refused...");
}

TEST(unknown_groups_grant_nothing)
{
	expect_verdict("exempt: {group: a}\nrules: {reject: no}", "groups=?", "refused | no");
	expect_verdict("rules: {unless: {group: a}, set: {nice: 9}}", "groups=?", "ok nice=9");
	expect_verdict("rules: {when: {group: a}, set: {qos: high}}", "groups=?", "ok");
	expect_verdict("rules: {when: {group: a}, max: {time: 1}}", "groups=? time=2",
		       "refused | --time=00:02:00 is over the limit of 00:01:00 under rule 1 | your"
		       " groups are not known yet; if they matter here, try again shortly");
	expect_verdict("rules: [{max: {time: 1}}, {unless: {group: a}, max: {time: none}}]",
		       "groups=? time=2", "refused...");
	expect_verdict("rules: {set: {chdir: '/home/${user}'}}", "user=",
		       "refused | your user name is not known yet; try again in a few seconds");
}

TEST(exemptions)
{
	const char *policy = "exempt: {user: root, group: adm, account: ops, qos: maint}\n"
			     "rules: {reject: no}";

	expect_verdict(policy, "user=root", "ok");
	expect_verdict(policy, "groups=lab,adm", "ok");
	expect_verdict(policy, "default-account=OPS", "ok");
	expect_verdict(policy, "qos=maint", "ok");
	expect_verdict(policy, "qos=maint,normal", "refused | no");
	expect_verdict("rules: {reject: no}", "user=root", "refused | no");
}

TEST(allow_require_and_forbid)
{
	const char *allow = "rules: {name: r, allow: {qos: [normal, 'low*'], constraint: [a, b]}}";

	expect_verdict(allow, "qos=LOW2,normal constraint=(a|b)&a*2", "ok");
	expect_verdict(allow, "constraint=a|c",
		       "refused | --constraint=a|c is not allowed under rule r; use a or b");
	expect_verdict(
		allow, "default-qos=high",
		"refused | --qos=high (your default) is not allowed under rule r; use normal or"
		" low*");
	expect_verdict("rules: {allow: {group: lab}}", "",
		       "refused | only group lab may run jobs under rule 1");
	expect_verdict(
		"rules: {require: memory, default: {mem: 1G}}", "",
		"refused | --mem, --mem-per-cpu or --mem-per-gpu is required under rule 1; add it"
		" to the request");
	expect_verdict(
		"rules: {forbid: [gpus, all-memory], hint: Ask us.}", "gpus-per-task=1 mem=0",
		"refused | --gpus-per-task=1 is not allowed under rule 1; leave it out | --mem=0"
		" is not allowed under rule 1; leave it out | Ask us.");
	expect_verdict(
		"rules: [{require: time, allow: {qos: a}}, {require: none, allow: {qos: none}}]",
		"qos=b", "ok");
}

TEST(add_keeps_the_users_logic)
{
	const char *policy = "rules: {add: {constraint: ib, licenses: 'scratch:2'}}";

	expect_verdict(policy, "", "ok constraint=ib licenses=scratch:2");
	expect_verdict(policy, "constraint=a|b licenses=x",
		       "ok constraint=(a|b)&ib licenses=x,scratch:2 |...");
	expect_verdict(policy, "constraint=ib|b licenses=scratch:3",
		       "ok constraint=(ib|b)&ib |...");
	expect_verdict(policy, "constraint=(a&b)|c licenses=scratch:0",
		       "ok constraint=(a&b)|c&ib licenses=scratch:0,scratch:2 |...");
	expect_verdict(policy, "constraint=ib&a licenses=scratch:2", "ok");
	expect_verdict("rules: {add: {prefer: 'a|b'}}", "prefer=c", "ok prefer=c&(a|b) |...");
}

TEST(placeholders_are_filled_in_as_text)
{
	const char *env =
		"rules: [{env: {A: x, T: '${cpus-per-task}', Q: '${qos}'}}, {env: {A: y}}]";

	expect_verdict(env, "ntasks=2", "ok $A=y $T=1");
	expect_verdict(env, "interactive", "ok");
	expect_verdict("rules: {set: {comment: '${user}:${job-name}:${mem}'}}",
		       "job-name=$(id)${user}%n mem=1G", "ok comment=alice:$(id)${user}%n:1024");
	expect_verdict("rules: {default: {cpus-per-task: '${gpus}'}}", "gpus-per-node=3",
		       "ok cpus-per-task=3");
	expect_verdict("rules: {default: {cpus-per-task: '${gpus}'}}", "", "ok");
}

TEST(users_text_stays_text_and_costs_bounded_work)
{
	expect_verdict("rules: {forbid: comment}", "comment=\033[2J\n",
		       "refused | --comment=\\x1b[2J\\x0a is not allowed...");
	expect_verdict("rules: {allow: {nodelist: 'n*'}}", "nodelist=n[1-999999999]x[1-999999999]",
		       "refused | a list in the request is malformed or too long to check");
	expect_verdict("rules: {allow: {nodelist: 'n*'}}", "nodelist=n[1-", "refused | a list...");
}

TEST(routes)
{
	const char *policy =
		"partitions: {short: {max: {time: 1h}}, long: {max: {time: 2h}}}\n"
		"routes: [{when: {partition: auto}, to: [short, long], pick: all},"
		" {when: {gpus: '>0'}, to: short}, {unless: {qos: x}, to: [short, long]}]";

	expect_verdict(policy, "time=5", "ok partition=short");
	expect_verdict(policy, "time=2h", "ok partition=long");
	expect_verdict(
		policy, "time=2h gpus=1",
		"refused | --time=02:00:00 is over the limit of 01:00:00 in partition short | the"
		" job would be within the limits with --partition=long");
	expect_verdict(policy, "time=5 gpus=1 partition=long", "ok");
	expect_verdict(policy, "time=5 partition=other,auto",
		       "ok partition=other,short,long | --partition=other,auto was changed to"
		       " --partition=other,short,long by route 1");
	expect_verdict(policy, "qos=x default-partition=long", "ok time=2h");
}

TEST(each_partition_of_a_list_must_admit_the_result)
{
	const char *policy = "partitions:\n"
			     "  a: {default: {time: 2h}, max: {nodes: 8}}\n"
			     "  b: {max: {time: 1h, nodes: 2}}\n"
			     "  c: {set: {exclusive: true}}\n"
			     "  d: {min: {nodes: 3}}\n";

	expect_verdict(policy, "partition=,a,,a,b time=5", "ok");
	expect_verdict(policy, "partition=b,a", "ok time=1h");
	expect_verdict(
		policy, "partition=a,b",
		"ok time=2h partition=a | leaving out partition b: --time=02:00:00 is over the"
		" limit of 01:00:00 in partition b");
	expect_verdict(policy, "partition=a,c time=5",
		       "ok partition=a | leaving out partition c: jobs must have --exclusive in"
		       " partition c");
	expect_verdict(policy, "partition=a,b time=5 ntasks=20",
		       "ok nodes=1 max-nodes=2 use-min-nodes=true");
	expect_verdict(
		policy, "partition=b,d time=5 ntasks=4",
		"ok nodes=1 max-nodes=2 use-min-nodes=true partition=b | leaving out partition d:"
		" the job would take 3 to 4 nodes there, and 1 to 2 in the partitions before it");
	expect_verdict(
		policy, "partition=a,b nodes=9",
		"refused | --nodes=9 is over the limit of 8 in partition a | --nodes=9 is over the"
		" limit of 2 in partition b...");
}

#define WARN_ONLY "mode: warn\nrules: {name: r, max: {nodes: 1}, clamp: {time: 1h}, env: {A: b}}"

TEST(warn_mode_changes_and_refuses_nothing)
{
	expect_verdict(WARN_ONLY, "nodes=2",
		       "ok | would be refused: --nodes=2 is over the limit of 1 under rule r");
	expect_verdict(WARN_ONLY, "time=2h",
		       "ok | --time=02:00:00 would be changed to --time=01:00:00 by rule r");
	expect_verdict(WARN_ONLY, "", "ok | the job would be given --time=01:00:00");
	expect_update(WARN_ONLY, "time=1h", "time=2h", "ok | would be refused: --time=02:00:00...");
}

static void expect_summary(const char *yaml, const char *request, const char *wanted)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct sfit_text line = {0};
	struct test_request asked;
	struct sfit_verdict verdict;

	request_from(request, &asked);
	sfit_decide(policy, &asked.request, &verdict);
	assert_true(sfit_verdict_is_notable(&verdict));
	sfit_verdict_summarize(&verdict, &line);
	assert_string_equal(sfit_text_str(&line), wanted);
	sfit_text_free(&line);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
}

TEST(the_log_names_partition_and_rule)
{
	char *medusa = source_file("etc/sites/medusa.yaml");

	expect_summary(
		medusa, "partition=medusa cpus-per-task=2",
		"changed in partition medusa: time, mem-per-cpu (partition medusa); nice (rule"
		" guests-wait); matched rule guests-wait");
	expect_summary(WARN_ONLY, "partition=p nodes=2",
		       "would have refused in partition p: max nodes (rule r); matched rule r");
	free(medusa);
}

TEST(a_policy_tells_which_names_it_tests)
{
	struct sfit_policy *policy = policy_from(
		"exempt: {group: b}\nrules: {when: {group: [b, a]}, env: {Q: '${qos}'}}");
	const char *const *groups = sfit_policy_names(policy, SFIT_GROUP);

	assert_string_equal(groups[0], "a");
	assert_string_equal(groups[1], "b");
	assert_null(groups[2]);
	assert_null(sfit_policy_names(policy, SFIT_USER)[0]);
	assert_int_equal(sfit_policy_tested_fields(policy),
			 SFIT_BIT(SFIT_GROUP) | SFIT_BIT(SFIT_QOS));
	sfit_policy_free(policy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(amounts_are_compared_as_quantities),
		cmocka_unit_test(words_are_matched_by_item),
		cmocka_unit_test(given_and_missing_see_the_request_as_it_arrived),
		cmocka_unit_test(an_open_count_is_the_fewest_nodes_that_fit),
		cmocka_unit_test(a_choice_left_to_slurm_does_not_bypass_a_rule),
		cmocka_unit_test(unknown_groups_grant_nothing),
		cmocka_unit_test(exemptions),
		cmocka_unit_test(allow_require_and_forbid),
		cmocka_unit_test(add_keeps_the_users_logic),
		cmocka_unit_test(placeholders_are_filled_in_as_text),
		cmocka_unit_test(users_text_stays_text_and_costs_bounded_work),
		cmocka_unit_test(routes),
		cmocka_unit_test(each_partition_of_a_list_must_admit_the_result),
		cmocka_unit_test(warn_mode_changes_and_refuses_nothing),
		cmocka_unit_test(the_log_names_partition_and_rule),
		cmocka_unit_test(a_policy_tells_which_names_it_tests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
