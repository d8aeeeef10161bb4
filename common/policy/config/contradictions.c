// SPDX-License-Identifier: GPL-2.0-or-later
// Finds settings that contradict each other, and warns of settings that have no effect.
#include "common/policy/config/reader.h"
#include "common/policy/overview.h"

#include <string.h>

// "max time 4h"
static const char *phrase(struct sfit_reader *reader, const struct sfit_setting *setting)
{
	struct sfit_text text = {0};

	sfit_text_printf(&text, "%s ", sfit_setting_names[setting->kind]);
	if (setting->name && !setting->spellings)
		sfit_text_printf(&text, "%s ", setting->name);
	sfit_describe_value(&text, setting);
	return sfit_pool_take(&reader->scratch, &text);
}

static const struct sfit_setting *own_amount(const struct sfit_section *section,
					     enum sfit_setting_kind kind, enum sfit_field field)
{
	const struct sfit_setting *setting = sfit_section_find(section, kind, field);

	return setting && !setting->is_none && !setting->has_placeholders ? setting : NULL;
}

static void check_own_value(struct sfit_reader *reader, const struct sfit_setting *value)
{
	static const enum sfit_setting_kind kinds[] = {SFIT_MIN, SFIT_MAX, SFIT_CLAMP,
						       SFIT_MULTIPLE};

	for (size_t i = 0; value && i < SFIT_COUNT(kinds); i++) {
		const struct sfit_setting *limit =
			own_amount(value->section, kinds[i], value->field);

		if (limit && sfit_breach(value, limit))
			sfit_mistake(reader, value->line, "%s is %s %s on %s",
				     phrase(reader, value), sfit_breach(value, limit),
				     phrase(reader, limit),
				     sfit_line_name(reader, limit->line, value->line));
	}
}

static void check_own_lists(struct sfit_reader *reader, const struct sfit_section *section,
			    enum sfit_field field)
{
	const struct sfit_setting *require = sfit_section_find(section, SFIT_REQUIRE, field);
	uint64_t forbidden = 0;

	for (size_t i = 0; require && i < section->setting_count; i++)
		if (section->settings[i].kind == SFIT_FORBID && !section->settings[i].is_none)
			forbidden |= section->settings[i].spellings;
	if (require && !(require->spellings & ~forbidden))
		sfit_mistake(reader, require->line, "%s is both required and forbidden",
			     require->name);
}

// No job can meet a minimum of `part` that is above a maximum of `whole`.
static void check_range(struct sfit_reader *reader, const struct sfit_terms *terms,
			const struct sfit_section *section, enum sfit_field part,
			enum sfit_field whole)
{
	const struct sfit_setting *min = sfit_bound(terms, SFIT_MIN, part);
	const struct sfit_setting *max = sfit_ceiling(terms, whole);
	bool may_be_lifted = reader->policy->lifted_fields & (SFIT_BIT(part) | SFIT_BIT(whole));

	if (!min || !max || min->amount <= max->amount ||
	    (min->section != section && max->section != section) ||
	    (min->section != max->section && may_be_lifted))
		return;
	if (min->section == section)
		sfit_mistake(reader, min->line, "%s is above %s on %s", phrase(reader, min),
			     phrase(reader, max), sfit_line_name(reader, max->line, min->line));
	else
		sfit_mistake(reader, max->line, "%s is below %s on %s", phrase(reader, max),
			     phrase(reader, min), sfit_line_name(reader, min->line, max->line));
}

static void check_ranges(struct sfit_reader *reader, const struct sfit_terms *terms,
			 const struct sfit_section *section)
{
	static const enum sfit_field parts[][2] = {
		{SFIT_NODES, SFIT_NTASKS},	     {SFIT_NODES, SFIT_CPUS},
		{SFIT_NTASKS_PER_NODE, SFIT_NTASKS}, {SFIT_CPUS_PER_NODE, SFIT_CPUS},
		{SFIT_CPUS_PER_TASK, SFIT_CPUS},     {SFIT_CPUS_PER_TASK, SFIT_CPUS_PER_NODE},
		{SFIT_GPUS_PER_NODE, SFIT_GPUS},
	};

	for (enum sfit_field field = 0; field < SFIT_AMOUNT_COUNT; field++)
		check_range(reader, terms, section, field, field);
	for (size_t i = 0; i < SFIT_COUNT(parts); i++)
		check_range(reader, terms, section, parts[i][0], parts[i][1]);
}

static void advise_on_looser_limits(struct sfit_reader *reader, const struct sfit_terms *terms,
				    const struct sfit_section *block)
{
	for (uint64_t fields = terms->bounded[SFIT_MAX] & ~reader->policy->lifted_fields; fields;) {
		const struct sfit_setting *held = terms->bound[SFIT_MAX][sfit_next_field(&fields)];
		const struct sfit_setting *own = own_amount(block, SFIT_MAX, held->field);

		if (own && own->amount > held->amount && block->partitions.count == 1)
			sfit_caution(reader, own->line,
				     "%s has no effect, as %s on %s holds too; only none lifts "
				     "a limit",
				     phrase(reader, own), phrase(reader, held),
				     sfit_line_name(reader, held->line, own->line));
	}
}

