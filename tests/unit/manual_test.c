// SPDX-License-Identifier: GPL-2.0-or-later
// Checks that the manual, the examples and the schema agree with the code.
#include "common/policy/config/reader.h"
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <glob.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FENCE "```yaml\n"

// The text between the next `start` and the `end` after it, for free(); NULL if there is none.
static char *next_between(const char **at, const char *start, const char *end)
{
	const char *from = strstr(*at, start);

	if (!from)
		return NULL;
	from += strlen(start);
	*at = strstr(from, end);
	assert_non_null(*at);
	return strndup(from, *at - from);
}

static size_t for_each_file(const char *pattern, size_t (*load)(const char *text))
{
	size_t count = 0;
	glob_t found;

	assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *text = source_file(found.gl_pathv[i] + strlen(SFIT_SOURCE_DIR));

		count += load(text);
		free(text);
	}
	globfree(&found);
	return count;
}

static size_t load_examples(const char *markdown)
{
	size_t count = 0;

	for (char *yaml; (yaml = next_between(&markdown, FENCE, "```")); count++) {
		sfit_policy_free(policy_from(yaml));
		free(yaml);
	}
	return count;
}

TEST(every_example_in_the_manual_loads)
{
	assert_true(for_each_file(SFIT_SOURCE_DIR "/{README.md,docs/*.md}", load_examples) >= 13);
}

static size_t load_whole(const char *yaml)
{
	sfit_policy_free(policy_from(yaml));
	return 1;
}

TEST(the_example_sites_load)
{
	assert_int_equal(for_each_file(SFIT_SOURCE_DIR
				       "/etc/sites/{ftp,medusa,tahoma,teaching}.yaml",
				       load_whole),
			 4);
}

TEST(the_default_config_sets_no_limits_until_it_is_uncommented)
{
	char *yaml = source_file("etc/sfit.yaml");

	expect_verdict(yaml, "partition=short time=0 nodes=1000 interactive", "ok");
	for (char *line = strstr(yaml, "\n## "); (line = strstr(line, "\n#")); line++)
		memmove(line + 1, line + 2, strlen(line + 1));
	expect_verdict(yaml, "", "ok time=1h mem-per-cpu=2G partition=short");
	free(yaml);
}

static char *man_page(void)
{
	char *page = source_file("docs/man/sfit.yaml.5");

	for (char *at = page; (at = strstr(at, "\\-"));)
		memmove(at, at + 1, strlen(at));
	return page;
}

TEST(the_man_page_example_works)
{
	char *page = man_page();
	const char *at = page;
	char *yaml = next_between(&at, ".EX\n", ".EE");

	expect_verdict(yaml, "gpus=1", "ok time=1h mem-per-cpu=2G partition=gpu");
	free(yaml);
	free(page);
}

static void assert_mentions(const char *text, const char *before, const char *name,
			    const char *after)
{
	char wanted[64];

	snprintf(wanted, sizeof(wanted), "%s%s%s", before, name, after);
	if (!strstr(text, wanted))
		fail_msg("%s is not documented", name);
}

TEST(every_field_is_documented)
{
	char *manual = source_file("docs/policy.md"), *page = man_page();

	for (uint64_t fields = sfit_fields_with(SFIT_IN_POLICY); fields;) {
		const char *name = sfit_fields[sfit_next_field(&fields)].name;

		assert_mentions(manual, "`", name, "`");
		assert_mentions(page, "\n.BR ", name, " \" (");
	}
	free(manual);
	free(page);
}

static json_t *follow(json_t *definitions, json_t *node)
{
	const char *reference = json_string_value(json_object_get(node, "$ref"));

	return reference ? json_object_get(definitions, strrchr(reference, '/') + 1) : node;
}

static bool schema_takes(json_t *definitions, enum sfit_setting_kind kind, const char *name)
{
	json_t *settings = json_object_get(json_object_get(definitions, "settings"), "properties");
	json_t *setting = follow(definitions, json_object_get(settings, sfit_setting_names[kind]));
	json_t *names = json_object_get(json_object_get(definitions, "field-name"), "enum");

	assert_non_null(setting);
	if (kind < SFIT_REQUIRE)
		return json_object_get(json_object_get(setting, "properties"), name);
	for (size_t i = 0; i < json_array_size(names); i++)
		if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
			return true;
	return false;
}

