// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/config/reader.h"

#include "common/policy/request/mail.h"

#include <ctype.h>
#include <string.h>

#define QUOTED_MAX 60
#define LISTED_MAX 20 // choices in one message
#define BLANKS " \t\r\n"
#define FIELDS_WITH_LISTS                                                                          \
	(SFIT_BIT(SFIT_USER) | SFIT_BIT(SFIT_GROUP) | SFIT_BIT(SFIT_ACCOUNT) |                     \
	 SFIT_BIT(SFIT_ACCOUNT_TREE))

const char *sfit_keep_text(struct sfit_reader *reader, const char *text)
{
	return sfit_pool_copy(&reader->policy->pool, text, strlen(text));
}

const char *sfit_keep_line(struct sfit_reader *reader, const char *text)
{
	struct sfit_text line = {0};
	bool after_blank = false;

	for (; *text; text++) {
		bool is_blank = (unsigned char)*text <= ' ' || *text == '\x7f';

		if (!is_blank && after_blank && line.length)
			sfit_text_add(&line, " ");
		if (!is_blank)
			sfit_text_add_bytes(&line, text, 1);
		after_blank = is_blank;
	}
	return sfit_pool_take(&reader->policy->pool, &line);
}

const char *sfit_keep_origin(struct sfit_reader *reader, const char *what, const char *name)
{
	return sfit_keep_line(reader, sfit_pool_printf(&reader->scratch, "%s %s", what, name));
}

const char *sfit_quoted(struct sfit_reader *reader, const char *text)
{
	struct sfit_text quoted = {0};

	sfit_text_add(&quoted, "\"");
	sfit_text_add_excerpt(&quoted, text, QUOTED_MAX);
	sfit_text_add(&quoted, "\"");
	return sfit_pool_take(&reader->scratch, &quoted);
}

const char *sfit_line_name(struct sfit_reader *reader, int line, int from)
{
	struct sfit_text name = {0};

	sfit_findings_name_line(reader->findings, line, from, &name);
	return sfit_pool_take(&reader->scratch, &name);
}

bool sfit_expect_map(struct sfit_reader *reader, const struct sfit_node *node, const char *what,
		     const char *example)
{
	if (node->kind != SFIT_NODE_MAP && node->kind != SFIT_NODE_NULL)
		sfit_mistake(reader, node->line, "%s takes keys and values, as in %s", what,
			     example);
	return node->kind == SFIT_NODE_MAP;
}

// In braces, YAML reads "mem: 1,5G" as "mem: 1" and a key "5G".
static bool is_cut_at_comma(const struct sfit_entry *entry)
{
	const struct sfit_entry *next = entry->next;
	size_t length = strlen(entry->value->text);

	return length && isdigit((unsigned char)entry->value->text[length - 1]) && next &&
	       next->value->kind == SFIT_NODE_NULL && next->key->line == entry->value->line &&
	       isdigit((unsigned char)next->key->text[0]);
}

const char *sfit_expect_text(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const struct sfit_node *value = entry->value;

	if (value->kind == SFIT_NODE_SCALAR && value->text[strspn(value->text, BLANKS)])
		return value->text;
	sfit_mistake(reader, entry->key->line, "%s %s", sfit_quoted(reader, entry->key->text),
		     value->kind <= SFIT_NODE_SCALAR ? "has no value" : "takes a single value");
	return NULL;
}

int sfit_expect_choice(struct sfit_reader *reader, const struct sfit_entry *entry,
		       const char *const *names, int count, const char *choices)
{
	const char *text = sfit_expect_text(reader, entry);

	for (int i = 0; text && i < count; i++)
		if (sfit_name_is(text, names[i]))
			return i;
	if (text)
		sfit_mistake(reader, entry->value->line, "%s, not %s", choices,
			     sfit_quoted(reader, text));
	return -1;
}

int sfit_expect_either(struct sfit_reader *reader, const struct sfit_entry *entry,
		       const char *first, const char *second)
{
	const char *choices = sfit_pool_printf(&reader->scratch, "%s is either %s or %s",
					       entry->key->text, first, second);

	return sfit_expect_choice(reader, entry, (const char *[]){first, second}, 2, choices);
}

enum sfit_mode sfit_expect_mode(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	int mode = sfit_expect_choice(reader, entry, sfit_mode_names, SFIT_MODE_COUNT,
				      "mode is enforce, warn or log");

	return mode < 0 ? SFIT_ENFORCE : (enum sfit_mode)mode;
}

const struct sfit_entry *sfit_items(struct sfit_reader *reader, const struct sfit_node *node)
{
	if (node->kind == SFIT_NODE_LIST || node->kind == SFIT_NODE_NULL)
		return node->entries;
	struct sfit_entry *only = sfit_pool_array(&reader->scratch, 1, sizeof(*only));

	if (only)
		only->value = node;
	return only;
}

