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

struct gathered {
	struct gathered *older;
	struct sfit_setting setting;
};

struct section_reader {
	struct sfit_reader *reader;
	struct sfit_section *section;
	struct gathered *newest;
};

static void add_setting(struct section_reader *in, const struct sfit_setting *setting)
{
	struct gathered *added = sfit_pool_array(&in->reader->scratch, 1, sizeof(*added));

	if (!added)
		return;
	*added = (struct gathered){in->newest, *setting};
	added->setting.section = in->section;
	in->newest = added;
	in->section->setting_count++;
}

static bool may_name(struct sfit_reader *reader, const struct sfit_setting *setting)
{
	const char *misuse = sfit_misuse(setting->kind, setting->field);

	if (misuse)
		sfit_mistake(reader, setting->line, "%s cannot take %s: %s",
			     sfit_setting_names[setting->kind], setting->name, misuse);
	return !misuse;
}

static void read_additions(struct section_reader *in, const struct sfit_entry *entry,
			   struct sfit_setting *setting)
{
	size_t count;
	const char **words = sfit_expect_words(in->reader, entry->key, entry->value, true, &count);

	for (size_t i = 0; words && i < count; i++)
		if (sfit_read_addition(in->reader, words[i], setting))
			add_setting(in, setting);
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

static void read_field_map(struct section_reader *in, enum sfit_setting_kind kind,
			   const struct sfit_node *map)
{
	const char *names[SFIT_NAME_COUNT];
	struct sfit_keys keys = {
		.map = map, .names = names, .count = SFIT_FIELD_COUNT, .what = "field"};
	bool is_for_words = kind == SFIT_ADD || kind == SFIT_ALLOW;
	uint64_t given = 0;

	sfit_field_names(names);
	if (!sfit_expect_map(in->reader, map, sfit_setting_names[kind],
			     is_for_words ? "{constraint: intel}" : "{time: 4h, nodes: 2}"))
		return;
	while (sfit_next_key(in->reader, &keys)) {
		struct sfit_setting setting = {
			.kind = kind,
			.field = (enum sfit_field)keys.index,
			.is_none = sfit_name_is(keys.entry->value->text, "none"),
			.line = keys.entry->key->line,
			.name = names[keys.index]};

		if (!may_name(in->reader, &setting))
			continue;
		check_rivals(in->reader, &setting, &given);
		if (kind == SFIT_ADD && !setting.is_none)
			read_additions(in, keys.entry, &setting);
		else if (setting.is_none || sfit_read_value(in->reader, keys.entry, &setting))
			add_setting(in, &setting);
	}
}

static bool read_listed_field(struct sfit_reader *reader, const char *word,
			      struct sfit_setting *setting)
{
	const char *names[SFIT_NAME_COUNT];

	setting->is_none = sfit_name_is(word, "none");
	if (setting->is_none || (setting->kind == SFIT_FREEZE && sfit_name_is(word, "all"))) {
		setting->name = "all";
		setting->spellings = SFIT_ALL_FIELDS & ~sfit_fields_with(SFIT_NOT_OPTION);
		return true;
	}
	sfit_field_names(names);
	for (size_t i = 0; i < SFIT_NAME_COUNT; i++) {
		if (names[i] && sfit_name_is(word, names[i])) {
			setting->name = names[i];
			setting->field = sfit_field_of(i);
			setting->spellings = sfit_spellings_of(i);
			return may_name(reader, setting);
		}
	}
	sfit_unknown_name(reader, setting->line, "field", word, names, SFIT_NAME_COUNT);
	return false;
}

static void read_field_list(struct section_reader *in, enum sfit_setting_kind kind,
			    const struct sfit_entry *entry)
{
	size_t count;

	for (const struct sfit_entry *item = sfit_items(in->reader, entry->value); item;
	     item = item->next) {
		const char **words =
			sfit_expect_words(in->reader, entry->key, item->value, true, &count);

		for (size_t i = 0;
		     words && i < count && !sfit_has_found_enough(in->reader->findings); i++) {
			struct sfit_setting setting = {
				.kind = kind, .field = SFIT_NO_FIELD, .line = item->value->line};

			if (read_listed_field(in->reader, words[i], &setting))
				add_setting(in, &setting);
		}
	}
}

static bool is_variable_name(const char *name)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

	return *name && !name[strspn(name, allowed)] && (*name < '0' || *name > '9');
}

static void read_variables(struct section_reader *in, const struct sfit_node *map)
{
	struct sfit_reader *reader = in->reader;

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
				add_setting(in, &setting);
		}
	}
}

// A shell's variable, such as ${HOME}, is meant as text. A name in small letters is likely a slip.
static void check_unfilled(struct sfit_reader *reader, const struct sfit_setting *message)
{
	const char *start, *at = message->text;
	enum sfit_field field;

	while ((start = sfit_find_placeholder(at, &field, &at)))
		if (field >= SFIT_GROUP && start[2] >= 'a' && start[2] <= 'z')
			sfit_caution(reader, message->line,
				     "%s is no field with a single value, so users see it as it is",
				     sfit_quoted(reader, sfit_pool_copy(&reader->scratch, start,
									at - start)));
}

