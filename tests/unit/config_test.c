// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define P(settings) "partitions:\n  p:\n    " settings "\n"

// `wanted` holds the start of each line of the findings, in order.
static void expect_findings(const char *yaml, size_t length, const char *wanted)
{
	struct sfit_findings findings = {0};
	struct sfit_policy *policy = sfit_config_read(yaml, length, &findings);
	struct sfit_text lines = {0};
	const char *want = wanted;

	sfit_findings_format(&findings, "", &lines);
	const char *got = sfit_text_str(&lines);

	for (; *got && *want; got = strchr(got, '\n') + 1) {
		size_t part = strcspn(want, "\n");

		if (strncmp(got + 1, want, part) != 0)
			break;
		want += part + (want[part] == '\n');
	}
	if (*got || *want)
		fail_msg("%.200s\ngot:\n%swanted:\n%s", yaml, sfit_text_str(&lines), wanted);
	assert_int_equal(!policy, findings.mistakes > 0);
	sfit_policy_free(policy);
	sfit_findings_free(&findings);
	sfit_text_free(&lines);
}

static void expect(const char *yaml, const char *wanted)
{
	expect_findings(yaml, strlen(yaml), wanted);
}

TEST(a_published_table_has_two_mistakes)
{
	char *yaml = source_file("etc/sites/ftp-as-published.yaml");

	expect(yaml,
	       "7: default mem-per-cpu contradicts line 8: --mem-per-cpu=192000M (the default)"
	       " x 80 CPUs is 15000G per node, over the limit of 192000M\n"
	       "12: duplicate partition \"amd-milan-mi100\", first given on line 9");
	free(yaml);
}

TEST(a_file_means_the_same_however_it_was_saved)
{
	static const char *const same[] = {
		"partitions: {p: {default: {time: 90, mem-per-cpu: 1536, exclusive: true}}}",
		"\xef\xbb\xbf# x\r\nversion: 1\r\npartitions:\r\n  p:\r\n    default:\r\n"
		"      time: 1:30:00\r\n      mem-per-cpu: 1.5G\r\n      exclusive: yes\r\n",
		"---\nVERSION: '1'\nPartitions:\n  p:\n    DEFAULT: {Time: '90', MEM_PER_CPU: 1.5 "
		"gib,"
		" Exclusive: 'TRUE'}\n...\n",
		"{\"partitions\": {\"p\": {\"default\": {\"time\": \"1.5h\", \"mem-per-cpu\": "
		"\"1536MB\","
		" \"exclusive\": true}}}}",
		"partitions:\n  q: &q {default: &d {time: 5, exclusive: true}}\n"
		"  p: {<<: *q, default: {<<: [*d, {mem-per-cpu: 1536}], time: "
		"90}}\nrules:\nroutes: []",
	};

	for (size_t i = 0; i < SFIT_COUNT(same); i++)
		expect_verdict(same[i], "partition=p",
			       "ok time=1h30m mem-per-cpu=1536M exclusive=true");
}

TEST(slips_of_syntax_name_cause_and_cure)
{
	static const char *const bounds[] = {"rules:\n  - when: {gpus: >0}\n",
					     "rules:\n  - when: {gpus: 1, time: >=4h}\n"};

	for (size_t i = 0; i < SFIT_COUNT(bounds); i++)
		expect(bounds[i], "2: a value that starts with > needs quotes");
	expect("rules:\n  - when:\n      gpus: >0\n", "3: a value that starts with > needs quotes");
	expect("rules:\n  - when:\n      nodes: >4\n    warn: x\n",
	       "3: a value that starts with >");
	expect("partitions:\n\tp: {}\n",
	       "2: YAML does not allow a tab for indentation; use spaces");
	expect("partitions:\n  p:\n    max:\n    \ttime: 1\n", "4: YAML does not allow a tab");
	expect("partitions:\n  *: {}\n", "2: a name that starts with * needs quotes");
	expect("partitions:\n  *gpu : {}\n",
	       "2: no anchor &gpu is complete before this line; a name");
	expect(P("env: {A: ${user}}"), "3: a value with ${...} needs quotes");
	expect(P("max: {mem: 1,5G, nodes: 2}"),
	       "3: \"1,5G\" has a comma; write decimals with a point");
	expect(P("max:\n      mem: 1,5G"),
	       "4: max mem: \"1,5G\" has a comma; write decimals with a");
	expect(P("max: {time: 1h\n  q: {}"), "4: this is not valid YAML");
	expect("version: 1\n# caf\xe9\n", "2: this is not text in UTF-8");
	expect("version: 1\n---\nmode: warn\n", "3: a second YAML document");
	expect("```yaml\nversion: 1\n```\n", "1: ``` is Markdown and not YAML");
	expect("version:\u00a01\nmode: warn\n", "1: this line has a no-break space");
	expect("partitions: {\u201c*\u201d: {}}",
	       "1: \"\\xe2\\x80\\x9c*\\xe2\\x80\\x9d\" has a curly quote");
	expect("partitions: {a b: {}}", "1: \"a b\" has a blank; put commas between partitions");
	expect("# nothing\n", "1: the file is empty");
	expect("", "1: the file is empty");
}

