// SPDX-License-Identifier: GPL-2.0-or-later
// A policy in parts, lists of names, and what templates write.
#include "tests/unit/policies.h"
#include "tests/unit/scratch.h"

#include <unistd.h>

#define BANS "rules: [{when: {user: {file: list}}, reject: banned}]"

static void put_bytes(const char *name, const char *bytes, size_t length)
{
	assert_int_equal(chdir(scratch), 0);
	if (strncmp(name, "d/", 2) == 0 && mkdir("d", 0755) == 0)
		assert_int_equal(chmod("d", 0755), 0);
	assert_true(sfit_file_replace(AT_FDCWD, name, 0644, bytes, length));
	assert_int_equal(chmod(name, 0644), 0);
}

static void put(const char *name, const char *content)
{
	put_bytes(name, content, strlen(content));
}

// Reads the files as slurmctld does. `wanted` is the start of the findings.
static struct sfit_files expect_findings(const char *wanted)
{
	struct sfit_files files = {.path = "sfit.yaml", .objection = sfit_why_unsafe};
	sfit_auto_findings findings = {0};
	sfit_auto_text lines = {0};
	struct sfit_policy *policy = sfit_config_read_files(&files, &findings);

	sfit_findings_format(&findings, files.path, &lines);
	if (*wanted)
		sfit_text_truncate(&lines, strlen(wanted));
	assert_string_equal(sfit_text_str(&lines), wanted);
	assert_int_equal(!policy, findings.mistakes > 0);
	sfit_policy_free(policy);
	return files;
}

static void expect(const char *wanted)
{
	sfit_auto_files files = expect_findings(wanted);

	assert_false(sfit_files_changed(&files));
}

// The verdict comes from the bundle, which needs none of the files.
static void expect_decision(const char *request, const char *wanted)
{
	sfit_auto_files files = expect_findings("");
	sfit_auto_text bundle = {0};

	sfit_files_bundle(&files, &bundle);
	assert_int_equal(chdir("/"), 0);
	expect_verdict(bundle.data, request, wanted);
	assert_int_equal(chdir(scratch), 0);
}

TEST(parts_count_in_the_place_of_their_include_and_in_the_order_of_their_names)
{
	put("sfit.yaml", "rules: [{set: {nice: 1, comment: a}}]\ninclude: [d/*.yaml]\n"
			 "routes: [{to: last}]\nexempt: {user: root}");
	put("d/B.yaml", "rules: [{when: {gpus: 0}, set: {nice: 2, wckey: b}}]\ninclude: more");
	put("d/a.yaml",
	    "rules: {when: {gpus: 0}, set: {nice: 3}}\npartitions: {gpu: {max: {nodes: 2}}}");
	put("d/more", "routes: [{when: {gpus: '>0'}, to: gpu}]\nexempt: {user: bob}\n"
		      "partitions: {gpu: {max: {gpus: 3}}}");
	put("d/empty.yaml", "# a template had nothing to say\n");
	put("d/.hidden.yaml", "[");
	put("d/a.yaml~", "[");
	expect_decision("", "ok nice=3 partition=last wckey=b comment=a");
	expect_decision("gpus=3 nodes=3", "refused...");
	expect_decision("gpus=4 nodes=1", "refused...");
	expect_decision("gpus=4 user=bob", "ok");
	expect_decision("gpus=4 user=root", "ok");
}

