// SPDX-License-Identifier: GPL-2.0-or-later
// Adds the settings of a block or rule to the terms of a pass.
#include "common/policy/engine/pass.h"

#define PICKS_NODES (SFIT_BIT(SFIT_CONSTRAINT) | SFIT_BIT(SFIT_PREFER) | SFIT_BIT(SFIT_NODELIST))

static void invalidate_amounts(struct sfit_pass *pass, enum sfit_field field)
{
	pass->is_rewritten = false;
	pass->has_most = 0;
	if (!(SFIT_BIT(field) & SFIT_PLAIN_AMOUNTS) || field == SFIT_THREADS_PER_CORE)
		pass->has_view = false;
}

static void gather_bound(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	const struct sfit_setting *held = sfit_bound(&pass->terms, setting->kind, setting->field);
	int64_t limit = held			    ? held->amount
			: setting->kind == SFIT_MIN ? INT64_MIN
						    : SFIT_UNLIMITED;

	if (setting->is_none) {
		pass->terms.bounded[setting->kind] &= ~SFIT_BIT(setting->field);
	} else if (setting->kind == SFIT_MIN ? setting->amount > limit : setting->amount < limit) {
		pass->terms.bounded[setting->kind] |= SFIT_BIT(setting->field);
		pass->terms.bound[setting->kind][setting->field] = setting;
	} else {
		return;
	}
	invalidate_amounts(pass, setting->field);
}

// Removes the earlier settings of this kind for a field, or for every field with SFIT_NO_FIELD.
static void unlist(struct sfit_pass *pass, enum sfit_setting_kind kind, enum sfit_field field)
{
	size_t kept = 0;

	if (!(pass->terms.listed_kinds & 1U << kind) ||
	    !sfit_spend(pass->decision, 2 * (int64_t)pass->terms.listed_count))
		return;
	for (size_t i = 0; i < pass->terms.listed_count; i++) {
		const struct sfit_setting *setting = pass->terms.listed[i];

		if (setting->kind != kind || (field != SFIT_NO_FIELD && setting->field != field))
			pass->terms.listed[kept++] = setting;
	}
	pass->terms.listed_count = kept;
}

// Fills in ${field}. False if the result is empty or not a valid value.
static bool value_of(struct sfit_pass *pass, const struct sfit_setting *setting,
		     union sfit_value *value)
{
	bool is_word = SFIT_BIT(setting->field) & SFIT_WORD_FIELDS;
	const char *text = sfit_expand(pass, setting);

	if (is_word) {
		value->word = text;
		return text && (*text || setting->kind == SFIT_SET);
	}
	value->amount = setting->amount;
	return !setting->has_placeholders ||
	       (text && !sfit_field_parse(setting->field, text, &value->amount) &&
		value->amount > 0);
}

static void gather_value(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	struct sfit_values *values =
		setting->kind == SFIT_SET ? &pass->terms.sets : &pass->terms.defaults;
	enum sfit_field field = setting->field;
	uint64_t replaced = SFIT_BIT(field) | sfit_rival_spellings(field);
	union sfit_value value;

	if (!setting->is_none && !value_of(pass, setting, &value))
		return;
	// A value per GPU leaves the earlier one in place for jobs without GPUs.
	if (field == SFIT_MEM_PER_GPU || field == SFIT_CPUS_PER_GPU)
		replaced = SFIT_BIT(field);
	if (SFIT_BIT(field) & SFIT_SHARING && !setting->is_none && value.amount)
		replaced = SFIT_SHARING;
	values->job.has &= ~replaced;
	if (!setting->is_none) {
		values->job.has |= SFIT_BIT(field);
		values->job.value[field] = value;
		values->by[field] = setting;
	}
	if (setting->kind == SFIT_SET && (sfit_fields[field].traits & SFIT_APPENDABLE))
		unlist(pass, SFIT_ADD, field);
	if (SFIT_BIT(field) & SFIT_WORD_FIELDS && field != SFIT_GPU_TYPE)
		sfit_refresh_word(pass, field);
	if (!(SFIT_BIT(field) & SFIT_WORD_FIELDS) || field == SFIT_GPU_TYPE ||
	    SFIT_BIT(field) & PICKS_NODES)
		invalidate_amounts(pass, field);
}

