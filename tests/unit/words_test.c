// SPDX-License-Identifier: GPL-2.0-or-later
// Parts of words, `add`, mail and output files, counts of licenses, and globs in routes.
#include "common/policy/job/part.h"
#include "common/policy/request/desc.h"
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <fnmatch.h>
#include <stdio.h>

static void expect_finding(const char *yaml, const char *wanted)
{
	struct sfit_findings findings = {0};
	sfit_auto_text lines = {0};

	sfit_policy_free(sfit_config_read(yaml, strlen(yaml), &findings));
	sfit_findings_format(&findings, "", &lines);
	if (!strstr(sfit_text_str(&lines), wanted))
		fail_msg("%s\n   got: %s\nwanted: %s", yaml, sfit_text_str(&lines), wanted);
	sfit_findings_free(&findings);
}

TEST(a_placeholder_takes_a_part_of_a_word)
{
	const char *policy = "rules: {set: {account: '${chdir:/groups/(*)/*}'}}";

	expect_verdict(policy, "chdir=/groups/lab/tmp01/x", "ok account=lab");
	expect_verdict(policy, "chdir=/home/alice account=own", "ok");
	expect_verdict(policy, "account=own", "ok");
	expect_verdict("rules: {env: {A: '${chdir:*/(tmp[0-9][[:digit:]])*}', B: 'b${qos:x(*)}'}}",
		       "chdir=/tmpa/tmp07/tmp08", "ok $A=tmp07");
	expect_verdict("rules: {env: {A: '${comment:\\((?)[(]*}'}}", "comment=(a(b", "ok $A=a");
	expect_verdict("rules: {default: {time: '${comment:t=(*)}'}}", "comment=t=90",
		       "ok time=1h30m");
	expect_verdict("rules: {reject: 'not ${chdir:/(*)/*}${qos:(x)}, ${time:-1}'}",
		       "chdir=/\033/b", "refused | not \\x1b, ${time:-1}");
	expect_finding("rules: {set: {qos: '${chdir:/a/*}'}}", "needs one pair of parentheses");
	expect_finding("rules: {set: {qos: '${chdir:(a)(b)}'}}", "needs one pair of parentheses");
	expect_finding("rules: {set: {qos: '${chdr:(*)}'}}", "did you mean \"chdir\"?");
	expect_finding("rules: {warn: '${chdir:*}'}", "so users see it as it is");
}

TEST(the_default_qos_is_that_of_the_account_that_the_policy_sets)
{
	const char *policy =
		"rules: [{when: {qos: low}, warn: early},"
		" {set: {account: '${comment:(?*)}'}}, {when: {qos: low}, max: {time: 1h}}]";

	expect_verdict(policy, "default-qos=high time=2h comment=guests", "refused | --time=...");
	expect_verdict(policy, "default-qos=high time=2h comment=lab", "ok account=lab");
	expect_verdict(policy, "qos=high time=2h comment=guests", "ok account=guests");
	use_cluster("partition name=a deny_qos=low\npartition name=b\n");
	expect_verdict("routes: {to: [a, b]}\nrules: {set: {account: guests}}", "default-qos=high",
		       "ok partition=b account=guests");
	use_cluster(NULL);
}

static void add_random(char *text, uint64_t *seed, const char *const *pieces, uint32_t count)
{
	text += strlen(text);
	for (uint32_t left = random_below(seed, 4); left; left--)
		text = stpcpy(text, pieces[random_below(seed, count)]);
}

