// SPDX-License-Identifier: GPL-2.0-or-later
// Reads what one setting says about one field.
#include "common/policy/config/reader.h"

#include "common/policy/job/hosts.h"
#include "common/policy/job/part.h"
#include "common/policy/request/mail.h"

#include <string.h>

#define HOSTS_CHECKED_MAX 1000

#define MAY_BE_ZERO                                                                                \
	(SFIT_GPU_FAMILY | SFIT_BIT(SFIT_TMP) | SFIT_BIT(SFIT_NICE) | SFIT_BIT(SFIT_ARRAY_SIZE) |  \
	 SFIT_BIT(SFIT_GPU_HOURS))

const char *sfit_misuse(enum sfit_setting_kind kind, enum sfit_field field)
{
	unsigned traits = sfit_fields[field].traits;

	switch (kind) {
	case SFIT_DEFAULT:
	case SFIT_SET:
		if (field == SFIT_PARTITION)
			return "only routes choose the partition";
		if (field == SFIT_CPUS)
			return "sbatch has no such option; use cpus-per-task or ntasks";
		return traits & SFIT_SETTABLE ? NULL : "it can be tested, but not changed";
	case SFIT_ADD:
		return traits & SFIT_APPENDABLE
			       ? NULL
			       : "add is for constraint, prefer, licenses and exclude";
	case SFIT_ALLOW:
		return SFIT_BIT(field) & SFIT_WORD_FIELDS
			       ? NULL
			       : "allow is for words; use min, max or forbid";
	case SFIT_REQUIRE:
	case SFIT_FORBID:
	case SFIT_FREEZE:
		return traits & SFIT_NOT_OPTION && field != SFIT_ALL_MEMORY
			       ? "it is not an option; test it under when, and use reject"
			       : NULL;
	default:
		if (field == SFIT_LICENSES)
			return "test the count in a rule, as in when: {licenses: {NAME: \">2\"}}, "
			       "and use reject";
		if (field == SFIT_TIME_MIN)
			return "it can be tested, but not limited; use time";
		if (kind == SFIT_CLAMP && field == SFIT_ARRAY_SIZE)
			return "an array cannot be shortened; use max";
		return field < SFIT_AMOUNT_COUNT ? NULL
						 : "it is not an amount; use allow, set or forbid";
	}
}

const char *sfit_part_problem(const char *start, const char *rest)
{
	struct sfit_span glob = sfit_placeholder_glob(start, rest);

	return !glob.start || sfit_marks_part(glob)
		       ? NULL
		       : "needs one pair of parentheses, as in ${chdir:/groups/(*)/*}";
}

bool sfit_read_placeholders(struct sfit_reader *reader, struct sfit_setting *setting)
{
	const char *start, *at = setting->text;
	enum sfit_field field;

	while ((start = sfit_find_placeholder(at, &field, &at))) {
		setting->has_placeholders = true;
		if (field == SFIT_GROUP) {
			sfit_mistake(reader, setting->line,
				     "${group} has no single value, as a user has several groups");
		} else if (field == SFIT_ACCOUNT_TREE) {
			sfit_mistake(reader, setting->line,
				     "${account-tree} has no single value; use ${account}");
		} else if (field != SFIT_NO_FIELD) {
			const char *problem = sfit_part_problem(start, at);

			if (!problem)
				continue;
			sfit_mistake(reader, setting->line, "%s %s",
				     sfit_quoted(reader, sfit_pool_copy(&reader->scratch, start,
									at - start)),
				     problem);
		} else if (at[-1] != '}') {
			sfit_mistake(reader, setting->line, "%s lacks its closing }",
				     sfit_quoted(reader, start));
		} else {
			sfit_unknown_name(reader, setting->line, "field",
					  sfit_pool_copy(&reader->scratch, start + 2,
							 strcspn(start + 2, ":}")),
					  sfit_field_names, SFIT_FIELD_COUNT);
		}
		return false;
	}
	return true;
}

static bool zero_makes_sense(const struct sfit_setting *setting)
{
	bool fills_in = setting->kind == SFIT_DEFAULT || setting->kind == SFIT_SET;

	if (setting->kind == SFIT_MULTIPLE)
		return false;
	return setting->kind == SFIT_MIN || SFIT_BIT(setting->field) & MAY_BE_ZERO ||
	       sfit_fields[setting->field].type == SFIT_TYPE_FLAG ||
	       (fills_in && setting->field == SFIT_MEM);
}

static bool read_number(struct sfit_reader *reader, const char *text, struct sfit_setting *setting)
{
	const char *what = sfit_pool_printf(&reader->scratch, "%s %s",
					    sfit_setting_names[setting->kind], setting->name);

	if (!sfit_read_amount(reader, setting->line, what, setting->field, text, &setting->amount))
		return false;
	if (setting->field == SFIT_TIME && !setting->amount && setting->kind != SFIT_MIN &&
	    setting->kind != SFIT_MULTIPLE)
		setting->amount = SFIT_UNLIMITED;
	if (setting->kind == SFIT_MULTIPLE &&
	    (setting->amount < 0 || setting->amount == SFIT_UNLIMITED))
		setting->amount = 0;
	if (setting->amount || zero_makes_sense(setting))
		return true;
	sfit_mistake(reader, setting->line, "%s must be above 0; to have none, write none", what);
	return false;
}