TEST(a_mistake_names_its_file_and_line)
{
	static const char *const cases[][2] = {
		{"\nrulez: []", "d/a:2: unknown key \"rulez\""},
		{"\n\trules: []", "d/a:2: YAML does not allow a tab"},
		{"\n# \xff", "d/a:2: this is not text in UTF-8"},
		{"partitions: {p: {min: {nodes: 3}}}",
		 "d/a:1: min nodes 3 is above max nodes 2 on line 2 of sfit.yaml\n"},
		{"record: {format: js1}",
		 "d/a:1: duplicate key \"record\", first given on line 1 of sfit.yaml\n"},
		{"rules: {set: {nice: 2}}", "sfit.yaml:3: warning: set nice 1 has no effect, as "
					    "set nice 2 on line 1 of d/a comes later"},
		{"notify: {evry: 7d}", "d/a:1: unknown key \"evry\""},
		{"mode: warn", "d/a:1: this mode would be that of the whole policy"},
		{"include: b", "d/a:1: cannot use \"d/b\": No such file or directory\n"},
		{"include: e/*", "d/a:1: cannot use \"d/e/\": No such file or directory\n"},
		{"include: '*/a'", "d/a:1: cannot use \"d/*/a\": only the name of a file"},
		{"include: /dev/null", "d/a:1: cannot use \"/dev/null\": it is not a regular file"},
		{"include: '*.yaml'", "d/a:1: warning: no file matches \"*.yaml\"\n"},
		{"include: ./a", "d/a:1: \"d/a\" is included a second time\n"},
		{"include: ../d/a",
		 "d/../d/../d/../d/../d/../d/../d/../d/a:1: includes are nested"},
		{"include: [{a: b}]", "d/a:1: include takes files or globs"},
		{"exempt: {user: {path: x}}", "d/a:1: unknown key \"path\""},
		{"exempt: {qos: {file: x}}", "d/a:1: \"qos\" takes a name or a list"},
		{"exempt: {user: !include x}", "d/a:1: unknown tag !include; to read a file"},
		{"rules: [{when: !not {qos: a}, warn: x}]", "d/a:1: unknown tag !not;"},
		{"rules: [{when: {qos: ! a}, warn: x}]", "d/a:1: unknown tag !;"},
		{"exempt: !!map {user: !!seq [!!str 12]}", ""},
	};

	put("sfit.yaml", "record: {}\npartitions: {p: {max: {nodes: 2}}}\nrules: {set: {nice: "
			 "1}}\ninclude: d/a");
	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		put("d/a", cases[i][0]);
		expect(cases[i][1]);
	}
}

TEST(each_file_is_held_to_the_rules_for_modes_and_sizes)
{
	char *comment = calloc(1, SFIT_CONFIG_MAX_BYTES + 1), name[16];

	put("sfit.yaml", "include: d/*");
	put("d/a", "");
	chmod("d/a", 0646);
	expect("sfit.yaml:1: cannot use \"d/a\": it is writable by others");
	put("d/a", "");
	chmod("d", 01777);
	expect("sfit.yaml:1: cannot use \"d/\": it is writable by others");
	chmod("d", 0755);
	memset(comment, '#', SFIT_CONFIG_MAX_BYTES + 1);
	put_bytes("d/a", comment, SFIT_CONFIG_MAX_BYTES + 1);
	expect("sfit.yaml:1: cannot use \"d/a\": it is larger than 4 MiB");
	put_bytes("d/a", comment, SFIT_CONFIG_MAX_BYTES);
	expect("");
	assert_int_equal(link("d/a", "d/b") + link("d/a", "d/c") + link("d/a", "d/d"), 0);
	expect("sfit.yaml:1: cannot use \"d/d\": the policy's files are over 16 MiB in all");
	free(comment);

	put("sfit.yaml", "include: d/n*");
	put("d/a", "");
	for (int i = 1; i <= SFIT_FILES_MAX; i++) {
		if (i == SFIT_FILES_MAX)
			expect_decision("", "ok");
		snprintf(name, sizeof(name), "d/n%04d", i);
		assert_int_equal(link("d/a", name), 0);
	}
	expect("sfit.yaml:1: cannot use \"d/n1000\": the policy has more than 1000 files");
}

static void assert_changed(struct sfit_files *files, bool is_private)
{
	assert_true(sfit_files_changed(files));
	sfit_files_free(files);
	*files = expect_findings("");
	assert_false(sfit_files_changed(files));
	assert_int_equal(files->is_private, is_private);
}

TEST(any_change_is_noticed)
{
	put("sfit.yaml", "include: d/*.yaml");
	put("d/a.yaml", BANS);
	put("d/list", "bob");

	sfit_auto_files files = expect_findings("");

	put("d/list", "rob");
	assert_changed(&files, false);
	put("d/b.yaml", "");
	assert_changed(&files, false);
	assert_int_equal(rename("d/b.yaml", "d/c.yaml"), 0);
	assert_changed(&files, false);
	chmod("d/list", 0640);
	assert_changed(&files, true);
	chmod("d/list", 0644);
	assert_changed(&files, false);
	chmod("d", 0750);
	assert_changed(&files, true);
	put("d/other", "");
	assert_false(sfit_files_changed(&files));
}

TEST(a_list_means_the_same_however_it_was_saved)
{
	static const char *const same[] = {"bob\nalice\n",
					   "\xef\xbb\xbf"
					   "alice\r\nbob",
					   "bob\ralice\r",
					   "# banned\n\n  bob  # spam, twice\n\talice\t\nalice\n",
					   "bob\n\xef\xbb\xbf"
					   "alice"};

	put("sfit.yaml", BANS);
	for (size_t i = 0; i < SFIT_COUNT(same); i++) {
		put("list", same[i]);
		expect_decision("user=alice", "refused | banned...");
		expect_decision("user=bob", "refused | banned...");
		expect_decision("user=Alice", "ok");
		expect_decision("user=ali", "ok");
	}
}

