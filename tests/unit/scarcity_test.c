// SPDX-License-Identifier: GPL-2.0-or-later
// Makes each allocation fail in turn. slurmctld must get a refusal, never a crash or a wrong
// verdict.
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_malloc(size_t size);
void *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_realloc(void *old, size_t size);

static long allocations_left = -1;

static bool may_allocate(void)
{
	return allocations_left < 0 || allocations_left-- > 0;
}

void *__wrap_malloc(size_t size)
{
	return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
	return may_allocate() ? __real_realloc(old, size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// Returns whether an allocation has failed.
static bool end_scarcity(void)
{
	bool has_failed = allocations_left < 0;

	allocations_left = -1;
	return has_failed;
}

static const char *const configs[] = {"tests/fuzz/seeds/config/limits",
				      "tests/fuzz/seeds/config/rewrites",
				      "tests/fuzz/seeds/config/rules"};

static const char *const requests[] = {
	"partition=a,b,gpu constraint=c gpus=4 groups=b time=5",
	"partition=a nodes=9 time=9d mem=1T constraint=x|y",
	"gpus=1 gres=x exclude=n[1-3]",
};

// The trace tells what each block, route and rule did.
static char *behaviour_of(const struct sfit_policy *policy)
{
	struct sfit_text text = {0};

	sfit_text_printf(&text, "%llx", (unsigned long long)sfit_policy_tested_fields(policy));
	for (size_t i = 0; i < SFIT_COUNT(requests); i++) {
		struct test_request asked;
		struct sfit_verdict verdict;

		request_from(requests[i], &asked);
		asked.request.wants_trace = true;
		sfit_decide(policy, &asked.request, &verdict);
		describe_verdict(&verdict, &text);
		for (const struct sfit_trace_step *step = verdict.trace; step; step = step->next)
			sfit_text_printf(&text, "\n%s: %s", step->origin, step->text);
		sfit_verdict_free(&verdict);
	}
	return sfit_text_take(&text);
}

static void read_in_scarcity(const char *yaml, const char *wanted)
{
	bool has_failed = true;
	long allowed = 0;

	for (; has_failed; allowed++) {
		struct sfit_findings findings = {0};
		struct sfit_policy *policy;

		allocations_left = allowed;
		policy = sfit_config_read(yaml, strlen(yaml), &findings);
		has_failed = end_scarcity();
		assert_true(policy || has_failed);
		if (policy) {
			char *got = behaviour_of(policy);

			assert_string_equal(got, wanted);
			free(got);
		}
		sfit_policy_free(policy);
		sfit_findings_free(&findings);
	}
	assert_true(allowed > 10);
}

TEST(a_policy_is_whole_or_not_there)
{
	for (size_t i = 0; i < SFIT_COUNT(configs); i++) {
		char *yaml = source_file(configs[i]);
		struct sfit_policy *policy = policy_from(yaml);
		char *wanted = behaviour_of(policy);

		read_in_scarcity(yaml, wanted);
		sfit_policy_free(policy);
		free(wanted);
		free(yaml);
	}
}

static void decide_in_scarcity(const struct sfit_policy *policy, const char *request)
{
	struct sfit_verdict wanted, got;
	struct test_request asked;
	bool has_failed = true;

	request_from(request, &asked);
	sfit_decide(policy, &asked.request, &wanted);
	for (long allowed = 0; has_failed; allowed++) {
		allocations_left = allowed;
		sfit_decide(policy, &asked.request, &got);
		has_failed = end_scarcity();
		if (got.accepted || !has_failed) {
			assert_int_equal(got.accepted, wanted.accepted);
			assert_int_equal(sfit_job_difference(&got.job, &wanted.job), 0);
		}
		sfit_verdict_free(&got);
	}
	sfit_verdict_free(&wanted);
}

TEST(a_verdict_is_right_or_a_refusal)
{
	for (size_t i = 0; i < SFIT_COUNT(configs); i++) {
		char *yaml = source_file(configs[i]);
		struct sfit_policy *policy = policy_from(yaml);

		for (size_t j = 0; j < SFIT_COUNT(requests); j++)
			decide_in_scarcity(policy, requests[j]);
		sfit_policy_free(policy);
		free(yaml);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_policy_is_whole_or_not_there),
		cmocka_unit_test(a_verdict_is_right_or_a_refusal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