// A comma after a backslash belongs to the glob.
static size_t length_to_comma(const char *text)
{
	size_t length = 0;

	while (text[length] && text[length] != ',')
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length;
}

const char **sfit_expect_words(struct sfit_reader *reader, const struct sfit_node *key,
			       const struct sfit_node *value, bool splits_at_commas, size_t *count)
{
	const char *skipped = splits_at_commas ? "," BLANKS : BLANKS;
	const struct sfit_entry *item = sfit_items(reader, value);
	const char **words = NULL;
	bool is_good = item;

	for (*count = 0; item; item = item->next) {
		const char *text = item->value->text;

		is_good &= text[strspn(text, skipped)] != '\0';
		for (size_t length; *(text += strspn(text, skipped)); text += length) {
			length = splits_at_commas ? length_to_comma(text) : strlen(text);
			while (strchr(BLANKS, text[length - 1]))
				length--;
			SFIT_APPEND(&reader->scratch, words, *count,
				    sfit_pool_copy(&reader->scratch, text, length));
		}
	}
	if (!is_good)
		sfit_mistake(reader, key->line, "%s takes a name or a list of names, as in [a, b]",
			     sfit_quoted(reader, key->text));
	return is_good ? words : NULL;
}

// A name with such characters is valid but matches nothing, which silently switches a limit off.
void sfit_check_name(struct sfit_reader *reader, int line, enum sfit_field field, const char *name)
{
	static const char *const pasted[] = {"\u2018", "\u2019", "\u201c", "\u201d", "\u00a0"};

	for (size_t i = 0; i < SFIT_COUNT(pasted); i++)
		if (strstr(name, pasted[i]))
			sfit_mistake(reader, line,
				     "%s has a curly quote or a no-break space; retype it",
				     sfit_quoted(reader, name));
	if (field == SFIT_PARTITION && strpbrk(name, BLANKS))
		sfit_mistake(reader, line, "%s has a blank; put commas between partitions",
			     sfit_quoted(reader, name));
}

// ALL and NONE are no items of a job's mail-type, so they would match nothing.
static void check_mail_type(struct sfit_reader *reader, int line, const char *glob)
{
	struct sfit_pattern pattern = sfit_pattern_of(glob, true);

	for (size_t i = 0; i < SFIT_MAIL_TYPE_COUNT; i++)
		if (sfit_patterns_match(&(struct sfit_patterns){&pattern, 1},
					sfit_mail_type_names[i], &(int64_t){INT64_MAX}))
			return;
	sfit_unknown_name(reader, line, "mail-type", glob, sfit_mail_type_names,
			  SFIT_MAIL_TYPE_COUNT);
}

// Slurm passes on the name of a SPANK option with _ for each -.
static const char *as_spank_option(struct sfit_reader *reader, const char *pattern)
{
	struct sfit_text text = {0};

	sfit_text_add(&text, pattern);
	for (size_t i = 0; i < text.length && !strchr("=[", text.data[i]); i++)
		if (text.data[i] == '-')
			text.data[i] = '_';
	return sfit_pool_take(&reader->scratch, &text);
}

static bool read_globs(struct sfit_reader *reader, const struct sfit_node *key,
		       const struct sfit_node *value, enum sfit_field field,
		       struct sfit_patterns *patterns)
{
	bool may_hold_commas = field == SFIT_JOB_NAME || field == SFIT_COMMENT ||
			       field == SFIT_CHDIR || SFIT_BIT(field) & SFIT_LOG_FILES;
	size_t count;
	const char **words = sfit_expect_words(reader, key, value, !may_hold_commas, &count);

	for (size_t i = 0; words && i < count; i++) {
		sfit_check_name(reader, value->line, field, words[i]);
		if (field == SFIT_MAIL_TYPE)
			check_mail_type(reader, value->line, words[i]);
		if (field == SFIT_SPANK)
			words[i] = as_spank_option(reader, words[i]);
		SFIT_ADD_TO(reader, patterns->items, patterns->count,
			    sfit_pattern_of(sfit_keep_line(reader, words[i]),
					    sfit_fields[field].traits & SFIT_IGNORES_CASE));
	}
	return words;
}

bool sfit_read_patterns(struct sfit_reader *reader, const struct sfit_node *key,
			const struct sfit_node *value, enum sfit_field field,
			struct sfit_patterns *patterns)
{
	const struct sfit_entry *item = sfit_items(reader, value);
	bool is_good = true;

	if (!item || !(SFIT_BIT(field) & FIELDS_WITH_LISTS))
		return read_globs(reader, key, value, field, patterns);
	for (; item; item = item->next) {
		if (item->value->kind == SFIT_NODE_MAP)
			is_good &= sfit_read_list(reader, item->value, field, patterns);
		else
			is_good &= read_globs(reader, key, item->value, field, patterns);
	}
	return is_good;
}

