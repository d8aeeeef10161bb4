// SPDX-License-Identifier: GPL-2.0-or-later
// Reads a partition block or a rule.
#include "common/policy/config/reader.h"

#include <string.h>

enum {
	KEY_HARDWARE = SFIT_SETTING_KINDS,
	KEY_MODE,
	KEY_NAME,
	KEY_WHEN,
	KEY_UNLESS,
	KEY_COUNT,
};

static void add_setting(struct sfit_reader *reader, struct sfit_section *section,
			struct sfit_setting *setting)
{
	setting->section = section;
	SFIT_ADD_TO(reader, section->settings, section->setting_count, *setting);
}

static bool may_name(struct sfit_reader *reader, const struct sfit_setting *setting)
{
	const char *misuse = sfit_misuse(setting->kind, setting->field);

	if (misuse)
		sfit_mistake(reader, setting->line, "%s cannot take %s: %s",
			     sfit_setting_names[setting->kind], setting->name, misuse);
	return !misuse;
}

static void read_additions(struct sfit_reader *reader, struct sfit_section *section,
			   const struct sfit_entry *entry, struct sfit_setting *setting)
{
	const bool splits = setting->field != SFIT_EXCLUDE; // as n[1,3] is one item
	size_t count;

	if (sfit_is_empty_list(entry->value))
		return;
	const char **words = sfit_expect_words(reader, entry->key, entry->value, splits, &count);

	for (size_t i = 0; words && i < count; i++)
		if (sfit_read_addition(reader, words[i], setting))
			add_setting(reader, section, setting);
}

static void check_rivals(struct sfit_reader *reader, const struct sfit_setting *setting,
			 uint64_t *given)
{
	uint64_t rivals = *given & sfit_rival_spellings(setting->field);

	if (setting->is_none || (setting->kind != SFIT_DEFAULT && setting->kind != SFIT_SET))
		return;
	if (rivals)
		sfit_mistake(reader, setting->line,
			     "%s has both %s and %s, but a job takes only one",
			     sfit_setting_names[setting->kind],
			     sfit_fields[sfit_next_field(&rivals)].name, setting->name);
	*given |= SFIT_BIT(setting->field);
}

static void read_field_map(struct sfit_reader *reader, struct sfit_section *section,
			   enum sfit_setting_kind kind, const struct sfit_node *map)
{
	struct sfit_keys keys = {
		.map = map, .names = sfit_field_names, .count = SFIT_FIELD_COUNT, .what = "field"};
	bool is_for_words = kind == SFIT_ADD || kind == SFIT_ALLOW;
	uint64_t given = 0;

	if (!sfit_expect_map(reader, map, sfit_setting_names[kind],
			     is_for_words ? "{constraint: intel}" : "{time: 4h, nodes: 2}"))
		return;
	while (sfit_next_key(reader, &keys)) {
		struct sfit_setting setting = {
			.kind = kind,
			.field = (enum sfit_field)keys.index,
			.is_none = sfit_name_is(keys.entry->value->text, "none"),
			.line = keys.entry->key->line,
			.name = sfit_field_names[keys.index]};

		if (!may_name(reader, &setting))
			continue;
		// This is sbatch's --mail-type=NONE.
		setting.is_none &= kind != SFIT_SET || setting.field != SFIT_MAIL_TYPE;
		check_rivals(reader, &setting, &given);
		if (kind == SFIT_ADD && !setting.is_none)
			read_additions(reader, section, keys.entry, &setting);
		else if (setting.is_none || sfit_read_value(reader, keys.entry, &setting))
			add_setting(reader, section, &setting);
	}
}

