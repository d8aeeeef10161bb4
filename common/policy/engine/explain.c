// SPDX-License-Identifier: GPL-2.0-or-later
// Writes the messages for faults and changes.
#include "common/policy/engine/pass.h"

#include <string.h>

static const char *fault_code(const struct sfit_fault *fault)
{
	static const char *const codes[] = {[SFIT_FAULT_HARDWARE] = "hardware",
					    [SFIT_FAULT_ACCESS] = "access",
					    [SFIT_FAULT_INTERACTIVE] = "interactive",
					    [SFIT_FAULT_NO_USER] = "unknown-owner",
					    [SFIT_FAULT_NO_NAME] = "add"};

	return codes[fault->kind] ? codes[fault->kind] : sfit_setting_names[fault->setting->kind];
}

// "--mem, --mem-per-cpu or --mem-per-gpu"
static const char *required_options(struct sfit_pass *pass, const struct sfit_setting *require)
{
	uint64_t fields =
		require->spellings & sfit_fields_with(SFIT_IN_POLICY) & ~SFIT_BIT(SFIT_CPUS);
	struct sfit_text text = {0};

	if (require->field == SFIT_GPU_TYPE)
		return "a GPU type, as in --gpus=TYPE:1,";
	while (fields) {
		const char *option = sfit_fields[sfit_next_field(&fields)].option;

		sfit_text_printf(&text, "%s%s", !text.length ? "" : fields ? ", " : " or ", option);
	}
	return sfit_pool_take(pass->pool, &text);
}

static const char *explain_allow(struct sfit_pass *pass, const struct sfit_setting *allow,
				 const char *place)
{
	const enum sfit_field field = allow->field;
	const char *allowed = sfit_join_patterns(pass->pool, &allow->patterns, " or ");
	bool is_default =
		(field == SFIT_QOS || field == SFIT_ACCOUNT) && !sfit_job_has(&pass->job, field);
	struct sfit_job seen = {0};

	seen.value[field].word = sfit_seen_word(pass, field);
	if (field >= SFIT_USER)
		return sfit_phrase(
			pass, "only %s %s%s may run jobs %s", sfit_fields[field].option, allowed,
			field == SFIT_ACCOUNT_TREE ? " and its sub-accounts" : "", place);
	if (allow->patterns.items->list)
		allowed = sfit_phrase(pass, "one %s", allowed);
	return sfit_phrase(pass, "%s%s is not allowed %s; use %s",
			   seen.value[field].word
				   ? sfit_option_text(pass->pool, &seen, field)
				   : "the job names no GPU type, and could get one that",
			   is_default ? " (your default)" : "", place, allowed);
}

// The option that replaced a field that the user typed, or `if_none`.
static const char *replacement(struct sfit_pool *pool, const struct sfit_job *job,
			       enum sfit_field field, const char *if_none)
{
	uint64_t fields = job->has & SFIT_BIT(field);

	if (!fields)
		fields = job->has & sfit_rival_spellings(field);
	return fields ? sfit_option_text(pool, job, sfit_next_field(&fields)) : if_none;
}

static const char *explain_setting(struct sfit_pass *pass, const struct sfit_fault *fault)
{
	const struct sfit_setting *setting = fault->setting;
	const struct sfit_job *asked = &pass->decision->asked;
	const char *place = sfit_place_text(pass, setting->section);
	const char *option = fault->field == SFIT_NO_FIELD ? "" : sfit_fields[fault->field].option;
	struct sfit_job wanted = {.has = SFIT_BIT(fault->field)};

	switch (setting->kind) {
	case SFIT_ALLOW:
		return explain_allow(pass, setting, place);
	case SFIT_REQUIRE:
		return sfit_phrase(pass, "%s is required %s; add it to the request",
				   required_options(pass, setting), place);
	case SFIT_FORBID:
		if (sfit_job_has(asked, fault->field))
			option = sfit_option_text(pass->pool, asked, fault->field);
		return sfit_phrase(pass, "%s is not allowed %s; leave it out", option, place);
	case SFIT_FREEZE:
		return sfit_phrase(
			pass, "%s cannot be changed after submission %s; submit a new job instead",
			option, place);
	case SFIT_SET: // the job may not be changed, and does not have the value
	case SFIT_ADD:
		wanted.value[fault->field] = setting->kind == SFIT_ADD
						     ? (union sfit_value){.word = setting->text}
						     : pass->terms.sets.job.value[fault->field];
		if (SFIT_BIT(fault->field) & SFIT_WORD_FIELDS && !*wanted.value[fault->field].word)
			return sfit_phrase(pass, "jobs cannot have %s %s", option, place);
		return sfit_phrase(pass, "jobs must have %s %s",
				   sfit_option_text(pass->pool, &wanted, fault->field), place);
	case SFIT_REJECT:
		return sfit_expand(pass, setting);
	default:
		return sfit_explain_amount(pass, fault);
	}
}