TEST(a_part_is_found_where_fnmatch_matches)
{
	static const char *const pieces[] = {"a", "b",	  "]",	  "*",	  "*",
					     "?", "[ab]", "[!a]", "[]a]", "\\b"};
	uint64_t seed = 1;
	int matches = 0;

	for (int i = 0; i < 20000; i++) {
		char globs[3][16] = {""}, word[16] = "", marked[64], plain[64];
		struct sfit_span part;

		for (int k = 0; k < 3; k++) {
			add_random(globs[k], &seed, pieces, SFIT_COUNT(pieces));
			add_random(word, &seed, pieces, 3);
		}
		snprintf(marked, sizeof(marked), "%s(%s)%s", globs[0], globs[1], globs[2]);
		snprintf(plain, sizeof(plain), "%s%s%s", globs[0], globs[1], globs[2]);
		bool is_found = sfit_match_part((struct sfit_span){marked, strlen(marked)}, word,
						&part, &(int64_t){INT64_MAX});

		assert_int_equal(is_found, fnmatch(plain, word, 0) == 0);
		if (!is_found)
			continue;
		matches++;
		assert_int_equal(fnmatch(globs[2], part.start + part.length, 0), 0);
		word[part.start - word + part.length] = '\0';
		assert_int_equal(fnmatch(globs[1], part.start, 0), 0);
		word[part.start - word] = '\0';
		assert_int_equal(fnmatch(globs[0], word, 0), 0);
	}
	assert_in_range(matches, 1000, 19000);
}

TEST(one_set_builds_on_another_in_an_update_too)
{
	const char *policy = "rules: [{set: {qos: '${qos:(*)-*}'}},"
			     " {when: {time: '<=1h'}, set: {qos: '${qos}-short'}},"
			     " {when: {time: '>1h'}, set: {qos: '${qos}-long'}}]";

	expect_verdict(policy, "time=5 qos=a-long", "ok qos=a-short |...");
	expect_update(policy, "time=5 qos=a-short", "qos=b-short", "ok");
	expect_update(policy, "time=5 qos=a-short", "time=2h",
		      "refused | jobs must have --qos=a-long under rule 3");
}

TEST(add_fills_in_names_and_no_operators)
{
	const char *policy = "rules: {add: {constraint: [ib, '${comment}']}}";

	expect_verdict(policy, "", "ok constraint=ib");
	expect_verdict(policy, "comment=a,b constraint=b", "ok constraint=b&ib&a |...");
	expect_verdict(
		policy, "comment=a|b",
		"refused | --comment becomes part of --constraint under rule 1, so it may...");
	expect_update(policy, "comment=a constraint=ib&a", "constraint=ib",
		      "refused | jobs must have --constraint=a under rule 1");
	expect_update(policy, "comment=a constraint=ib", "job-name=older-than-the-rule", "ok");
	expect_verdict("rules: {add: {prefer: 'x|${qos}'}}", "qos=q prefer=p",
		       "ok prefer=p&(x|q) |...");
}

TEST(add_excludes_nodes)
{
	const char *policy = "rules: {when: {gpus: 0}, add: {exclude: ['g0[01-03,09]', f1]}}";
	const char *many = "rules: {add: {exclude: 'n[1-90000]'}}";

	expect_verdict(policy, "", "ok exclude=g0[01-03,09],f1");
	expect_verdict(policy, "exclude=f1,n2", "ok exclude=f1,n2,g0[01-03,09] |...");
	expect_verdict(policy, "exclude=f10", "ok exclude=f10,g0[01-03,09],f1 |...");
	expect_update(policy, "exclude=f1,g[001-003,009]", "exclude=g[001-009],f[1-2]", "ok");
	expect_update(policy, "exclude=f1,g[001-003,009]", "exclude=f1,g[001-008]",
		      "refused | jobs must have --exclude=g0[01-03,09] under rule 1");
	expect_update(policy, "gpus=1", "gpus=", "refused...");
	expect_update(many, "exclude=n[1-90001] time=5", "time=6", "ok");
	expect_update(many, "exclude=n[1-90001]", "exclude=n[2-90001]", "refused | jobs must...");
	expect_finding("rules: {add: {exclude: 'n[1-'}}", "\"n[1-\" is not a list of nodes");
}