static bool has_outer_or(const char *features)
{
	for (int depth = 0; *features; features++) {
		depth += (*features == '(' || *features == '[') -
			 (*features == ')' || *features == ']');
		if (*features == '|' && depth <= 0)
			return true;
	}
	return false;
}

static bool count_host(const char *host __attribute__((unused)),
		       size_t length __attribute__((unused)), void *left)
{
	return --*(int *)left >= 0;
}

// The text with a name in the place of each placeholder, so that its syntax can be checked.
static const char *without_placeholders(struct sfit_reader *reader, const char *at)
{
	struct sfit_text text = {0};
	enum sfit_field field;

	for (const char *start, *rest; (start = sfit_find_placeholder(at, &field, &rest));
	     at = rest)
		sfit_text_printf(&text, "%.*s0", (int)(start - at), at);
	sfit_text_add(&text, at);
	return sfit_pool_take(&reader->scratch, &text);
}

bool sfit_read_addition(struct sfit_reader *reader, const char *text, struct sfit_setting *setting)
{
	const char *plain = without_placeholders(reader, text);
	int hosts_left = HOSTS_CHECKED_MAX;

	if (setting->field == SFIT_EXCLUDE && !sfit_each_host(plain, count_host, &hosts_left) &&
	    hosts_left >= 0) {
		sfit_mistake(reader, setting->line, "%s is not a list of nodes",
			     sfit_quoted(reader, text));
		return false;
	}
	if ((setting->field == SFIT_CONSTRAINT || setting->field == SFIT_PREFER) &&
	    has_outer_or(plain)) {
		if (strpbrk(plain, "([")) {
			sfit_mistake(reader, setting->line,
				     "%s cannot be added, as Slurm takes no nested parentheses",
				     sfit_quoted(reader, text));
			return false;
		}
		text = sfit_pool_printf(&reader->scratch, "(%s)", text);
	}
	setting->text = sfit_keep_line(reader, text);
	setting->has_placeholders = false;
	return sfit_read_placeholders(reader, setting);
}

static bool names_gpus(const char *gres)
{
	const char *item;
	size_t length;

	while ((item = sfit_next_item(&gres, &length))) {
		if (strncmp(item, "gres", 4) == 0 && item[4] && strchr(":/", item[4]))
			item += 5;
		if (strncmp(item, "gpu", 3) == 0 && strchr(":=,", item[3]))
			return true;
	}
	return false;
}

// Keeps the events as a job has them, so that the two can be compared.
static bool read_mail_type(struct sfit_reader *reader, const struct sfit_entry *entry,
			   struct sfit_setting *setting)
{
	size_t count;
	const char **words = sfit_expect_words(reader, entry->key, entry->value, true, &count);
	uint16_t bits = 0;

	for (size_t i = 0; words && i < count; i++) {
		bits |= sfit_mail_type_bits(words[i]);
		if (bits == UINT16_MAX) {
			sfit_unknown_name(reader, setting->line, "mail-type", words[i],
					  sfit_mail_type_names, SFIT_MAIL_TYPE_COUNT);
			return false;
		}
	}
	setting->text = sfit_mail_type_word(bits, &reader->policy->pool);
	return words;
}

static bool read_word(struct sfit_reader *reader, const struct sfit_entry *entry,
		      struct sfit_setting *setting)
{
	enum sfit_field field = setting->field;
	bool is_list = sfit_fields[field].traits & SFIT_IS_LIST && field != SFIT_GPU_TYPE;
	const char *separator = field == SFIT_CONSTRAINT || field == SFIT_PREFER ? "&" : ",";
	struct sfit_text text = {0};
	size_t count;

	if (!is_list && !sfit_expect_text(reader, entry))
		return false;
	const char **words = sfit_expect_words(reader, entry->key, entry->value, false, &count);

	if (!words)
		return false;
	for (size_t i = 0; i < count; i++)
		sfit_text_printf(&text, "%s%s", i ? separator : "", words[i]);
	setting->text = sfit_keep_line(reader, sfit_pool_take(&reader->scratch, &text));
	if (field == SFIT_GRES && (names_gpus(setting->text) || strstr(setting->text, "${")))
		sfit_mistake(reader, setting->line,
			     "gres cannot hold GPUs or ${...}; use gpus-per-node and gpu-type");
	else if (field == SFIT_GPU_TYPE && strpbrk(setting->text, ",:=$"))
		sfit_mistake(reader, setting->line, "gpu-type takes the name of one type");
	else
		return sfit_read_placeholders(reader, setting);
	return false;
}

bool sfit_read_value(struct sfit_reader *reader, const struct sfit_entry *entry,
		     struct sfit_setting *setting)
{
	bool fills_in = setting->kind == SFIT_DEFAULT || setting->kind == SFIT_SET;

	if (setting->kind == SFIT_ALLOW)
		return sfit_read_patterns(reader, entry->key, entry->value, setting->field,
					  &setting->patterns);
	if (setting->field == SFIT_MAIL_TYPE)
		return read_mail_type(reader, entry, setting);
	if (SFIT_BIT(setting->field) & SFIT_WORD_FIELDS)
		return read_word(reader, entry, setting);
	const char *text = sfit_expect_text(reader, entry);

	if (!text || !fills_in || !strstr(text, "${"))
		return text && read_number(reader, text, setting);
	setting->text = sfit_keep_line(reader, text);
	return sfit_read_placeholders(reader, setting);
}
