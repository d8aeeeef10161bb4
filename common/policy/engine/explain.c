// SPDX-License-Identifier: GPL-2.0-or-later
// Writes the messages for faults and changes.
#include "common/policy/engine/pass.h"

#include <string.h>

static const char *fault_code(const struct sfit_fault *fault)
{
	switch (fault->kind) {
	case SFIT_FAULT_HARDWARE:
		return "hardware";
	case SFIT_FAULT_ACCESS:
		return "access";
	case SFIT_FAULT_INTERACTIVE:
		return "interactive";
	case SFIT_FAULT_NO_USER:
		return "unknown-owner";
	default:
		return sfit_setting_names[fault->setting->kind];
	}
}

static void add_spellings(struct sfit_text *text, const struct sfit_setting *setting)
{
	uint64_t fields =
		setting->spellings & sfit_fields_with(SFIT_IN_POLICY) & ~SFIT_BIT(SFIT_CPUS);

	if (setting->field == SFIT_GPU_TYPE) {
		sfit_text_add(text, "a GPU type, as in --gpus=TYPE:1,");
		return;
	}
	for (bool is_first = true; fields; is_first = false) {
		const char *option = sfit_fields[sfit_next_field(&fields)].option;

		sfit_text_printf(text, "%s%s", is_first ? "" : fields ? ", " : " or ", option);
	}
}

static void explain_allow(struct sfit_text *text, struct sfit_pass *pass,
			  const struct sfit_setting *allow)
{
	const char *word = sfit_seen_word(pass, allow->field);
	const char *option = sfit_fields[allow->field].option;

	if (allow->field >= SFIT_USER) {
		sfit_text_printf(text, "only %s ", option);
		sfit_describe_value(text, allow);
		sfit_text_printf(text, "%s may run jobs %s",
				 allow->field == SFIT_ACCOUNT_TREE ? " and its sub-accounts" : "",
				 sfit_place_text(pass, allow->section));
		return;
	}
	if (word) {
		sfit_text_printf(text, "%s%c", option, *option == '-' ? '=' : ' ');
		sfit_add_users_text(text, word);
	} else {
		sfit_text_add(text, "the job names no GPU type, and could get one that");
	}
	if ((allow->field == SFIT_QOS || allow->field == SFIT_ACCOUNT) &&
	    !sfit_job_has(&pass->job, allow->field))
		sfit_text_add(text, " (your default)");
	sfit_text_printf(text, " is not allowed %s; use ", sfit_place_text(pass, allow->section));
	sfit_describe_value(text, allow);
}

// For a job that may not be changed, and does not have the value of `set` or `add`.
static void explain_fixed(struct sfit_text *text, struct sfit_pass *pass,
			  const struct sfit_setting *setting)
{
	struct sfit_job wanted = {0};

	if (setting->kind == SFIT_ADD)
		sfit_job_set_word(&wanted, setting->field, setting->text);
	else
		wanted.value[setting->field] = pass->terms.sets.job.value[setting->field];
	wanted.has = SFIT_BIT(setting->field);
	sfit_text_add(text, "jobs must have ");
	sfit_job_add_option(text, &wanted, setting->field);
}

// Adds the option that replaced a field that the user typed, or `if_none`.
static void add_replacement(struct sfit_text *text, const struct sfit_job *job,
			    enum sfit_field field, const char *if_none)
{
	uint64_t fields = job->has & SFIT_BIT(field);

	if (!fields)
		fields = job->has & sfit_rival_spellings(field);
	if (fields)
		sfit_job_add_option(text, job, sfit_next_field(&fields));
	else
		sfit_text_add(text, if_none);
}

static void explain_interactive(struct sfit_text *text, struct sfit_pass *pass,
				const struct sfit_fault *fault)
{
	sfit_job_add_option(text, pass->asked, fault->field);
	sfit_text_printf(text,
			 " is not allowed %s, and srun and salloc would ignore a change; use ",
			 sfit_place_text(pass, fault->setting->section));
	add_replacement(text, &pass->job, fault->field, "none");
}