static bool read_listed_field(struct sfit_reader *reader, const char *word,
			      struct sfit_setting *setting)
{
	setting->is_none = sfit_name_is(word, "none");
	if (setting->is_none || (setting->kind == SFIT_FREEZE && sfit_name_is(word, "all"))) {
		setting->name = "all";
		setting->spellings = SFIT_ALL_FIELDS & ~sfit_fields_with(SFIT_NOT_OPTION);
		return true;
	}
	for (size_t i = 0; i < SFIT_NAME_COUNT; i++) {
		if (sfit_field_names[i] && sfit_name_is(word, sfit_field_names[i])) {
			setting->name = sfit_field_names[i];
			setting->field = sfit_field_of(i);
			setting->spellings = sfit_spellings_of(i);
			return may_name(reader, setting);
		}
	}
	sfit_unknown_name(reader, setting->line, "field", word, sfit_field_names, SFIT_NAME_COUNT);
	return false;
}

static void read_field_list(struct sfit_reader *reader, struct sfit_section *section,
			    enum sfit_setting_kind kind, const struct sfit_entry *entry)
{
	size_t count;

	for (const struct sfit_entry *item = sfit_items(reader, entry->value); item;
	     item = item->next) {
		const char **words =
			sfit_expect_words(reader, entry->key, item->value, true, &count);

		for (size_t i = 0; words && i < count && !sfit_has_found_enough(reader->findings);
		     i++) {
			struct sfit_setting setting = {
				.kind = kind, .field = SFIT_NO_FIELD, .line = item->value->line};

			if (read_listed_field(reader, words[i], &setting))
				add_setting(reader, section, &setting);
		}
	}
}

static bool is_variable_name(const char *name)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

	return *name && !name[strspn(name, allowed)] && (*name < '0' || *name > '9');
}

static void read_variables(struct sfit_reader *reader, struct sfit_section *section,
			   const struct sfit_node *map)
{
	if (!sfit_expect_map(reader, map, "env", "{OMP_NUM_THREADS: \"${cpus-per-task}\"}"))
		return;
	if (map->count > SFIT_VARIABLES_MAX) {
		sfit_mistake(reader, map->line, "env has more than %d variables",
			     SFIT_VARIABLES_MAX);
		return;
	}
	for (const struct sfit_entry *entry = map->entries; entry; entry = entry->next) {
		struct sfit_setting setting = {
			.kind = SFIT_ENV, .field = SFIT_NO_FIELD, .line = entry->key->line};

		if (!is_variable_name(entry->key->text)) {
			sfit_mistake(reader, setting.line,
				     "%s is no name for a variable; use letters, digits and _",
				     sfit_quoted(reader, entry->key->text));
		} else if (sfit_is_new_key(reader, map, entry, "variable") &&
			   (entry->value->kind == SFIT_NODE_SCALAR ||
			    sfit_expect_text(reader, entry))) {
			setting.name = sfit_keep_text(reader, entry->key->text);
			setting.text = sfit_keep_text(reader, entry->value->text);
			if (sfit_read_placeholders(reader, &setting))
				add_setting(reader, section, &setting);
		}
	}
}

// ${HOME} and the like are meant as plain text. An unknown lower-case name is probably a typo.
static void check_unfilled(struct sfit_reader *reader, const struct sfit_setting *message)
{
	const char *start, *at = message->text;
	enum sfit_field field;

	while ((start = sfit_find_placeholder(at, &field, &at))) {
		const char *problem = field >= SFIT_GROUP ? "is no field with a single value"
							  : sfit_part_problem(start, at);

		if (problem && start[2] >= 'a' && start[2] <= 'z')
			sfit_caution(reader, message->line, "%s %s, so users see it as it is",
				     sfit_quoted(reader, sfit_pool_copy(&reader->scratch, start,
									at - start)),
				     problem);
	}
}

// Reads `sizing`, `retry`, `reject`, `warn` or `hint`, which name no field.
static bool read_single_value(struct sfit_reader *reader, const struct sfit_entry *entry,
			      struct sfit_setting *setting)
{
	const char *text = sfit_expect_text(reader, entry), *rest;
	enum sfit_field field;
	int64_t flag;