static void report_contradiction(const struct sfit_setting *by, int limit_line, const char *why,
				 void *reader)
{
	sfit_mistake((struct sfit_reader *)reader, by->line, "%s %s contradicts %s: %s",
		     sfit_setting_names[by->kind], by->name,
		     sfit_line_name(reader, limit_line, by->line), why);
}

static struct sfit_overview *overview_of(struct sfit_reader *reader, const char *partition,
					 size_t block_count)
{
	struct sfit_overview *overview =
		sfit_overview_new(reader->policy, NULL, partition, block_count);

	if (overview)
		reader->effort -= sfit_overview_effort(overview);
	else
		reader->scratch.failed = true;
	return overview;
}

static void check_on(struct sfit_reader *reader, const struct sfit_section *section,
		     const char *partition, size_t earlier_blocks)
{
	struct sfit_overview *overview =
		overview_of(reader, partition, reader->effort > 0 ? earlier_blocks : 0);

	if (!overview)
		return;
	sfit_overview_apply(overview, section, SFIT_TRUE);
	check_ranges(reader, overview->terms, section);
	advise_on_looser_limits(reader, overview->terms, section);
	sfit_overview_judge_defaults(overview, section, report_contradiction, reader);
	sfit_overview_free(overview);
}

static void advise_on_defaults(struct sfit_reader *reader, const struct sfit_section *section)
{
	static const enum sfit_field always_sent[] = {SFIT_JOB_NAME, SFIT_CHDIR};

	for (size_t i = 0; i < SFIT_COUNT(always_sent); i++) {
		const struct sfit_setting *setting =
			sfit_section_find(section, SFIT_DEFAULT, always_sent[i]);

		if (setting && !setting->is_none)
			sfit_caution(reader, setting->line,
				     "default %s has no effect, as sbatch, srun and salloc always "
				     "send one",
				     setting->name);
	}
}

static void check_section(struct sfit_reader *reader, const struct sfit_section *section,
			  size_t earlier_blocks)
{
	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++) {
		check_own_lists(reader, section, field);
		if (field >= SFIT_AMOUNT_COUNT)
			continue;
		check_own_value(reader, own_amount(section, SFIT_DEFAULT, field));
		check_own_value(reader, own_amount(section, SFIT_SET, field));
	}
	advise_on_defaults(reader, section);
	if (sfit_section_find(section, SFIT_FREEZE, SFIT_HOLD))
		sfit_caution(
			reader, section->line,
			"freeze hold has no effect, as an owner may always hold and release a job");
	if (section->mode_line && section->mode < reader->policy->mode)
		sfit_caution(reader, section->mode_line,
			     "mode %s has no effect while the whole policy is in %s mode",
			     sfit_mode_names[section->mode], sfit_mode_names[reader->policy->mode]);
	if (sfit_is_rule(section))
		check_on(reader, section, "", 0);
	// A glob is checked as if it were a name: the blocks "*" and "gpu*" both match "gpu*".
	for (size_t i = 0; i < section->partitions.count; i++)
		check_on(reader, section, section->partitions.items[i].text, earlier_blocks);
}

static void advise_on_time(struct sfit_reader *reader, const char *partition)
{
	struct sfit_overview *overview =
		overview_of(reader, partition, reader->policy->block_count);

	if (!overview)
		return;
	const struct sfit_terms *terms = overview->terms;
	const struct sfit_setting *limit = sfit_ceiling(terms, SFIT_TIME);
	uint64_t filled = terms->defaults.job.has | terms->sets.job.has;

	if (limit && !((filled | reader->policy->lifted_fields) & SFIT_BIT(SFIT_TIME)) &&
	    !sfit_find_listed(terms, SFIT_REQUIRE, SFIT_TIME))
		sfit_caution(
			reader, limit->line,
			"a job that gives no time gets the whole %s; a shorter default: {time: "
			"...} would let it start sooner",
			sfit_format_duration(limit->amount).text);
	sfit_overview_free(overview);
}

static bool matches_a_named_partition(struct sfit_reader *reader, struct sfit_pattern *glob)
{
	const struct sfit_policy *policy = reader->policy;

	for (size_t i = 0; i < policy->partition_count; i++) {
		const char *name = policy->partitions[i].name;

		if (sfit_patterns_match(&(struct sfit_patterns){glob, 1}, name, &reader->effort))
			return true;
	}
	return false;
}

static void advise_on_routes(struct sfit_reader *reader)
{
	const struct sfit_route *takes_all = NULL;

	for (size_t i = 0; i < reader->policy->route_count; i++) {
		const struct sfit_route *route = &reader->policy->routes[i];

		if (takes_all && !(route->when.fields & SFIT_BIT(SFIT_PARTITION)))
			sfit_caution(reader, route->line,
				     "this route is never reached, as the one on %s takes "
				     "every job",
				     sfit_line_name(reader, takes_all->line, route->line));
		if (!takes_all && !route->when.count && !route->unless.count)
			takes_all = route;
	}
}