static void explain_setting(struct sfit_text *text, struct sfit_pass *pass,
			    const struct sfit_fault *fault)
{
	const struct sfit_setting *setting = fault->setting;
	const char *place = sfit_place_text(pass, setting->section);

	switch (setting->kind) {
	case SFIT_ALLOW:
		explain_allow(text, pass, setting);
		break;
	case SFIT_REQUIRE:
		add_spellings(text, setting);
		sfit_text_printf(text, " is required %s; add it to the request", place);
		break;
	case SFIT_FORBID:
		if (sfit_job_has(&pass->decision->asked, fault->field))
			sfit_job_add_option(text, &pass->decision->asked, fault->field);
		else
			sfit_text_add(text, sfit_fields[fault->field].option);
		sfit_text_printf(text, " is not allowed %s; leave it out", place);
		break;
	case SFIT_FREEZE:
		sfit_text_printf(
			text, "%s cannot be changed after submission %s; submit a new job instead",
			sfit_fields[fault->field].option, place);
		break;
	case SFIT_SET:
	case SFIT_ADD:
		explain_fixed(text, pass, setting);
		sfit_text_printf(text, " %s", place);
		break;
	case SFIT_REJECT:
		sfit_text_add(text, sfit_message_text(pass, setting));
		break;
	default:
		sfit_explain_amount(text, pass, fault);
	}
}

void sfit_explain_fault(struct sfit_text *text, struct sfit_pass *pass,
			const struct sfit_fault *fault)
{
	if (fault->kind == SFIT_FAULT_HARDWARE)
		sfit_explain_hardware(text, pass, fault);
	else if (fault->kind == SFIT_FAULT_ACCESS)
		sfit_text_printf(text, "partition %s %s", pass->partition,
				 sfit_obstacle_text((enum sfit_obstacle)fault->limit));
	else if (fault->kind == SFIT_FAULT_INTERACTIVE)
		explain_interactive(text, pass, fault);
	else if (fault->kind == SFIT_FAULT_NO_USER)
		sfit_text_add(text, "your user name is not known yet; try again in a few seconds");
	else
		explain_setting(text, pass, fault);
}

static void tell_hints(struct sfit_pass *pass)
{
	struct sfit_verdict *verdict = pass->decision->verdict;

	for (size_t i = 0; i < pass->terms.listed_count && !sfit_has_told_enough(verdict); i++) {
		const struct sfit_setting *hint = pass->terms.listed[i];

		if (hint->kind == SFIT_HINT)
			sfit_tell(verdict, SFIT_REFUSAL, "hint", SFIT_NO_FIELD,
				  hint->section->origin, sfit_message_text(pass, hint));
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
		struct sfit_text text = {0};

		if (is_dropped)
			sfit_add_dropped(&text, pass);
		sfit_explain_fault(&text, pass, fault);
		sfit_tell(verdict, is_dropped ? SFIT_NOTICE : SFIT_REFUSAL,
			  is_dropped ? "dropped" : fault_code(fault), fault->field,
			  sfit_fault_section(pass, fault)->origin,
			  sfit_pool_take(&verdict->pool, &text));
	}
	if (!is_dropped)
		tell_hints(pass);
}

static void tell_change(struct sfit_verdict *verdict, enum sfit_field field, struct sfit_text *text)
{
	sfit_tell(verdict, SFIT_NOTICE, "changed", field,
		  field == SFIT_NO_FIELD ? NULL : verdict->changed_by[field],
		  sfit_pool_take(&verdict->pool, text));
}

static void explain_change(struct sfit_verdict *verdict, const struct sfit_job *asked,
			   enum sfit_field field)
{
	struct sfit_text text = {0};

	sfit_job_add_option(&text, asked, field);
	sfit_text_add(&text, verdict->warn_only ? " would be changed to " : " was changed to ");
	add_replacement(&text, &verdict->job, field, "nothing");
	sfit_text_printf(
		&text, " by %s%s",
		strncmp(verdict->changed_by[field], "partition", 9) == 0 ? "the policy for " : "",
		verdict->changed_by[field]);
	tell_change(verdict, field, &text);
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
	while (typed)
		explain_change(verdict, asked, sfit_next_field(&typed));
}

void sfit_explain_steering(struct sfit_verdict *verdict, const char *hosts)
{
	struct sfit_text text = {0};

	sfit_text_add(&text, "the job is kept off ");
	sfit_add_users_text(&text, hosts);
	sfit_text_printf(&text, ", where it would break a limit (%s)",
			 verdict->changed_by[SFIT_EXCLUDE]);
	tell_change(verdict, SFIT_EXCLUDE, &text);
}

void sfit_explain_lowered_default(struct sfit_verdict *verdict, enum sfit_field field)
{
	struct sfit_text text = {0};

	sfit_text_add(&text, "the job gets ");
	sfit_job_add_option(&text, &verdict->job, field);
	sfit_text_printf(&text, ", as Slurm's default would be over a limit (%s)",
			 verdict->changed_by[field]);
	tell_change(verdict, field, &text);
}

void sfit_explain_additions(struct sfit_verdict *verdict, uint64_t fields)
{
	struct sfit_text text = {0};

	sfit_job_add_options(&text, "the job would be given", &verdict->job, fields);
	if (fields)
		tell_change(verdict, SFIT_NO_FIELD, &text);
}