TEST(an_exclusion_that_a_rule_takes_back_hides_no_nodes)
{
	use_cluster("shape cpus=2 mem=9 features= nodes=n1 hosts=n1\n"
		    "shape cpus=8 mem=9 features= nodes=n2 hosts=n2\n"
		    "partition name=p shapes=0:1,1:1\n");
	expect_verdict("partitions: {p: {add: {exclude: n2}, max: {cpus: 4}}}\n"
		       "rules: {add: {exclude: none}}",
		       "partition=p exclusive", "ok exclude=n2 | the job is kept off n2...");
	use_cluster(NULL);
}

TEST(a_glob_can_look_for_a_comma)
{
	const char *policy = "rules: {when: {constraint: 'x, *\\,*'}, reject: No}";

	expect_verdict(policy, "constraint=a,b", "refused | No");
	expect_verdict(policy, "constraint=a&x", "refused | No");
	expect_verdict(policy, "constraint=a&b", "ok");
}

TEST(a_job_is_never_both_exclusive_and_oversubscribed)
{
	const char *const whole = "exclusive oversubscribe=0", *const shared =
								       "exclusive=0 oversubscribe";

	expect_verdict("rules: {set: {oversubscribe: true}}", whole,
		       "ok exclusive=false oversubscribe=true | --exclusive was changed to no "
		       "--exclusive by rule 1");
	expect_verdict("rules: {set: {exclusive: true}}", shared,
		       "ok exclusive=true oversubscribe=false |...");
	expect_verdict("rules: [{set: {oversubscribe: true}}, {set: {exclusive: true}}]", "",
		       "ok exclusive=true");
	expect_verdict("rules: {default: {oversubscribe: true}}", whole, "ok");
	expect_verdict("rules: {set: {oversubscribe: false}}", whole, "ok");
	expect_verdict("rules: {forbid: oversubscribe}", whole, "ok");
	expect_verdict("rules: {forbid: oversubscribe}", shared, "refused | --oversubscribe...");
}

TEST(mail_types_are_sbatchs)
{
	expect_verdict("rules: {default: {mail-type: [fail, End]}}", "", "ok mail-type=END,FAIL");
	expect_verdict("rules: {set: {mail-type: NONE}}", "mail-type=END", "ok -mail-type |...");
	expect_update("rules: {set: {mail-type: NONE}}", "", "mail-type=END",
		      "refused | jobs cannot have --mail-type under rule 1");
	expect_verdict("rules: {allow: {mail-type: [end, 'time*']}}", "mail-type=END,TIME_LIMIT_90",
		       "ok");
	expect_verdict("rules: {allow: {mail-type: end}}", "mail-type=BEGIN,END", "refused...");
	expect_finding("rules: {set: {mail-type: 'end,fial'}}", "unknown mail-type \"fial\"");
	expect_finding("rules: {when: {mail-type: ALL}, warn: x}", "unknown mail-type \"ALL\"");
}

TEST(only_batch_jobs_have_output_files)
{
	const char *policy = "rules: {default: {output: '/logs/${user}/%j'}, require: error}";

	expect_verdict(policy, "error=e", "ok output=/logs/alice/%j");
	expect_verdict(policy, "", "refused | --error is required...");
	expect_verdict(policy, "interactive", "ok");
	expect_verdict("rules: {allow: {output: '/a,b/*'}}", "output=/a,b/c", "ok");
}

TEST(licenses_are_counted_as_slurm_counts_them)
{
	static const char *const over[] = {"a:2",	    "a=2",	   "a,a",
					   "b;a:1;a",	    "a@db:2",	   "a:2|b",
					   "a:-4294967294", "a(n[1,2]):2", "a:variable"};
	static const char *const within[] = {"a", "a:1,b:9", "a:0,a", "aa:2", "a|b:2"};
	const char *policy = "rules: {when: {licenses: {a: '>1'}}, reject: No}";
	char request[64];

	for (size_t i = 0; i < SFIT_COUNT(over); i++) {
		snprintf(request, sizeof(request), "licenses=%s", over[i]);
		expect_verdict(policy, request, "refused | No");
	}
	for (size_t i = 0; i < SFIT_COUNT(within); i++) {
		snprintf(request, sizeof(request), "licenses=%s", within[i]);
		expect_verdict(policy, request, "ok");
	}
	expect_verdict("rules: {when: {licenses: {'m*': 3}}, warn: hit}", "licenses=m1,m2:2",
		       "ok | hit");
	expect_verdict("rules: {when: {licenses: {a: 0}}, warn: hit}", "", "ok | hit");
	expect_verdict("rules: {unless: {licenses: {a: '>0'}}, reject: No}", "licenses=a|b",
		       "refused | No");
	expect_verdict("rules: {add: {licenses: a}}", "licenses=b;a", "ok");
	expect_finding("rules: {max: {licenses: {a: 1}}}", "when: {licenses: {NAME:");
	expect_finding("rules: {when: {licenses: {a: 1, b: 1}}, warn: x}", "takes one key here");
}

