// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/pass.h"

#include <string.h>

void sfit_pass_start(struct sfit_pass *pass, struct sfit_decision *decision,
		     const struct sfit_job *asked, const char *partition, enum sfit_pass_mode mode)
{
	// The arrays are guarded by their sets of fields, and clearing them would double the cost.
	pass->decision = decision;
	pass->asked = asked;
	pass->partition = partition;
	pass->mode = mode;
	pass->defaults.job.has = pass->sets.job.has = 0;
	memset(pass->bounded, 0, sizeof(pass->bounded));
	pass->listed = pass->inline_listed;
	pass->listed_count = 0;
	pass->listed_room = SFIT_INLINE_SETTINGS;
	pass->hardware_block = NULL;
	pass->job = *asked;
	memset(pass->changed_by, 0, sizeof(pass->changed_by));
	pass->defaulted = 0;
	pass->is_settled = true;
	pass->has_view = false;
	pass->has_subject = pass->has_list = 0;
	pass->faults = NULL;
	pass->doubts_groups = false;
}

struct sfit_fault *sfit_add_fault(struct sfit_pass *pass, struct sfit_fault fault)
{
	struct sfit_fault **end = &pass->faults;

	for (; *end; end = &(*end)->next)
		if ((*end)->kind == fault.kind && (*end)->field == fault.field &&
		    (*end)->setting == fault.setting)
			return *end;
	*end = sfit_pool_array(&pass->decision->verdict->pool, 1, sizeof(fault));
	if (*end)
		**end = fault;
	return *end;
}

const struct sfit_setting *sfit_ceiling(const struct sfit_pass *pass, enum sfit_field field)
{
	const struct sfit_setting *max = sfit_bound(pass, SFIT_MAX, field);
	const struct sfit_setting *clamp = sfit_bound(pass, SFIT_CLAMP, field);

	return !max || (clamp && clamp->amount < max->amount) ? clamp : max;
}

static void unsettle(struct sfit_pass *pass, enum sfit_field field)
{
	pass->is_settled = false;
	if (!(SFIT_BIT(field) & SFIT_PLAIN_AMOUNTS))
		pass->has_view = false;
}

static void gather_bound(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	const struct sfit_setting *held = sfit_bound(pass, setting->kind, setting->field);
	int64_t limit = held			    ? held->amount
			: setting->kind == SFIT_MIN ? INT64_MIN
						    : SFIT_UNLIMITED;

	if (setting->is_none) {
		pass->bounded[setting->kind] &= ~SFIT_BIT(setting->field);
	} else if (setting->kind == SFIT_MIN ? setting->amount > limit : setting->amount < limit) {
		pass->bounded[setting->kind] |= SFIT_BIT(setting->field);
		pass->bound[setting->kind][setting->field] = setting;
	} else {
		return;
	}
	unsettle(pass, setting->field);
}

// SFIT_NO_FIELD stands for all.
static void unlist(struct sfit_pass *pass, enum sfit_setting_kind kind, enum sfit_field field)
{
	size_t kept = 0;

	for (size_t i = 0; i < pass->listed_count; i++) {
		const struct sfit_setting *setting = pass->listed[i];

		if (setting->kind != kind || (field != SFIT_NO_FIELD && setting->field != field))
			pass->listed[kept++] = setting;
	}
	pass->listed_count = kept;
}

static void list(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	if (pass->listed_count == pass->listed_room) {
		const size_t size = sizeof(const struct sfit_setting *);
		const struct sfit_setting **larger = sfit_pool_array(&pass->decision->verdict->pool,
								     pass->listed_room * 4, size);

		if (!larger)
			return;
		pass->listed = memcpy(larger, pass->listed, pass->listed_count * size);
		pass->listed_room *= 4;
	}
	pass->listed[pass->listed_count++] = setting;
}