static void gather_listed(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	struct sfit_terms *terms = &pass->terms;

	if (setting->is_none) {
		unlist(pass, setting->kind, setting->field);
	} else {
		SFIT_APPEND(pass->pool, terms->listed, terms->listed_count, setting);
		terms->listed_kinds |= 1U << setting->kind;
	}
	if (setting->kind == SFIT_ADD)
		sfit_refresh_word(pass, setting->field);
	if (setting->kind == SFIT_ADD && SFIT_BIT(setting->field) & PICKS_NODES)
		invalidate_amounts(pass, setting->field);
}

// Fills in ${field} now, as `set` does. What comes out may be a list: each item is added alone.
static void gather_filled_addition(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	const char *list = sfit_expand(pass, setting);

	while (list && *(list += strspn(list, ",")) && sfit_spend(pass->decision, 100)) {
		struct sfit_setting *filled = sfit_pool_array(pass->pool, 1, sizeof(*filled));

		if (!filled)
			return;
		size_t length = setting->field == SFIT_EXCLUDE ? strlen(list) : strcspn(list, ",");

		*filled = *setting;
		filled->text = sfit_pool_copy(pass->pool, list, length);
		gather_listed(pass, filled);
		list += length;
	}
}

// A condition may be undecided, as `nodes: ">4"` is for -N 1-20. The rule's limits then apply, its
// changes apply only if the condition holds on the fewest nodes, and its `none` does not apply.
static unsigned truth_needed(const struct sfit_setting *setting)
{
	static const bool is_change[SFIT_SETTING_KINDS] = {
		[SFIT_DEFAULT] = true, [SFIT_SET] = true,   [SFIT_ADD] = true, [SFIT_ENV] = true,
		[SFIT_SIZING] = true,  [SFIT_RETRY] = true, [SFIT_WARN] = true};

	if (setting->is_none)
		return SFIT_CERTAIN;
	return is_change[setting->kind] ? SFIT_NOMINAL : SFIT_POSSIBLE;
}

static void trace_section(struct sfit_pass *pass, const struct sfit_section *section,
			  unsigned truth)
{
	struct sfit_text text = {0};

	if (section->mode != SFIT_ENFORCE)
		sfit_text_printf(&text, "only tried, in %s mode: ", sfit_mode_names[section->mode]);
	else if (!(truth & SFIT_NOMINAL))
		sfit_text_add(&text, "may apply, so its limits hold: ");
	else if (!(truth & SFIT_CERTAIN))
		sfit_text_add(&text, "may not apply, so it lifts nothing: ");
	sfit_describe_section(&text, section);
	sfit_trace(pass->decision->verdict, pass->partition, section->origin, section->line,
		   sfit_pool_take(pass->pool, &text));
}

void sfit_pass_apply(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth)
{
	sfit_spend(pass->decision, 20 * (int64_t)section->setting_count);
	if (section->hardware.count && (truth & SFIT_NOMINAL)) {
		pass->terms.hardware_block = section;
		invalidate_amounts(pass, SFIT_NODES);
	}
	for (size_t i = 0; i < section->setting_count; i++) {
		const struct sfit_setting *setting = &section->settings[i];

		if (truth != SFIT_TRUE && !(truth & truth_needed(setting)))
			continue;
		if (setting->kind < SFIT_BOUND_KINDS)
			gather_bound(pass, setting);
		else if (setting->kind == SFIT_DEFAULT || setting->kind == SFIT_SET)
			gather_value(pass, setting);
		else if (setting->kind == SFIT_ADD && setting->has_placeholders)
			gather_filled_addition(pass, setting);
		else
			gather_listed(pass, setting);
	}
}

void sfit_pass_match(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth)
{
	if (pass->is_tracing)
		trace_section(pass, section, truth);
	if (!pass->matched)
		pass->matched = sfit_pool_array(
			pass->pool, sfit_section_count(pass->decision->policy), sizeof(bool));
	if (pass->matched)
		pass->matched[section->index] = true;
	if (section->mode == SFIT_ENFORCE || section == pass->decision->question->on_trial)
		sfit_pass_apply(pass, section, truth);
}

void sfit_pass_apply_blocks(struct sfit_pass *pass, size_t count)
{
	const struct sfit_section *blocks = pass->decision->policy->blocks;

	for (size_t i = 0; i < count; i++)
		if (sfit_patterns_match(&blocks[i].partitions, pass->partition, pass->effort))
			sfit_pass_match(pass, &blocks[i], SFIT_TRUE);
}