static void report_repeat(struct sfit_reader *reader, const struct sfit_entry *entry,
			  const struct sfit_entry *first, const char *what)
{
	if (!entry->is_merged)
		sfit_mistake(reader, entry->key->line,
			     "duplicate %s %s, first given on %s; keep one or merge the two", what,
			     sfit_quoted(reader, entry->key->text),
			     sfit_line_name(reader, first->key->line, entry->key->line));
}

bool sfit_is_new_key(struct sfit_reader *reader, const struct sfit_node *map,
		     const struct sfit_entry *entry, const char *what)
{
	for (const struct sfit_entry *first = map->entries; first != entry; first = first->next) {
		if (strcmp(first->key->text, entry->key->text) == 0) {
			report_repeat(reader, entry, first, what);
			return false;
		}
	}
	return true;
}

static bool take_key(struct sfit_reader *reader, struct sfit_keys *keys)
{
	const struct sfit_entry *entry = keys->entry, *first = keys->map->entries;
	const char *key = entry->key->text;

	for (keys->index = 0; keys->index < keys->count; keys->index++)
		if (keys->names[keys->index] && sfit_name_is(key, keys->names[keys->index]))
			break;
	if (keys->index == keys->count) {
		if (entry->value->kind == SFIT_NODE_NULL && strchr(key, ':'))
			sfit_mistake(reader, entry->key->line, "%s needs a space after the colon",
				     sfit_quoted(reader, key));
		else
			sfit_unknown_name(reader, entry->key->line, keys->what, key, keys->names,
					  keys->count);
		return false;
	}
	if (!keys->seen[keys->index]) {
		keys->seen[keys->index] = true;
		return true;
	}
	while (!entry->is_merged && !sfit_name_is(first->key->text, keys->names[keys->index]))
		first = first->next;
	report_repeat(reader, entry, first, "key");
	return false;
}

bool sfit_next_key(struct sfit_reader *reader, struct sfit_keys *keys)
{
	while ((keys->entry = keys->entry ? keys->entry->next : keys->map->entries)) {
		const struct sfit_entry *entry = keys->entry;

		if (sfit_has_found_enough(reader->findings))
			break;
		if (is_cut_at_comma(entry)) {
			const char *whole =
				sfit_pool_printf(&reader->scratch, "%s,%s", entry->value->text,
						 entry->next->key->text);

			sfit_mistake(
				reader, entry->value->line,
				"%s has a comma; write decimals with a point, and no separator "
				"for thousands",
				sfit_quoted(reader, whole));
			keys->entry = entry->next;
		} else if (take_key(reader, keys)) {
			return true;
		}
	}
	return false;
}

bool sfit_read_amount(struct sfit_reader *reader, int line, const char *what, enum sfit_field field,
		      const char *text, int64_t *amount)
{
	const char *fault = sfit_field_parse(field, text, amount);

	if (fault)
		sfit_mistake(reader, line, "%s: %s %s", what, sfit_quoted(reader, text), fault);
	return !fault;
}

uint64_t sfit_spellings_of(size_t name)
{
	static const uint64_t families[SFIT_NAME_COUNT] = {
		[SFIT_NAME_MEMORY] = SFIT_MEMORY_FAMILY,
		[SFIT_NAME_TASKS] = SFIT_TASK_FAMILY,
		[SFIT_GPUS] = SFIT_GPU_FAMILY | SFIT_BIT(SFIT_NTASKS_PER_GPU),
		[SFIT_NODES] = SFIT_NODE_RANGE,
		[SFIT_CPUS] = SFIT_CPU_FAMILY, // sbatch has no option of that name
		// --gres=gpu:1 arrives as --gpus-per-node=1.
		[SFIT_GRES] = SFIT_BIT(SFIT_GRES) | SFIT_BIT(SFIT_GPUS_PER_NODE),
	};

	return families[name] ? families[name] : SFIT_BIT(name);
}

enum sfit_field sfit_field_of(size_t name)
{
	if (name == SFIT_NAME_MEMORY)
		return SFIT_MEM;
	return name == SFIT_NAME_TASKS ? SFIT_NTASKS : (enum sfit_field)name;
}

void sfit_unknown_name(struct sfit_reader *reader, int line, const char *what, const char *text,
		       const char *const *names, size_t count)
{
	const char *nearest = sfit_nearest_name(text, names, count);
	sfit_auto_text advice = {0};

	if (nearest)
		sfit_text_printf(&advice, "did you mean \"%s\"?", nearest);
	else if (count > LISTED_MAX)
		sfit_text_add(&advice, "sfit.yaml(5) lists them");
	for (size_t i = 0; !nearest && count <= LISTED_MAX && i < count; i++)
		if (names[i])
			sfit_text_printf(&advice, "%s%s", advice.length ? ", " : "the choices are ",
					 names[i]);
	sfit_mistake(reader, line, "unknown %s %s; %s", what, sfit_quoted(reader, text),
		     sfit_text_str(&advice));
}