// False if the placeholders leave nothing that the field can hold.
static bool value_of(struct sfit_pass *pass, const struct sfit_setting *setting,
		     union sfit_value *value)
{
	bool is_word = SFIT_BIT(setting->field) & SFIT_WORD_FIELDS;
	const char *text = setting->has_placeholders ? sfit_expand(pass, setting) : setting->text;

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
	struct sfit_values *values = setting->kind == SFIT_SET ? &pass->sets : &pass->defaults;
	enum sfit_field field = setting->field;
	uint64_t replaced = SFIT_BIT(field) | sfit_rival_spellings(field);
	union sfit_value value;

	if (!setting->is_none && !value_of(pass, setting, &value))
		return;
	// A value per GPU leaves the earlier one in place for jobs without GPUs.
	if (field == SFIT_MEM_PER_GPU || field == SFIT_CPUS_PER_GPU)
		replaced = SFIT_BIT(field);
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
	else
		unsettle(pass, field);
}

static void gather_listed(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	if (setting->is_none)
		unlist(pass, setting->kind, setting->field);
	else
		list(pass, setting);
	if (setting->kind == SFIT_ADD)
		sfit_refresh_word(pass, setting->field);
}

// What may be a favour needs more than a possibility, and lifting a limit needs certainty.
static unsigned truth_needed(const struct sfit_setting *setting)
{
	if (setting->is_none)
		return SFIT_CERTAIN;
	switch (setting->kind) {
	case SFIT_DEFAULT:
	case SFIT_SET:
	case SFIT_ADD:
	case SFIT_ENV:
	case SFIT_WARN:
		return SFIT_NOMINAL;
	default:
		return SFIT_POSSIBLE;
	}
}

static void trace_section(struct sfit_pass *pass, const struct sfit_section *section,
			  unsigned truth)
{
	struct sfit_verdict *verdict = pass->decision->verdict;
	struct sfit_text text = {0};

	if (!(truth & SFIT_NOMINAL))
		sfit_text_add(&text, "may apply, so its limits hold: ");
	else if (!(truth & SFIT_CERTAIN))
		sfit_text_add(&text, "may not apply, so it lifts nothing: ");
	sfit_describe_section(&text, section);
	sfit_trace(verdict,
		   (struct sfit_trace_step){.partition = pass->partition,
					    .origin = section->origin,
					    .line = section->line,
					    .text = sfit_pool_take(&verdict->pool, &text)});
}

void sfit_pass_apply(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth)
{
	if (pass->decision->is_tracing)
		trace_section(pass, section, truth);
	if (section->hardware.count && (truth & SFIT_NOMINAL)) {
		pass->hardware_block = section;
		unsettle(pass, SFIT_NODES);
	}
	for (size_t i = 0; i < section->setting_count; i++) {
		const struct sfit_setting *setting = &section->settings[i];

		if (truth != SFIT_TRUE && !(truth & truth_needed(setting)))
			continue;
		if (setting->kind < SFIT_BOUND_KINDS)
			gather_bound(pass, setting);
		else if (setting->kind == SFIT_DEFAULT || setting->kind == SFIT_SET)
			gather_value(pass, setting);
		else
			gather_listed(pass, setting);
	}
}

void sfit_pass_apply_blocks(struct sfit_pass *pass, size_t count)
{
	const struct sfit_section *blocks = pass->decision->policy->blocks;
	struct sfit_subject name = sfit_subject_of(pass->partition);

	for (size_t i = 0; i < count; i++)
		if (sfit_patterns_match(&blocks[i].partitions, &name))
			sfit_pass_apply(pass, &blocks[i], SFIT_TRUE);
}

bool sfit_pass_judge(struct sfit_pass *pass)
{
	sfit_pass_apply_blocks(pass, pass->decision->policy->block_count);
	sfit_apply_rules(pass);
	sfit_settle(pass);
	sfit_check_amounts(pass);
	sfit_check_demands(pass);
	return !pass->faults;
}