static void read_message(struct section_reader *in, enum sfit_setting_kind kind,
			 const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(in->reader, entry);
	struct sfit_setting setting = {
		.kind = kind, .field = SFIT_NO_FIELD, .line = entry->key->line};
	enum sfit_field field;
	const char *rest;

	if (!text)
		return;
	setting.is_none = sfit_name_is(text, "none");
	setting.text = sfit_keep_line(in->reader, text);
	setting.has_placeholders = sfit_find_message_placeholder(setting.text, &field, &rest);
	check_unfilled(in->reader, &setting);
	add_setting(in, &setting);
}

static void read_sizing(struct section_reader *in, const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(in->reader, entry);

	for (enum sfit_sizing sizing = 0; text && sizing < SFIT_SIZING_COUNT; sizing++) {
		if (sfit_name_is(text, sfit_sizing_names[sizing])) {
			add_setting(in, &(struct sfit_setting){.kind = SFIT_SIZING,
							       .field = SFIT_NO_FIELD,
							       .line = entry->key->line,
							       .amount = sizing,
							       .text = sfit_sizing_names[sizing]});
			return;
		}
	}
	if (text)
		sfit_mistake(in->reader, entry->value->line,
			     "sizing is " SFIT_SIZING_CHOICES ", not %s",
			     sfit_quoted(in->reader, text));
}

static void read_retry(struct section_reader *in, const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(in->reader, entry);
	int retries = text && !strchr(text, ',') ? sfit_retries_named(text) : -1;

	if (retries >= 0)
		add_setting(in, &(struct sfit_setting){.kind = SFIT_RETRY,
						       .field = SFIT_NO_FIELD,
						       .line = entry->key->line,
						       .amount = retries,
						       .text = sfit_keep_text(in->reader, text)});
	else if (text)
		sfit_mistake(in->reader, entry->value->line,
			     "retry is " SFIT_RETRY_CHOICES ", not %s",
			     sfit_quoted(in->reader, text));
}

static void read_name(struct section_reader *in, const struct sfit_entry *entry)
{
	const char *name = sfit_expect_text(in->reader, entry);

	if (name)
		in->section->origin = sfit_keep_line(
			in->reader, sfit_pool_printf(&in->reader->scratch, "rule %s", name));
}

static void read_entry(struct section_reader *in, size_t key, const struct sfit_entry *entry)
{
	if (key >= KEY_NAME && !sfit_is_rule(in->section)) {
		sfit_mistake(in->reader, entry->key->line,
			     "%s is for rules; write one with when: {partition: NAME}",
			     entry->key->text);
		return;
	}
	switch (key) {
	case KEY_HARDWARE:
		sfit_read_hardware(in->reader, entry, &in->section->hardware);
		break;
	case KEY_MODE:
		in->section->mode = sfit_expect_mode(in->reader, entry);
		in->section->mode_line = entry->key->line;
		break;
	case KEY_NAME:
		read_name(in, entry);
		break;
	case KEY_WHEN:
		sfit_read_condition(in->reader, entry, &in->section->when);
		break;
	case KEY_UNLESS:
		sfit_read_condition(in->reader, entry, &in->section->unless);
		break;
	case SFIT_REQUIRE:
	case SFIT_FORBID:
	case SFIT_FREEZE:
		read_field_list(in, (enum sfit_setting_kind)key, entry);
		break;
	case SFIT_ENV:
		read_variables(in, entry->value);
		break;
	case SFIT_SIZING:
		read_sizing(in, entry);
		break;
	case SFIT_RETRY:
		read_retry(in, entry);
		break;
	case SFIT_REJECT:
	case SFIT_WARN:
	case SFIT_HINT:
		read_message(in, (enum sfit_setting_kind)key, entry);
		break;
	default:
		read_field_map(in, (enum sfit_setting_kind)key, entry->value);
	}
}

void sfit_read_section(struct sfit_reader *reader, const struct sfit_node *map,
		       struct sfit_section *section)
{
	const char *names[KEY_COUNT] = {
		[KEY_HARDWARE] = "hardware", "mode", "name", "when", "unless"};
	struct sfit_keys keys = {.map = map, .names = names, .count = KEY_COUNT, .what = "setting"};
	struct section_reader in = {.reader = reader, .section = section};

	memcpy(names, sfit_setting_names, sizeof(sfit_setting_names));
	if (!sfit_expect_map(reader, map, section->origin, "max: {time: 4h}"))
		return;
	while (sfit_next_key(reader, &keys))
		read_entry(&in, keys.index, keys.entry);
	if (!SFIT_KEEP(reader, section->settings, section->setting_count))
		section->setting_count = 0;
	for (size_t i = section->setting_count; in.newest && i--; in.newest = in.newest->older)
		section->settings[i] = in.newest->setting;
}