const char *sfit_explain_fault(struct sfit_pass *pass, const struct sfit_fault *fault)
{
	switch (fault->kind) {
	case SFIT_FAULT_HARDWARE:
		return sfit_explain_hardware(pass, fault);
	case SFIT_FAULT_ACCESS:
		return sfit_phrase(pass, "partition %s %s", pass->partition,
				   sfit_obstacle_text((enum sfit_obstacle)fault->limit));
	case SFIT_FAULT_INTERACTIVE:
		return sfit_phrase(
			pass,
			"%s is not allowed %s, and srun and salloc would ignore a change; use %s",
			sfit_option_text(pass->pool, pass->asked, fault->field),
			sfit_place_text(pass, fault->setting->section),
			replacement(pass->pool, &pass->job, fault->field, "none"));
	case SFIT_FAULT_NO_NAME:
		return sfit_phrase(pass,
				   "%s becomes part of %s %s, so it may have only letters, digits "
				   "and " SFIT_NAME_PUNCTUATION,
				   sfit_fields[fault->field].option,
				   sfit_fields[fault->setting->field].option,
				   sfit_place_text(pass, fault->setting->section));
	case SFIT_FAULT_NO_USER:
		return "your user name is not known yet; try again in a few seconds";
	default:
		return explain_setting(pass, fault);
	}
}

static void tell_hints(struct sfit_pass *pass)
{
	struct sfit_verdict *verdict = pass->decision->verdict;

	for (size_t i = 0; i < pass->terms.listed_count && !sfit_has_told_enough(verdict); i++) {
		const struct sfit_setting *hint = pass->terms.listed[i];

		if (hint->kind == SFIT_HINT)
			sfit_tell(verdict, SFIT_REFUSAL, "hint", SFIT_NO_FIELD,
				  hint->section->origin, sfit_expand(pass, hint));
	}
	for (enum sfit_field field = 0; pass->premises.filled_in && field < SFIT_AMOUNT_COUNT;
	     field++) {
		struct sfit_ratio value = pass->premises.filled_in[field];

		if (value.per)
			sfit_tell(verdict, SFIT_REFUSAL, "hint", SFIT_NO_FIELD, NULL,
				  sfit_phrase(pass,
					      "by default the job's %s would be %s; you can ask "
					      "for another amount",
					      sfit_fields[field].name,
					      sfit_field_format(
						      field, sfit_divide_up(value.total, value.per))
						      .text));
	}
	if (pass->doubts_groups)
		sfit_tell(verdict, SFIT_REFUSAL, "hint", SFIT_NO_FIELD, NULL,
			  "your groups are not known yet; if they matter here, try again shortly");
}

void sfit_explain_faults(struct sfit_pass *pass, enum sfit_explanation explanation)
{
	struct sfit_verdict *verdict = pass->decision->verdict;
	bool is_dropped = explanation == SFIT_EXPLAIN_DROPPED;

	if (explanation == SFIT_EXPLAIN_NOTHING)
		return;
	for (const struct sfit_fault *fault = pass->faults;
	     fault && !sfit_has_told_enough(verdict) && sfit_spend(pass->decision, 3000);
	     fault = fault->next) {
		const char *origin = sfit_fault_section(pass, fault)->origin;
		const char *reason = sfit_explain_fault(pass, fault);

		if (is_dropped)
			sfit_tell_dropped(pass, fault->field, origin, reason);
		else
			sfit_tell(verdict, SFIT_REFUSAL, fault_code(fault), fault->field, origin,
				  reason);
	}
	if (!is_dropped)
		tell_hints(pass);
}

static void explain_change(struct sfit_verdict *verdict, const struct sfit_job *asked,
			   enum sfit_field field)
{
	struct sfit_pool *pool = &verdict->pool;
	const char *origin = verdict->changed_by[field];

	sfit_tell(verdict, SFIT_NOTICE, "changed", field, origin,
		  sfit_pool_printf(
			  pool, "%s %s changed to %s by %s%s", sfit_option_text(pool, asked, field),
			  verdict->warn_only ? "would be" : "was",
			  replacement(pool, &verdict->job, field, "nothing"),
			  strncmp(origin, "partition", 9) == 0 ? "the policy for " : "", origin));
}

void sfit_explain_changes(struct sfit_verdict *verdict, const struct sfit_job *asked,
			  uint64_t fields)
{
	uint64_t typed = fields & asked->has;

	if (asked->has & SFIT_BIT(SFIT_NODES) && typed & SFIT_BIT(SFIT_MAX_NODES)) {
		if (!(typed & SFIT_BIT(SFIT_NODES)))
			verdict->changed_by[SFIT_NODES] = verdict->changed_by[SFIT_MAX_NODES];
		typed = (typed | SFIT_BIT(SFIT_NODES)) & ~SFIT_BIT(SFIT_MAX_NODES);
	}
	// A job that trades one of these for the other hears only of the one that it had.
	if ((typed & SFIT_SHARING) == SFIT_SHARING)
		typed &= ~SFIT_BIT(sfit_asked(asked, SFIT_EXCLUSIVE) ? SFIT_OVERSUBSCRIBE
								     : SFIT_EXCLUSIVE);
	while (typed)
		explain_change(verdict, asked, sfit_next_field(&typed));
}

void sfit_explain_additions(struct sfit_verdict *verdict, uint64_t fields)
{
	struct sfit_text text = {0};

	sfit_job_add_options(&text, "the job would be given", &verdict->job, fields);
	if (fields)
		sfit_tell(verdict, SFIT_NOTICE, "changed", SFIT_NO_FIELD, NULL,
			  sfit_pool_take(&verdict->pool, &text));
}