TEST(licenses_of_a_task_count_for_each_task)
{
	job_desc_msg_t desc = sfit_empty_desc;
	struct sfit_pool pool = {0};
	struct sfit_job job;

	desc.tres_per_task = (char *)"license/a=2";
	desc.num_tasks = 3;
	assert_true(sfit_job_from_desc(&desc, &job, &pool, NULL));
	assert_string_equal(sfit_job_word(&job, SFIT_LICENSES), "a:6");
	sfit_pool_free(&pool);
}

TEST(a_test_can_see_the_whole_list_of_partitions)
{
	const char *policy = "rules: {when: {partition: {listed: 'g*'}, gpus: 0}, reject: No}";

	expect_verdict(policy, "partition=cpu,gpu", "refused | No");
	expect_verdict(policy, "default-partition=gpu", "refused | No");
	expect_verdict(policy, "partition=cpu,big", "ok");
}

TEST(a_route_takes_globs)
{
	const char *policy =
		"partitions: {b2: {max: {time: 1h}}}\n"
		"routes: {when: [{partition: '*'}, {time: '>0'}], to: [c, 'b*', b1], pick: all}";

	expect_verdict(
		"routes: {to: 'x*'}", "",
		"refused | route 1 leads to x*, but the cluster's partitions are not known yet");
	expect_verdict(policy, "time=5", "ok partition=c,b2,b1");
	use_cluster("partition name=b2\npartition name=b1\npartition name=b3 is_hidden=1\n"
		    "partition name=b4 allow_qos=other\npartition name=c\npartition name=d\n");
	expect_verdict(policy, "time=5 qos=q", "ok partition=c,b1,b2");
	expect_verdict(policy, "time=2h qos=q", "ok partition=c,b1");
	expect_update(policy, "time=5 partition=c", "partition=b1", "ok");
	expect_update(
		policy, "time=5 partition=c", "partition=b3",
		"refused | a job like this cannot be in partition b3; move it to c or b1 or...");
	expect_verdict("routes: {to: 'x*'}", "",
		       "refused | route 1 leads to x*, but the cluster has no such partition");
	use_cluster(NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_placeholder_takes_a_part_of_a_word),
		cmocka_unit_test(the_default_qos_is_that_of_the_account_that_the_policy_sets),
		cmocka_unit_test(a_part_is_found_where_fnmatch_matches),
		cmocka_unit_test(one_set_builds_on_another_in_an_update_too),
		cmocka_unit_test(add_fills_in_names_and_no_operators),
		cmocka_unit_test(add_excludes_nodes),
		cmocka_unit_test(an_exclusion_that_a_rule_takes_back_hides_no_nodes),
		cmocka_unit_test(a_glob_can_look_for_a_comma),
		cmocka_unit_test(a_job_is_never_both_exclusive_and_oversubscribed),
		cmocka_unit_test(mail_types_are_sbatchs),
		cmocka_unit_test(only_batch_jobs_have_output_files),
		cmocka_unit_test(licenses_are_counted_as_slurm_counts_them),
		cmocka_unit_test(licenses_of_a_task_count_for_each_task),
		cmocka_unit_test(a_test_can_see_the_whole_list_of_partitions),
		cmocka_unit_test(a_route_takes_globs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
