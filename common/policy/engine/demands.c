// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the faults that do not depend on the node count.
#include "common/policy/engine/pass.h"

#include <string.h>
#include <strings.h>

// Only an array has a throttle, and an update may release a job that the policy held.
static bool does_not_apply(const struct sfit_pass *pass, enum sfit_field field)
{
	if (field == SFIT_ARRAY_THROTTLE)
		return !sfit_job_has(&pass->job, SFIT_ARRAY_SIZE) &&
		       !sfit_job_has(&pass->job, field);
	return sfit_is_only_for_batch(pass, field) ||
	       (field == SFIT_HOLD && pass->mode == SFIT_UPDATE);
}

static void check_listed(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	uint64_t given = pass->decision->given & setting->spellings;
	enum sfit_field field = setting->field;
	bool is_broken = setting->kind == SFIT_REJECT;

	if (setting->kind == SFIT_ALLOW)
		is_broken = sfit_test_allowed(pass, setting) != SFIT_TRUE;
	else if (setting->kind == SFIT_REQUIRE)
		is_broken = !given && !does_not_apply(pass, field);
	else if (setting->kind == SFIT_ADD && pass->mode != SFIT_SUBMIT)
		is_broken = !sfit_word_includes(pass, field, sfit_seen_word(pass, field),
						setting->text);
	else if (setting->kind == SFIT_FORBID)
		for (given &= ~sfit_filled_in(pass); given;)
			sfit_add_setting_fault(pass, setting, sfit_next_field(&given));
	if (is_broken)
		sfit_add_setting_fault(pass, setting, field);
}

static bool word_is_as_set(struct sfit_pass *pass, enum sfit_field field)
{
	const char *wanted = pass->terms.sets.job.value[field].word;
	const char *word =
		field == SFIT_GRES ? sfit_job_word(&pass->job, field) : sfit_seen_word(pass, field);

	if (field == SFIT_GPU_TYPE && !sfit_wants_gpus(&pass->job))
		return true;
	if (!word)
		return !*wanted;
	if (sfit_find_listed(&pass->terms, SFIT_ADD, field))
		return sfit_word_includes(pass, field, word, wanted) ||
		       strncmp(word + (*word == '('), wanted, strlen(wanted)) == 0;
	if (sfit_fields[field].traits & SFIT_IGNORES_CASE)
		return strcasecmp(word, wanted) == 0;
	return strcmp(word, wanted) == 0;
}

static bool amount_is_as_set(struct sfit_pass *pass, enum sfit_field field)
{
	const struct sfit_job *job = &pass->job;
	int64_t wanted = pass->terms.sets.job.value[field].amount;
	const struct sfit_setting *clamp = sfit_bound(&pass->terms, SFIT_CLAMP, field);
	bool has_gpus = sfit_wants_gpus(job);

	if (sfit_fields[field].type == SFIT_TYPE_FLAG)
		return sfit_job_amount(job, field, 0) == wanted;
	if (field == SFIT_MEM_PER_GPU || field == SFIT_CPUS_PER_GPU) {
		if (!has_gpus)
			return true;
	} else if (has_gpus && (sfit_rival_spellings(field) & pass->terms.sets.job.has)) {
		return true; // the value per GPU takes its place
	}
	if (clamp)
		wanted = sfit_smaller(wanted, clamp->amount);
	if (field == SFIT_NODES)
		return pass->range.low == wanted && pass->range.high == wanted;
	if (sfit_job_has(job, field) && !(job->has & sfit_rival_spellings(field)))
		return job->value[field].amount == wanted;
	struct sfit_ratio value = sfit_seen_amount(pass, field);

	return value.per && sfit_compare(value, wanted) == 0;
}

// A job that this pass may not change must already have the values of `set`.
static void check_sets(struct sfit_pass *pass)
{
	for (uint64_t fields = pass->terms.sets.job.has; fields;) {
		enum sfit_field field = sfit_next_field(&fields);

		if (!does_not_apply(pass, field) &&
		    !(SFIT_BIT(field) & SFIT_WORD_FIELDS ? word_is_as_set
							 : amount_is_as_set)(pass, field))
			sfit_add_setting_fault(pass, pass->terms.sets.by[field], field);
	}
}

static void check_interactive(struct sfit_pass *pass)
{
	uint64_t altered = sfit_job_difference(pass->asked, &pass->job) & pass->asked->has;

	// The steps that were typed still fit if the GPUs were only rounded up.
	if (sfit_asked(&pass->job, SFIT_GPUS) > sfit_asked(pass->asked, SFIT_GPUS))
		altered &= ~(pass->spread & SFIT_BIT(SFIT_GPUS));
	while (altered) {
		enum sfit_field field = sfit_next_field(&altered);

		if (sfit_fields[field].traits & SFIT_CLIENT_KEEPS)
			sfit_add_fault(pass,
				       (struct sfit_fault){.kind = SFIT_FAULT_INTERACTIVE,
							   .field = field,
							   .setting = pass->changed_by[field]});
	}
}

// `set` cannot lower the node count below the number of nodes in --nodelist.
static void check_named_nodes(struct sfit_pass *pass)
{
	if (sfit_asked(&pass->job, SFIT_NODES) >
	    sfit_job_amount(&pass->terms.sets.job, SFIT_NODES, SFIT_UNLIMITED))
		sfit_add_setting_fault(pass, pass->terms.sets.by[SFIT_NODES], SFIT_NODES);
}

void sfit_check_demands(struct sfit_pass *pass)
{
	for (size_t i = 0; i < pass->terms.listed_count && sfit_spend(pass->decision, 5); i++)
		check_listed(pass, pass->terms.listed[i]);
	if (pass->mode != SFIT_SUBMIT) {
		check_sets(pass);
		return;
	}
	check_named_nodes(pass);
	if (sfit_asked(pass->asked, SFIT_INTERACTIVE))
		check_interactive(pass);
}
