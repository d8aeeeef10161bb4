// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/overview.h"

#include "common/policy/engine/pass.h"

#include <stdlib.h>
#include <string.h>

#define RATIOS                                                                                     \
	(SFIT_BIT(SFIT_MEM_PER_CPU) | SFIT_BIT(SFIT_MEM_PER_GPU) | SFIT_BIT(SFIT_CPUS_PER_GPU))

// A pass over a job that asks for nothing.
struct state {
	struct sfit_overview overview;
	struct sfit_request request;
	struct sfit_question question;
	struct sfit_verdict verdict;
	struct sfit_decision decision;
	struct sfit_pass pass;
};

#define STATE(overview) ((struct state *)(overview))
#define PASS(overview) (&((const struct state *)(overview))->pass)

struct sfit_overview *sfit_overview_new(const struct sfit_policy *policy,
					const struct sfit_request *owner, const char *partition,
					size_t block_count)
{
	struct state *state = malloc(sizeof(*state));

	if (!state)
		return NULL;
	state->request = owner ? *owner : (struct sfit_request){.groups_known = true};
	state->question = (struct sfit_question){
		.policy = policy, .request = &state->request, .effort = INT64_MAX};
	sfit_verdict_start(&state->verdict, &state->request);
	sfit_decision_start(&state->decision, &state->question, &state->request, &state->verdict);
	sfit_pass_start(&state->pass, &state->decision, &state->decision.asked, partition,
			SFIT_SUBMIT);
	sfit_pass_apply_blocks(&state->pass, block_count);
	state->overview =
		(struct sfit_overview){policy, partition, state->pass.live, &state->pass.terms};
	return &state->overview;
}

void sfit_overview_free(struct sfit_overview *overview)
{
	if (overview)
		sfit_verdict_free(&STATE(overview)->verdict);
	free(overview);
}

unsigned sfit_overview_test(struct sfit_overview *overview, const struct sfit_condition *when,
			    const struct sfit_condition *unless)
{
	struct sfit_pass *pass = &STATE(overview)->pass;
	uint64_t known = SFIT_BIT(SFIT_USER) | SFIT_BIT(SFIT_GROUP);

	if (*pass->partition)
		known |= SFIT_BIT(SFIT_PARTITION);
	if (sfit_job_has(pass->asked, SFIT_ACCOUNT))
		known |= SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_ACCOUNT_TREE);
	pass->open_fields = ~known;
	return sfit_test_conditions(pass, when, unless, 0);
}

void sfit_overview_apply(struct sfit_overview *overview, const struct sfit_section *section,
			 unsigned truth)
{
	sfit_pass_apply(&STATE(overview)->pass, section, truth);
}

int64_t sfit_overview_effort(const struct sfit_overview *overview)
{
	return INT64_MAX - PASS(overview)->decision->question->effort;
}

const struct sfit_hardware *sfit_overview_hardware(const struct sfit_overview *overview)
{
	return sfit_hardware_of(PASS(overview));
}

int64_t sfit_overview_smallest_job(const struct sfit_overview *overview, enum sfit_field field)
{
	struct sfit_pass copy = *PASS(overview), *pass = &copy;
	struct sfit_node_kinds found;
	struct sfit_layout layout;
	int64_t most = 0;

	sfit_job_set(&pass->job, SFIT_EXCLUSIVE,
		     sfit_job_amount(&pass->terms.sets.job, SFIT_EXCLUSIVE,
				     sfit_asked(&pass->terms.defaults.job, SFIT_EXCLUSIVE)));
	sfit_find_node_kinds(pass, true, &found);
	for (size_t i = 0; i < found.count; i++) {
		sfit_lay_out_most(&pass->job, 1, &found.kinds[i], &layout);
		most = sfit_larger(most, sfit_quantity(&pass->job, &layout, field).total);
	}
	return most;
}

// The section's `default` or `set` that causes the fault. NULL if there is none, or if its value
// breaks the limit directly, which the config reader reports by itself.
static const struct sfit_setting *setting_behind(const struct sfit_pass *pass,
						 const struct sfit_section *section,
						 const struct sfit_fault *fault)
{
	const struct sfit_setting *limit = fault->setting;
	uint64_t inputs = SFIT_BIT(fault->field);

	if (fault->field == SFIT_NO_FIELD || sfit_fault_section(pass, fault) != section)
		return NULL;
	if (!limit || limit->kind == SFIT_MAX || limit->kind == SFIT_CLAMP)
		inputs = sfit_inputs_of(fault->field);
	else if (limit->kind != SFIT_ALLOW)
		return NULL;
	// The jobs that a rule applies to may have any number of CPUs and GPUs.
	if (sfit_is_rule(section) && SFIT_BIT(fault->field) & RATIOS)
		return NULL;
	for (inputs &= pass->job.has; inputs;) {
		enum sfit_field input = sfit_next_input(&inputs, fault->field);
		const struct sfit_setting *by = pass->changed_by[input];

		if (limit && input == fault->field && input < SFIT_AMOUNT_COUNT && by &&
		    sfit_breach(by, limit))
			return NULL;
		if (by && by->section == section && !by->has_placeholders)
			return by;
	}
	return NULL;
}

// Judges the job that the defaults make, before any of them is lowered to fit.
void sfit_overview_judge_defaults(struct sfit_overview *overview,
				  const struct sfit_section *section, sfit_contradiction_fn *tell,
				  void *context)
{
	struct sfit_pass *pass = &STATE(overview)->pass;
	uint64_t bounded[SFIT_BOUND_KINDS];

	memcpy(bounded, pass->terms.bounded, sizeof(bounded));
	memset(pass->terms.bounded, 0, sizeof(bounded));
	pass->is_rewritten = false;
	sfit_rewrite_job(pass);
	memcpy(pass->terms.bounded, bounded, sizeof(bounded));
	// A default that is too large for whole nodes is lowered, and is no mistake in the file.
	sfit_job_unset(&pass->job, SFIT_EXCLUSIVE);
	sfit_check_amounts(pass);
	sfit_check_demands(pass);
	for (const struct sfit_fault *fault = pass->faults; fault; fault = fault->next) {
		const struct sfit_setting *by = setting_behind(pass, section, fault);

		if (by && fault->kind != SFIT_FAULT_NO_USER)
			tell(by, fault->setting ? fault->setting->line : section->hardware.line,
			     sfit_explain_fault(pass, fault), context);
	}
}