TEST(the_schema_has_the_fields_of_the_table)
{
	json_t *schema = json_load_file(SFIT_SOURCE_DIR "/etc/sfit.schema.json",
					JSON_REJECT_DUPLICATES, NULL);
	json_t *definitions = json_object_get(schema, "$defs");
	json_t *tests = json_object_get(json_object_get(definitions, "tests"), "properties");
	uint64_t fields = sfit_fields_with(SFIT_IN_POLICY);

	assert_int_equal(json_object_size(tests),
			 __builtin_popcountll(fields) + SFIT_NAME_COUNT - SFIT_FIELD_COUNT);
	while (fields) {
		enum sfit_field field = sfit_next_field(&fields);
		const char *name = sfit_fields[field].name;
		json_t *described = follow(definitions, json_object_get(tests, name));

		assert_non_null(described);
		assert_string_equal(json_string_value(json_object_get(described, "description")),
				    sfit_fields[field].description);
		for (enum sfit_setting_kind kind = 0; kind <= SFIT_FREEZE; kind++)
			if (schema_takes(definitions, kind, name) != !sfit_misuse(kind, field))
				fail_msg("the schema is wrong about %s in %s", name,
					 sfit_setting_names[kind]);
	}
	json_decref(schema);
}

static void expect_recipe(const char *heading, const char *request, const char *wanted)
{
	char *manual = source_file("docs/policy.md");
	const char *at = strstr(manual, heading);

	assert_non_null(at);
	char *yaml = next_between(&at, FENCE, "```");

	expect_verdict(yaml, request, wanted);
	free(yaml);
	free(manual);
}

TEST(recipes_do_what_they_say)
{
	static const char *const cases[][3] = {
		{"### Send jobs", "", "ok time=1h partition=short"},
		{"### Send jobs", "time=5h", "ok partition=long"},
		{"### Send jobs", "gpus-per-task=1", "ok partition=gpu"},
		{"### Send jobs", "cpus-per-task=64 mem-per-cpu=4G", "ok partition=bigmem"},
		{"### Keep GPU nodes", "partition=gpu", "refused | the job has 0 GPUs..."},
		{"### Keep GPU nodes", "partition=gpu gpus=1 cpus-per-task=8",
		 "ok mem-per-gpu=32G"},
		{"### Keep GPU nodes", "partition=gpu gpus=1 cpus-per-task=9", "refused..."},
		{"### Keep GPU nodes", "partition=cpu gpus=1",
		 "refused | GPUs are in partition gpu..."},
		{"### Make users", "time=5 default-account=a",
		 "refused | --account is required..."},
		{"### Make users", "time=5 account=a", "ok"},
		{"### Keep interactive", "interactive time=9h", "ok time=4h |..."},
		{"### Keep interactive", "time=9h nodes=2", "ok"},
		{"### Choose the QOS", "time=2d", "ok qos=normal"},
		{"### Choose the QOS", "time=3d qos=normal", "ok qos=long |..."},
		{"### Give one group", "time=3d", "refused..."},
		{"### Give one group", "time=14d groups=climate", "ok"},
		{"### Give one group", "time=15d groups=climate", "refused..."},
		{"### Cap the size", "account=physics ntasks=100 time=100h array-size=99",
		 "ok array-throttle=50"},
		{"### Cap the size", "account=physics ntasks=101 time=100h",
		 "refused | --time=4-04:00:00 x 101 CPUs is 10100 CPU-hours, over the limit of "
		 "10000; ask for --time=4-03:00:00 or less (rule 1) | Account physics may use "
		 "10,000 CPU-hours a job, and this one has 10100."},
		{"### Keep a partition", "partition=physics", "refused | Others may use..."},
		{"### Keep a partition", "partition=physics groups=physics", "ok"},
		{"### Keep a partition", "partition=physics qos=scavenger", "ok requeue=true"},
		{"### Give whole nodes", "nodes=1", "ok"},
		{"### Give whole nodes", "nodes=2", "ok exclusive=true constraint=infiniband"},
		{"### Charge the group", "chdir=/groups/lab/fast/run",
		 "ok account=lab constraint=fast"},
		{"### Charge the group", "chdir=/groups/lab/fast output=/home/a/out", "refused..."},
		{"### Keep jobs without GPUs", "time=5h", "ok exclude=gpu[01-16]"},
		{"### Keep jobs without GPUs", "time=5h gpus=1", "ok"},
		{"### Limit a license", "licenses=matlab:2,matlab", "refused | A job may..."},
		{"### Limit a license", "licenses=matlab:2,ansys:8", "ok"},
		{"### Retire", "partition=old2", "ok partition=main |..."},
		{"### Retire", "", "ok"},
		{"### Match threads", "cpus-per-task=4", "ok $OMP_NUM_THREADS=4"},
		{"### Run beside Lua", "time=3d",
		 "ok | would be refused: --time=3-00:00:00 is over..."},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++)
		expect_recipe(cases[i][0], cases[i][1], cases[i][2]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_example_in_the_manual_loads),
		cmocka_unit_test(the_example_sites_load),
		cmocka_unit_test(the_default_config_sets_no_limits_until_it_is_uncommented),
		cmocka_unit_test(the_man_page_example_works),
		cmocka_unit_test(every_field_is_documented),
		cmocka_unit_test(the_schema_has_the_fields_of_the_table),
		cmocka_unit_test(recipes_do_what_they_say),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
