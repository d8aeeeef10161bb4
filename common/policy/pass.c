// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/pass.h"

#include <string.h>

#define PICKS_NODES (SFIT_BIT(SFIT_CONSTRAINT) | SFIT_BIT(SFIT_PREFER) | SFIT_BIT(SFIT_NODELIST))

void sfit_pass_start(struct sfit_pass *pass, struct sfit_decision *decision,
		     const struct sfit_job *asked, const char *partition, enum sfit_pass_mode mode)
{
	// The arrays are guarded by their sets of fields, and clearing them would double the cost.
	pass->decision = decision;
	pass->asked = asked;
	pass->partition = partition;
	pass->live = sfit_cluster_partition(decision->request->cluster, partition);
	if (pass->live && decision->has_carried) {
		pass->with_carried = pass->live->slurm;
		sfit_add_carried(&pass->with_carried, &decision->carried);
	}
	pass->mode = mode;
	pass->chooser = SFIT_USER_CHOSE;
	pass->open_fields = 0;
	pass->defaults.job.has = pass->sets.job.has = 0;
	memset(pass->bounded, 0, sizeof(pass->bounded));
	pass->listed = pass->inline_listed;
	pass->listed_count = 0;
	pass->listed_room = SFIT_INLINE_SETTINGS;
	pass->listed_kinds = 0;
	pass->hardware_block = NULL;
	pass->nodes_left = NULL;
	pass->kept_off = NULL;
	pass->matched = NULL;
	pass->job = *asked;
	memset(pass->changed_by, 0, sizeof(pass->changed_by));
	pass->defaulted = pass->lowered_from_slurm = 0;
	pass->is_settled = true;
	pass->has_view = false;
	pass->has_most = pass->has_subject = pass->has_list = 0;
	pass->faults = NULL;
	pass->fault_count = 0;
	pass->doubts_groups = pass->has_tested_gpus = false;
}

struct sfit_fault *sfit_add_fault(struct sfit_pass *pass, struct sfit_fault fault)
{
	struct sfit_fault **end = &pass->faults;

	if (pass->fault_count == SFIT_FAULTS_MAX)
		return NULL;
	for (; *end; end = &(*end)->next)
		if ((*end)->kind == fault.kind && (*end)->field == fault.field &&
		    (*end)->setting == fault.setting)
			return *end;
	*end = sfit_pool_array(&pass->decision->verdict->pool, 1, sizeof(fault));
	if (*end)
		**end = fault;
	pass->fault_count++;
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
	pass->has_most = 0;
	if (!(SFIT_BIT(field) & SFIT_PLAIN_AMOUNTS) || field == SFIT_THREADS_PER_CORE)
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

	if (!(pass->listed_kinds & 1U << kind) ||
	    !sfit_spend(pass->decision, 2 * (int64_t)pass->listed_count))
		return;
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
	pass->listed_kinds |= 1U << setting->kind;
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
	if (!(SFIT_BIT(field) & SFIT_WORD_FIELDS) || field == SFIT_GPU_TYPE ||
	    SFIT_BIT(field) & PICKS_NODES)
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
	if (setting->kind == SFIT_ADD && SFIT_BIT(setting->field) & PICKS_NODES)
		unsettle(pass, setting->field);
}

// When a condition is undecided, as `nodes: ">4"` is for -N 1-20, its limits apply, its changes
// apply only if it holds on the fewest nodes, and its `none` does not apply.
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

	if (section->mode != SFIT_ENFORCE)
		sfit_text_printf(&text, "only tried, in %s mode: ", sfit_mode_names[section->mode]);
	else if (!(truth & SFIT_NOMINAL))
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
	sfit_spend(pass->decision, 20 * (int64_t)section->setting_count);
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

static uint64_t *new_matches(const struct sfit_decision *decision)
{
	return sfit_pool_array(&decision->verdict->pool,
			       sfit_section_count(decision->policy) / 64 + 1, sizeof(uint64_t));
}

void sfit_pass_match(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth)
{
	if (pass->decision->is_tracing)
		trace_section(pass, section, truth);
	if (pass->matched || (pass->matched = new_matches(pass->decision)))
		pass->matched[section->index / 64] |= UINT64_C(1) << section->index % 64;
	if (section->mode == SFIT_ENFORCE || section == pass->decision->question->on_trial)
		sfit_pass_apply(pass, section, truth);
}

void sfit_keep_matches(const struct sfit_pass *pass)
{
	struct sfit_question *question = pass->decision->question;

	if (!question->matched)
		question->matched = pass->matched;
	for (size_t i = 0; pass->matched && i <= sfit_section_count(question->policy) / 64; i++)
		question->matched[i] |= pass->matched[i];
}

void sfit_pass_apply_blocks(struct sfit_pass *pass, size_t count)
{
	const struct sfit_section *blocks = pass->decision->policy->blocks;
	struct sfit_subject name = sfit_subject_of(pass->partition);
	int64_t *effort = &pass->decision->question->effort;

	for (size_t i = 0; i < count; i++) {
		const struct sfit_patterns *names = &blocks[i].partitions;

		if ((names->count > 1 || sfit_pattern_may_match(names->items, &name)) &&
		    sfit_patterns_match_within(names, &name, effort))
			sfit_pass_match(pass, &blocks[i], SFIT_TRUE);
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
	sfit_apply_rules(pass);
	sfit_settle(pass);
	if (pass->chooser != SFIT_USER_CHOSE)
		check_access(pass);
	// Why the job would not fit a partition that it cannot use is of no help.
	if (pass->faults && pass->faults->kind == SFIT_FAULT_ACCESS)
		return false;
	sfit_check_amounts(pass);
	sfit_check_demands(pass);
	return !pass->faults;
}
