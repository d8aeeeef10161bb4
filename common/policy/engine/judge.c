// SPDX-License-Identifier: GPL-2.0-or-later
// Runs a pass: applies the blocks and rules, rewrites the job, and finds its faults.
#include "common/policy/engine/pass.h"

// Most rules are for some other partition, account or name, which their first test shows.
static inline bool is_plainly_false(struct sfit_pass *pass, const struct sfit_condition *when)
{
	if (when->count != 1 || !when->clauses->count)
		return false;
	const struct sfit_test *test = when->clauses->tests;

	if (test->kind != SFIT_TEST_WORD || test->patterns.count != 1 ||
	    !(pass->has_subject & ~pass->has_list & SFIT_BIT(test->field)))
		return false;
	const struct sfit_subject *subject = &pass->subject[test->field - SFIT_PARTITION];

	return subject->text && !sfit_pattern_may_match(test->patterns.items, subject);
}

static void apply_rules(struct sfit_pass *pass)
{
	const struct sfit_policy *policy = pass->decision->policy;

	for (size_t i = 0; i < policy->rule_count && pass->decision->question->effort >= 0; i++) {
		const struct sfit_section *rule = &policy->rules[i];

		if (is_plainly_false(pass, &rule->when))
			continue;
		unsigned truth = sfit_test_condition(pass, &rule->when, 0);

		if (truth)
			truth &= sfit_test_unless(pass, &rule->unless);
		if (truth)
			sfit_pass_match(pass, rule, truth);
	}
}

static void check_access(struct sfit_pass *pass)
{
	const struct sfit_decision *decision = pass->decision;
	enum sfit_obstacle obstacle = sfit_find_obstacle(decision->request, &pass->job,
							 pass->partition, &decision->verdict->pool);

	sfit_spend(decision, 5000);
	if (obstacle >= SFIT_FIRST_FIRM_OBSTACLE ||
	    (obstacle && pass->chooser == SFIT_POLICY_CHOSE))
		sfit_add_fault(pass, (struct sfit_fault){.kind = SFIT_FAULT_ACCESS,
							 .field = SFIT_PARTITION,
							 .limit = obstacle});
}

bool sfit_pass_judge(struct sfit_pass *pass)
{
	const struct sfit_policy *policy = pass->decision->policy;

	sfit_spend(pass->decision, 1000 + 10 * (int64_t)sfit_section_count(policy));
	sfit_pass_apply_blocks(pass, policy->block_count);
	sfit_heed_exclusion(pass);
	apply_rules(pass);
	sfit_rewrite_job(pass);
	if (pass->chooser != SFIT_USER_CHOSE)
		check_access(pass);
	// Why the job would not fit a partition that it cannot use is of no help.
	if (pass->faults && pass->faults->kind == SFIT_FAULT_ACCESS)
		return false;
	sfit_check_amounts(pass);
	sfit_check_demands(pass);
	return !pass->faults;
}