TEST(a_list_holds_only_names)
{
	static const char *const cases[][2] = {
		{"a\r\nb,c", "list:2: \"b,c\" is not one name"},
		{"a b", "list:1: \"a b\" is not one name"},
		{"\n\n- a", "list:3: \"- a\" is not one name"},
		{"\"a\"", "list:1: \"\"a\"\" is not one name"},
		{"guest*", "list:1: \"guest*\" is a glob"},
		{"a\xc2\xa0", "list:1: \"a\\xc2\\xa0\" has a curly quote or a no-break space"},
	};

	put("sfit.yaml", BANS);
	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		put("list", cases[i][0]);
		expect(cases[i][1]);
	}
	put_bytes("list",
		  "\xff\xfe"
		  "a",
		  4);
	expect("list:1: this is not text in UTF-8");
}

TEST(lists_of_groups_and_accounts_and_long_ones)
{
	sfit_auto_text names = {0};

	for (int i = 0; i < 100000; i++)
		sfit_text_printf(&names, "%s%d\n", i % 2 ? "n" : "N", i * 7 % 100000);
	put("list", names.data);
	put("d/groups", "domain users\nlab\n");
	put("sfit.yaml", "exempt: {group: {file: d/*}}\n"
			 "rules: [{allow: {user: [alice, {file: list}], account: {file: list}}}]");
	expect_decision("user=n99999 account=n0", "ok");
	expect_decision("account=N1", "ok");
	expect_decision("user=n0", "refused | only user alice or listed in list may run jobs...");
	expect_decision("account=n100000", "refused | --account=n100000 is not allowed...");
	expect_decision("user=n0 groups=lab", "ok");
}

TEST(an_empty_list_never_holds_not_even_for_an_unknown_owner)
{
	put("sfit.yaml", BANS);
	put("list", "# nobody\n");
	expect_decision("user=", "ok");
	expect_verdict("rules: [{when: [{user: []}, {group: []}, {qos: []}], reject: x}]",
		       "user= groups=? qos=a", "ok");
	expect_verdict("rules: [{unless: {user: []}, reject: x}]", "", "refused...");
	expect_verdict("rules: [{add: {licenses: []}, set: {nice: 1}}]", "", "ok nice=1");
}

TEST(false_is_off)
{
	struct sfit_policy *policy =
		policy_from("rules: [{sizing: auto, retry: 2}, {sizing: false, retry: False}]");
	struct test_request asked;
	struct sfit_verdict verdict;

	request_from("", &asked);
	sfit_decide(policy, &asked.request, &verdict);
	assert_int_equal(verdict.sizing, SFIT_SIZING_OFF);
	assert_int_equal(verdict.retry, 0);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
}

TEST(a_bundle_that_was_cut_short_is_no_policy)
{
	put("sfit.yaml", "include: [d/*, e]");
	put("d/a", "rules: [{max: {nodes: 1}}]");
	put("d/b", "rules: [{max: {gpus: 1}}]");
	put("e", "include: ['f*']");
	put("f1", "");
	put("f2", "");

	sfit_auto_files files = expect_findings("");
	sfit_auto_text bundle = {0};

	sfit_files_bundle(&files, &bundle);
	for (size_t length = 0; length < bundle.length; length++) {
		sfit_auto_findings findings = {0};

		assert_null(sfit_config_read_saved(bundle.data, length, &findings));
	}
	put("sfit.yaml", bundle.data);
	assert_int_equal(unlink("e"), 0);
	expect_decision("gpus=2", "refused...");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(
			parts_count_in_the_place_of_their_include_and_in_the_order_of_their_names),
		SCRATCH_TEST(a_mistake_names_its_file_and_line),
		SCRATCH_TEST(each_file_is_held_to_the_rules_for_modes_and_sizes),
		SCRATCH_TEST(any_change_is_noticed),
		SCRATCH_TEST(a_list_means_the_same_however_it_was_saved),
		SCRATCH_TEST(a_list_holds_only_names),
		SCRATCH_TEST(lists_of_groups_and_accounts_and_long_ones),
		SCRATCH_TEST(an_empty_list_never_holds_not_even_for_an_unknown_owner),
		cmocka_unit_test(false_is_off),
		SCRATCH_TEST(a_bundle_that_was_cut_short_is_no_policy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
