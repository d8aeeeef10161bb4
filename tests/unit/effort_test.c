// SPDX-License-Identifier: GPL-2.0-or-later
// No request and no config takes unbounded work. tests/bench/long-requests has the times.
#include "common/policy/request/desc.h"
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ENDLESS_BYTES ((size_t)1 << 20)

// A text without an end: whatever reads all of it runs into a page that it may not read.
static char *endless(const char *unit)
{
	char *text = mmap(NULL, 2 * ENDLESS_BYTES, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(text != MAP_FAILED);
	assert_int_equal(mprotect(text + ENDLESS_BYTES, ENDLESS_BYTES, PROT_NONE), 0);
	for (size_t i = 0; i < ENDLESS_BYTES; i++)
		text[i] = unit[i % strlen(unit)];
	return text;
}

static void judge(const struct sfit_policy *policy, const job_desc_msg_t *desc)
{
	struct sfit_text said = {0};
	struct sfit_pool pool = {0};
	struct test_request asked;
	struct sfit_verdict verdict;

	request_from("default-partition=p", &asked);
	if (sfit_job_from_desc(desc, &asked.request.job, &pool, &said)) {
		sfit_decide(policy, &asked.request, &verdict);
		describe_verdict(&verdict, &said);
		sfit_verdict_summarize(&verdict, &said);
		sfit_verdict_free(&verdict);
	}
	assert_in_range(said.length, 1, 1000 * __builtin_popcountll(SFIT_WORD_FIELDS));
	sfit_text_free(&said);
	sfit_pool_free(&pool);
}

static struct sfit_policy *policy_that_reads_every_word(const char *setting)
{
	struct sfit_text yaml = {0};

	sfit_text_add(&yaml, "partitions: {p: {max: {cpus: 4}}}\nroutes: {to: p}\nrules:\n");
	for (uint64_t words = sfit_fields_with(SFIT_IN_POLICY) & SFIT_WORD_FIELDS;
	     *setting && words;) {
		const char *name = sfit_fields[sfit_next_field(&words)].name;

		sfit_text_add(&yaml, "  - ");
		for (const char *at = setting; *at; at++)
			sfit_text_printf(&yaml, "%.*s", *at == '@' ? 99 : 1,
					 *at == '@' ? name : at);
		sfit_text_add(&yaml, "\n");
	}
	struct sfit_policy *policy = policy_from(yaml.data);

	sfit_text_free(&yaml);
	return policy;
}

TEST(no_text_of_a_request_is_read_to_its_end)
{
	static const char *const settings[] = {
		"",
		"{when: {@: 'e*'}, warn: a}",
		"{unless: {@: '*e*d'}, warn: '${@}'}",
		"{allow: {@: 'e*'}}",
		"{add: {constraint: x, prefer: x, licenses: x}}",
		"{set: {wckey: '${job-name}${comment}'}}",
		"{when: {licenses: {x: 1}, partition: {listed: x}}, warn: a}",
		"{add: {exclude: [x, '${comment}'], prefer: '${output:*(x)}'}}",
		"{forbid: [comment, exclude, qos, nodelist]}",
		"{mode: warn, set: {comment: a, qos: a, exclude: a}}",
	};
	static const char *const units[] = {"a", "1,", "n[1-9],", "a&", "\033"};
	static const size_t others[] = {
		offsetof(job_desc_msg_t, array_inx), offsetof(job_desc_msg_t, alloc_node),
		offsetof(job_desc_msg_t, tres_per_node), offsetof(job_desc_msg_t, mem_per_tres)};

	use_cluster("shape cpus=2 mem=9 features=a nodes=n1 hosts=n1\nshape cpus=8 mem=9 features= "
		    "nodes=n2 hosts=n2\n"
		    "partition name=p shapes=0:1,1:1 allow_qos=q allow_accounts=b allow_hosts=h "
		    "slurm.unit=3\n");
	for (size_t u = 0; u < SFIT_COUNT(units); u++) {
		char *text = endless(units[u]);

		for (size_t s = 0; s < SFIT_COUNT(settings); s++) {
			struct sfit_policy *policy = policy_that_reads_every_word(settings[s]);

			for (size_t m = 0; m < SFIT_WORD_MEMBER_COUNT + SFIT_COUNT(others); m++) {
				job_desc_msg_t desc = sfit_empty_desc;

				*sfit_desc_string(
					&desc, m < SFIT_WORD_MEMBER_COUNT
						       ? sfit_word_members[m].offset
						       : others[m - SFIT_WORD_MEMBER_COUNT]) = text;
				judge(policy, &desc);
			}
			sfit_policy_free(policy);
		}
		munmap(text, 2 * ENDLESS_BYTES);
	}
	use_cluster(NULL);
}

// For free().
static char *repeated(const char *start, const char *before_number, const char *after_number,
		      int count, const char *end)
{
	struct sfit_text text = {0};

	sfit_text_add(&text, start);
	for (int i = 0; i < count; i++)
		sfit_text_printf(&text, "%s%d%s", before_number, i, after_number);
	sfit_text_add(&text, end);
	return sfit_text_take(&text);
}

TEST(a_long_list_of_partitions_ends_the_decision_and_a_usual_one_does_not)
{
	char *policy = repeated("rules:\n", "  - {when: {cpus: '>9", "'}, reject: No}\n", 2000, "");
	char *many = repeated("partition=", "", ",", 270, ""),
	     *usual = repeated("partition=", "", ",", 8, "");

	expect_verdict(policy, many,
		       "refused | a list in the request is malformed or too long to check");
	expect_verdict(policy, usual, "ok");
	free(policy);
	free(many);
	free(usual);
}

TEST(a_job_that_matches_thousands_of_rules_is_judged)
{
	char *refusals = repeated("rules:\n", "  - {reject: No ", "}\n", 20000, "");
	char *warnings = repeated("rules:\n", "  - {when: {cpus: 1}, max: {nodes: 2}, warn: Hello ",
				  "}\n", 20000, "");

	expect_verdict(refusals, "", "refused | No 0 | No 1 | ...");
	expect_verdict(warnings, "", "ok | Hello 0 | Hello 1 | ...");
	free(refusals);
	free(warnings);
}

TEST(a_file_of_directives_is_refused_before_it_is_parsed)
{
	char *yaml = repeated("", "%TAG !t", "! tag:x\n", 200000, "---\nversion: 1\n");
	struct sfit_findings findings = {0};

	assert_null(sfit_config_read(yaml, strlen(yaml), &findings));
	assert_string_equal(findings.first->text,
			    "the file has more than 1000 lines that start with %");
	sfit_findings_free(&findings);
	free(yaml);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_text_of_a_request_is_read_to_its_end),
		cmocka_unit_test(
			a_long_list_of_partitions_ends_the_decision_and_a_usual_one_does_not),
		cmocka_unit_test(a_job_that_matches_thousands_of_rules_is_judged),
		cmocka_unit_test(a_file_of_directives_is_refused_before_it_is_parsed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