TEST(unknown_keys_get_the_nearest)
{
	expect("partition: {}", "1: unknown key \"partition\"; did you mean \"partitions\"?");
	expect(P("mxa: {time: 1}"), "3: unknown setting \"mxa\"; did you mean \"max\"?");
	expect(P("max: {walltime: 1, Mem_Per_Cpus: 1, memory: 1, zzz: 1}"),
	       "3: unknown field \"walltime\"; did you mean \"time\"?\n"
	       "3: unknown field \"Mem_Per_Cpus\"; did you mean \"mem-per-cpu\"?\n"
	       "3: unknown field \"memory\"; did you mean \"mem\"?\n"
	       "3: unknown field \"zzz\"; sfit.yaml(5) lists them");
	expect(P("require: [tiem]"), "3: unknown field \"tiem\"; did you mean \"time\"?");
	expect(P("env: {A: '${usr}'}"), "3: unknown field \"usr\"; did you mean \"user\"?");
	expect("record: {x: 1}", "1: unknown key \"x\"; the choices are field, format");
	expect("\"\\e[2J\": 1", "1: unknown key \"\\x1b[2J\"");
}

TEST(all_mistakes_are_reported_with_their_lines)
{
	expect("version: 2\n"
	       "mode: lax\n"
	       "partitions:\n"
	       "  p:\n"
	       "    max: {time: soon, nodes: -1, qos: 1, mem: 0, ntasks-per-node: 70000}\n"
	       "    MAX: {}\n"
	       "    set: {partition: q, user: x, mem: 1G, mem-per-cpu: 1G, gres: 'gpu:1'}\n"
	       "    when: {qos: a}\n"
	       "    hardware: [{cpus: 4}, {count: 1, cpus: 1, mem: 1, gpus: a100}]\n"
	       "routes:\n"
	       "  - when: {gpus: '!=0', time: '>2h <1h', memory: 4G}\n"
	       "  - to: 'a b'\n"
	       "rules:\n"
	       "  - when:\n"
	       "    env: {1A: x}\n"
	       "    min: 4\n"
	       "    hint:\n",
	       "1: version \"2\" is unknown\n"
	       "2: mode is enforce, warn or log, not \"lax\"\n"
	       "5: max time: \"soon\" is not a time\n"
	       "5: max nodes: \"-1\" is negative\n"
	       "5: max cannot take qos: it is not an amount\n"
	       "5: max mem must be above 0\n"
	       "5: max ntasks-per-node: \"70000\" is too large\n"
	       "6: duplicate key \"MAX\", first given on line 5\n"
	       "7: set cannot take partition: only routes choose the partition\n"
	       "7: set cannot take user\n"
	       "7: set has both mem and mem-per-cpu\n"
	       "7: gres cannot hold GPUs\n"
	       "8: when is for rules\n"
	       "9: a node shape needs count, cpus and mem\n"
	       "9: gpus: \"a100\" needs a count\n"
	       "11: gpus: \"!=0\" is no comparison\n"
	       "11: time: no value is \">2h <1h\"\n"
	       "11: memory is a family\n"
	       "11: a route needs its partitions\n"
	       "12: \"a b\" has a blank\n"
	       "14: when has no tests\n"
	       "15: \"1A\" is no name for a variable\n"
	       "16: min takes keys and values\n"
	       "17: \"hint\" has no value");
}