// Whether the later setting leaves nothing of the earlier one.
static bool replaces(const struct sfit_policy *policy, const struct sfit_setting *later,
		     const struct sfit_setting *earlier)
{
	const enum sfit_field field = later->field;
	const enum sfit_setting_kind kind = earlier->kind;
	uint64_t fields = SFIT_BIT(field);

	// One that comes out empty leaves the earlier one in place.
	if (later->has_placeholders)
		return false;
	if (kind != SFIT_DEFAULT && kind != SFIT_SET)
		return later->kind == kind && field == earlier->field &&
		       (later->is_none || kind == SFIT_SIZING || kind == SFIT_RETRY);
	if (field != SFIT_NO_FIELD && field != SFIT_MEM_PER_GPU && field != SFIT_CPUS_PER_GPU)
		fields |= sfit_rival_spellings(field);
	if (kind == SFIT_DEFAULT && later->kind == SFIT_SET)
		return field == earlier->field && !(policy->lifted_fields & fields);
	return later->kind == kind && fields & SFIT_BIT(earlier->field);
}

// Whether the section holds for every job of the partitions that the name or glob stands for.
static bool covers(struct sfit_reader *reader, const struct sfit_section *section,
		   const struct sfit_pattern *name)
{
	reader->effort -= 10;
	if (section->mode != SFIT_ENFORCE || sfit_is_rule(section))
		return section->mode == SFIT_ENFORCE && !section->when.count &&
		       !section->unless.count;
	// "gpu?" matches the text "gpu*", but not all that this matches.
	for (size_t i = 0; name && name->kind != SFIT_LITERAL && i < section->partitions.count; i++)
		if (strpbrk(section->partitions.items[i].text, "?["))
			return false;
	return name && sfit_patterns_match(&section->partitions, name->text, &reader->effort);
}

// The first later setting that replaces this one in that partition, or NULL. `name` is NULL for a
// setting of a rule.
static const struct sfit_setting *find_replacement(struct sfit_reader *reader,
						   const struct sfit_setting *setting,
						   const struct sfit_pattern *name)
{
	const struct sfit_policy *policy = reader->policy;

	for (size_t i = setting->section->index + 1;
	     i < sfit_section_count(policy) && reader->effort > 0; i++) {
		const struct sfit_section *later = sfit_policy_section(policy, i);

		// The rule may see the value before it is replaced.
		if ((later->when.fields | later->unless.fields) &
		    (SFIT_BIT(setting->field) & SFIT_WORD_FIELDS ? SFIT_BIT(setting->field)
								 : ~SFIT_WORD_FIELDS))
			break;
		size_t count = covers(reader, later, name) ? later->setting_count : 0;

		for (size_t k = 0; k < count; k++, reader->effort -= 10)
			if (replaces(policy, &later->settings[k], setting))
				return &later->settings[k];
	}
	return NULL;
}

static void advise_on_replaced(struct sfit_reader *reader, const struct sfit_setting *setting)
{
	const struct sfit_patterns *names = &setting->section->partitions;
	const struct sfit_setting *by =
		find_replacement(reader, setting, names->count ? names->items : NULL);

	for (size_t i = 1; by && i < names->count; i++)
		by = find_replacement(reader, setting, &names->items[i]);
	if (by && !setting->is_none && setting->section->mode == SFIT_ENFORCE)
		sfit_caution(reader, setting->line,
			     "%s has no effect, as %s on %s comes later and replaces it",
			     phrase(reader, setting), phrase(reader, by),
			     sfit_line_name(reader, by->line, setting->line));
}

void sfit_find_contradictions(struct sfit_reader *reader)
{
	const struct sfit_policy *policy = reader->policy;

	for (size_t i = 0; i < policy->block_count; i++)
		check_section(reader, &policy->blocks[i], i);
	for (size_t i = 0; i < policy->rule_count; i++)
		check_section(reader, &policy->rules[i], 0);
	if (reader->findings->mistakes)
		return;
	for (size_t i = 0; i < policy->block_count; i++) {
		const struct sfit_patterns *names = &policy->blocks[i].partitions;

		for (size_t k = 0; k < names->count && reader->effort > 0; k++)
			if (names->items[k].kind == SFIT_LITERAL ||
			    !matches_a_named_partition(reader, &names->items[k]))
				advise_on_time(reader, names->items[k].text);
	}
	for (size_t i = 0; i < sfit_section_count(policy); i++)
		for (size_t k = 0; k < sfit_policy_section(policy, i)->setting_count; k++)
			advise_on_replaced(reader, &sfit_policy_section(policy, i)->settings[k]);
	advise_on_routes(reader);
	for (size_t i = 0; i < policy->rule_count; i++)
		if (!policy->rules[i].setting_count && !policy->rules[i].hardware.count &&
		    policy->rules[i].mode != SFIT_LOG_ONLY)
			sfit_caution(reader, policy->rules[i].line,
				     "%s has no settings, so it does nothing",
				     policy->rules[i].origin);
}