	if (!text)
		return false;
	// A tool that reads YAML 1.1, such as Ansible, takes off for a flag and writes it as false.
	if ((setting->kind == SFIT_SIZING || setting->kind == SFIT_RETRY) &&
	    !sfit_field_parse(SFIT_HOLD, text, &flag) && !flag) {
		setting->text = setting->kind == SFIT_SIZING ? "off" : "0";
	} else if (setting->kind == SFIT_SIZING) {
		setting->amount =
			sfit_expect_choice(reader, entry, sfit_sizing_names, SFIT_SIZING_COUNT,
					   "sizing is " SFIT_SIZING_CHOICES);
		setting->text = setting->amount < 0 ? NULL : sfit_sizing_names[setting->amount];
	} else if (setting->kind == SFIT_RETRY) {
		setting->amount = strchr(text, ',') ? -1 : sfit_retries_named(text);
		setting->text = sfit_keep_text(reader, text);
		if (setting->amount < 0)
			sfit_mistake(reader, entry->value->line,
				     "retry is " SFIT_RETRY_CHOICES ", not %s",
				     sfit_quoted(reader, text));
	} else {
		setting->is_none = sfit_name_is(text, "none");
		setting->text = sfit_keep_line(reader, text);
		setting->has_placeholders =
			sfit_find_message_placeholder(setting->text, &field, &rest);
		check_unfilled(reader, setting);
	}
	return setting->amount >= 0;
}

static void read_entry(struct sfit_reader *reader, struct sfit_section *section, size_t key,
		       const struct sfit_entry *entry)
{
	struct sfit_setting setting = {.kind = (enum sfit_setting_kind)key,
				       .field = SFIT_NO_FIELD,
				       .line = entry->key->line};

	if (key >= KEY_NAME && !sfit_is_rule(section)) {
		sfit_mistake(reader, entry->key->line,
			     "%s is for rules; write one with when: {partition: NAME}",
			     entry->key->text);
		return;
	}
	switch (key) {
	case KEY_HARDWARE:
		sfit_read_hardware(reader, entry, &section->hardware);
		break;
	case KEY_MODE:
		section->mode = sfit_expect_mode(reader, entry);
		section->mode_line = entry->key->line;
		break;
	case KEY_NAME:
		if (sfit_expect_text(reader, entry))
			section->origin = sfit_keep_origin(reader, "rule", entry->value->text);
		break;
	case KEY_WHEN:
		sfit_read_condition(reader, entry, &section->when);
		break;
	case KEY_UNLESS:
		sfit_read_condition(reader, entry, &section->unless);
		break;
	case SFIT_REQUIRE:
	case SFIT_FORBID:
	case SFIT_FREEZE:
		read_field_list(reader, section, setting.kind, entry);
		break;
	case SFIT_ENV:
		read_variables(reader, section, entry->value);
		break;
	case SFIT_SIZING:
	case SFIT_RETRY:
	case SFIT_REJECT:
	case SFIT_WARN:
	case SFIT_HINT:
		if (read_single_value(reader, entry, &setting))
			add_setting(reader, section, &setting);
		break;
	default:
		read_field_map(reader, section, setting.kind, entry->value);
	}
}

void sfit_read_section(struct sfit_reader *reader, const struct sfit_node *map,
		       struct sfit_section *section)
{
	const char *names[KEY_COUNT] = {
		[KEY_HARDWARE] = "hardware", "mode", "name", "when", "unless"};
	struct sfit_keys keys = {.map = map, .names = names, .count = KEY_COUNT, .what = "setting"};

	memcpy(names, sfit_setting_names, sizeof(sfit_setting_names));
	if (!sfit_expect_map(reader, map, section->origin, "max: {time: 4h}"))
		return;
	while (sfit_next_key(reader, &keys))
		read_entry(reader, section, keys.index, keys.entry);
}