TEST(contradictions)
{
	expect(P("{min: {nodes: 4}, max: {nodes: 2}}"),
	       "3: min nodes 4 is above max nodes 2 on line 3");
	expect(P("{min: {gpus-per-node: 4}, max: {gpus: 2}}"),
	       "3: min gpus-per-node 4 is above max gpus");
	expect("partitions:\n  '*': {max: {nodes: 2}}\n  p: {min: {nodes: 4}}",
	       "3: min nodes 4 is above");
	expect(P("{default: {time: 2h}, max: {time: 1h}}"),
	       "3: default time 2h is above max time 1h");
	expect(P("{set: {nodes: 1}, min: {nodes: 2}}"), "3: set nodes 1 is below min nodes 2");
	expect(P("{default: {ntasks: 3}, multiple: {ntasks: 2}}"),
	       "3: default ntasks 3 is at odds with");
	expect(P("{default: {mem: 8G}, max: {mem-per-cpu: 4G}}"),
	       "3: default mem contradicts line 3");
	expect(P("{default: {qos: a}, allow: {qos: b}}"), "3: default qos contradicts line 3");
	expect(P("{default: {mem: 9G}, hardware: {count: 1, cpus: 1, mem: 8G}}"),
	       "3: default mem contra");
	expect(P("{require: mem, forbid: memory}"), "3: mem is both required and forbidden");
}

TEST(what_only_looks_like_a_contradiction_is_none)
{
	expect("partitions: {'*': {default: {cpus-per-task: 2}},"
	       " p: {default: {mem: 8G}, max: {mem-per-cpu: 4G}}}",
	       "");
	expect("partitions: {'*': {default: {time: 2h}}, p: {max: {time: 1h}, min: {gpus: 1}}}",
	       "");
	expect(P("{require: memory, forbid: mem}"), "");
}

TEST(advice_does_not_keep_a_policy_from_loading)
{
	expect(P("max: {time: 2d}"), "3: warning: a job that gives no time gets the whole 2d");
	expect("partitions:\n  '*': {max: {nodes: 2}}\n  p: {max: {nodes: 4}}",
	       "3: warning: max nodes 4 has no effect, as max nodes 2 on line 2 holds too");
	expect("routes:\n  - to: a\n  - to: b\n", "3: warning: this route is never reached");
	expect("rules:\n  - when: {qos: a}\n  - max: {nodes: 1}\n",
	       "2: warning: rule 1 has no settings");
	expect(P("default: {chdir: /tmp}"), "3: warning: default chdir has no effect");
	expect("partitions:\n  gpu: {default: {mem: 9G}}\n  '*': {default: {mem-per-cpu: 1G}}",
	       "2: warning: default mem 9G has no effect, as default mem-per-cpu 1G on line 3 "
	       "comes "
	       "later and replaces it");
	expect("partitions:\n  a,b: {sizing: auto}\n  a: {sizing: off}\n  b*: {sizing: advise}",
	       "2: warning: sizing auto has no effect");
	expect("partitions: {a: {max: {nodes: 1}}}\nrules: {max: {nodes: none}}",
	       "1: warning: max nodes 1 has no effect");
	expect("rules:\n- default: {qos: a}\n- set: {qos: b}",
	       "2: warning: default qos a has no effect");
	expect("partitions: {'*': {default: {mem: 1G}}, gpu: {default: {mem: 9G}}}", "");
	expect("partitions: {'a,b': {set: {nice: 1}}, a: {set: {nice: 2}}}", "");
	expect("partitions: {'g*': {set: {nice: 1}}, 'g?': {set: {nice: 2}}}", "");
	expect("rules: [{set: {qos: a}}, {when: {qos: a}, warn: A}, {set: {qos: b}}]", "");
}

static void expect_repeated(const char *start, const char *format, int count, const char *wanted)
{
	struct sfit_text yaml = {0};

	sfit_text_add(&yaml, start);
	for (int i = 1; i <= count; i++)
		for (const char *at = format; *at; at++)
			if (*at == '@' || *at == '^')
				sfit_text_printf(&yaml, "%d", *at == '@' ? i : i - 1);
			else
				sfit_text_add_bytes(&yaml, at, 1);
	expect_findings(yaml.data, yaml.length, wanted);
	sfit_text_free(&yaml);
}

TEST(files_past_a_limit_are_refused)
{
	expect_repeated("", "################", (4 << 16) + 1, "1: the file is larger than 4 MiB");
	expect_repeated("rules: ", "[", 1000000, "1: lists and maps are nested more than 16 deep");
	expect_repeated("- &a0 [x]\n", "- &a@ [*a^, *a^, *a^, *a^]\n", 40,
			"10: with its aliases written out, the file has more than 500000 values");
	expect_repeated("", "- &a@ x\n", 1001, "1001: the file has more than 1000 anchors");
	expect_repeated("partitions:\n", "  p@:\n", 5001, "2: there are more than 5000 partitions");
	expect("rules: &a [*a]", "1: no anchor &a is complete before this line");
}

TEST(record_settings)
{
	struct sfit_policy *plain = policy_from("version: 1");
	struct sfit_policy *other = policy_from("record: {field: System-Comment, format: JS1}");

	assert_false(sfit_policy_record(plain).in_system_comment ||
		     sfit_policy_record(plain).as_js1);
	assert_true(sfit_policy_record(other).in_system_comment &&
		    sfit_policy_record(other).as_js1);
	sfit_policy_free(plain);
	sfit_policy_free(other);
}

TEST(what_el8_would_reject_is_a_warning_everywhere)
{
	const bool is_el8 = strncmp(yaml_get_version_string(), "0.1.", 4) == 0;

	expect("rules: {default: {time: 01:00:00}}",
	       is_el8 ? "1: in braces or brackets, a value with : or ? needs quotes"
		      : "1: warning: in braces or brackets, a value with : or ? needs quotes");
	expect("rules:\n  default:\n    time: 01:00:00\n  set: {comment: 'a:b'}", "");
	// Where every libyaml rejects it, the warning must not stand in for the mistake.
	expect("rules: {a: b:c, x:{d}}", "1: in braces or brackets");
}

TEST(modes_threads_and_messages_are_checked)
{
	expect("mode: warn\nrules: {mode: enforce, max: {nodes: 1}}",
	       "2: warning: mode enforce has no effect");
	expect("rules: {mode: log, when: {nodes: 1}}", "");
	expect("rules: {hardware: {count: 1, cpus: 9, threads: 2, mem: 1G}}",
	       "1: cpus counts every hardware thread");
	expect("rules: {warn: 'Use ${SCRATCH}, ${user}, not ${memory}'}",
	       "1: warning: \"${memory}\" is no field");
}

TEST(notify_is_checked)
{
#define N(settings) "notify:\n  unused-core-hours: 5\n  " settings "\n"
	expect("notify: {unused-gib-hours: 5000, unused-core-hours: 500, gpu-idle-for: 1h, "
	       "to: \"${user}@example.org\", every: 7d}",
	       "");
	expect("notify: {every: 1d}", "1: warning: notify sends nothing without a threshold");
	expect(N("unused-gib-hours: 0"), "3: unused-gib-hours takes a whole number above 0");
	expect(N("every: 7"), "3: every takes a time with its unit");
	expect(N("gpu-idle-for: unlimited"), "3: gpu-idle-for takes a time with its unit");
	expect(N("to: me@example.org"), "3: warning: to has no ${user}");
	expect(N("to: ${user}@ex\u00e4mple.org"), "3: to takes only ASCII");
	expect(N("from: ${user"), "3: from has an unknown placeholder");
	expect(N("gpu-mail: {subject: '${jobs}'}"), "3: subject has an unknown placeholder");
	expect(N("waste-mail: {text: Hello}"), "3: text needs ${jobs}");
	expect(N("exempt: {qos: a}"), "3: unknown key \"qos\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(notify_is_checked),
		cmocka_unit_test(a_published_table_has_two_mistakes),
		cmocka_unit_test(a_file_means_the_same_however_it_was_saved),
		cmocka_unit_test(slips_of_syntax_name_cause_and_cure),
		cmocka_unit_test(unknown_keys_get_the_nearest),
		cmocka_unit_test(all_mistakes_are_reported_with_their_lines),
		cmocka_unit_test(contradictions),
		cmocka_unit_test(what_only_looks_like_a_contradiction_is_none),
		cmocka_unit_test(advice_does_not_keep_a_policy_from_loading),
		cmocka_unit_test(files_past_a_limit_are_refused),
		cmocka_unit_test(record_settings),
		cmocka_unit_test(what_el8_would_reject_is_a_warning_everywhere),
		cmocka_unit_test(modes_threads_and_messages_are_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
