// SPDX-License-Identifier: GPL-2.0-or-later
// Makes the words of a job: defaults, sets, additions and placeholders.
#include "common/policy/pass.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Slurm reads features from left to right, so a term binds unless an OR comes after it.
static bool features_include(const char *features, const char *term)
{
	size_t length = strlen(term);
	bool is_included = false;
	int depth = 0;

	for (const char *at = features; *at; at++) {
		bool starts_term = at == features || (!depth && strchr("&,", at[-1]));

		if (starts_term && strncmp(at, term, length) == 0 && strchr("&,", at[length])) {
			is_included = true;
			at += length - 1;
		} else if (*at == '(' || *at == '[') {
			depth++;
		} else if (*at == ')' || *at == ']') {
			depth--;
		} else if (*at == '|' && depth <= 0) {
			is_included = false;
		}
	}
	return is_included;
}

static long license_count(const char *after_name)
{
	return *after_name == ':' ? strtol(after_name + 1, NULL, 10) : 1;
}

static bool licenses_include(const char *licenses, const char *license)
{
	size_t name_length = strcspn(license, ":"), length;
	const char *item;

	while ((item = sfit_next_item(&licenses, &length)))
		if (strcspn(item, ":,") == name_length &&
		    strncmp(item, license, name_length) == 0 && !memchr(item, '|', length) &&
		    license_count(item + name_length) >= license_count(license + name_length))
			return true;
	return false;
}

bool sfit_word_includes(enum sfit_field field, const char *word, const char *addition)
{
	if (!word)
		return false;
	return (field == SFIT_LICENSES ? licenses_include : features_include)(word, addition);
}

static const char *append(struct sfit_pass *pass, enum sfit_field field, const char *word,
			  const char *addition)
{
	struct sfit_pool *pool = &pass->decision->verdict->pool;

	if (!word)
		return addition;
	if (field == SFIT_LICENSES)
		return sfit_pool_printf(pool, "%s,%s", word, addition);
	// Slurm takes no nested parentheses, and reading from the left it needs none.
	if (strchr(word, '|') && !strpbrk(word, "([*"))
		return sfit_pool_printf(pool, "(%s)&%s", word, addition);
	return sfit_pool_printf(pool, "%s&%s", word, addition);
}

void sfit_refresh_word(struct sfit_pass *pass, enum sfit_field field)
{
	const char *word = sfit_job_word(pass->asked, field);
	const struct sfit_values *source = NULL;

	if (pass->mode != SFIT_SUBMIT)
		return;
	if (sfit_job_has(&pass->sets.job, field))
		source = &pass->sets;
	else if (!word && sfit_job_has(&pass->defaults.job, field))
		source = &pass->defaults;
	if (source) {
		word = source->job.value[field].word;
		pass->changed_by[field] = source->by[field];
	}
	for (size_t i = 0; pass->listed_kinds & 1U << SFIT_ADD && i < pass->listed_count &&
			   sfit_spend(pass->decision, 2);
	     i++) {
		const struct sfit_setting *add = pass->listed[i];

		if (add->kind != SFIT_ADD || add->field != field)
			continue;
		if (word && !sfit_spend_on_text(&pass->decision->question->effort, word, 15))
			break;
		if (!sfit_word_includes(field, word, add->text)) {
			word = append(pass, field, word, add->text);
			pass->changed_by[field] = add;
		}
	}
	sfit_job_set_word(&pass->job, field, word);
	pass->has_subject &= ~SFIT_BIT(field);
}

static const char *word_for_text(struct sfit_pass *pass, enum sfit_field field)
{
	const char *word =
		field == SFIT_GRES ? sfit_job_word(&pass->job, field) : sfit_seen_word(pass, field);

	return word ? word : "";
}

static void add_value(struct sfit_text *text, struct sfit_pass *pass, enum sfit_field field)
{
	if (SFIT_BIT(field) & SFIT_WORD_FIELDS) {
		sfit_text_add(text, word_for_text(pass, field));
	} else if (sfit_fields[field].type == SFIT_TYPE_FLAG) {
		sfit_settle(pass);
		bool is_on = field == SFIT_ALL_MEMORY ? sfit_wants_all_memory(&pass->job)
						      : sfit_job_amount(&pass->job, field, 0);

		sfit_text_add(text, sfit_field_format(field, is_on).text);
	} else {
		struct sfit_ratio value = sfit_seen_amount(pass, field);

		if (value.per && value.total != SFIT_UNLIMITED)
			sfit_text_printf(text, "%" PRId64, value.total / value.per);
	}
}

// NULL if it needs the owner's name and that is unknown.
const char *sfit_expand(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	const char *at = setting->text, *start, *rest;
	struct sfit_text text = {0};
	enum sfit_field field;

	for (;
	     sfit_spend(pass->decision, 500) && (start = sfit_find_placeholder(at, &field, &rest));
	     at = rest) {
		if (field == SFIT_USER && !sfit_job_has(&pass->job, field)) {
			sfit_add_fault(pass, (struct sfit_fault){.kind = SFIT_FAULT_NO_USER,
								 .field = field,
								 .setting = setting});
			sfit_text_free(&text);
			return NULL;
		}
		sfit_text_add_bytes(&text, at, start - at);
		add_value(&text, pass, field);
		sfit_spend(pass->decision, (int64_t)text.length);
	}
	sfit_text_add(&text, at);
	return sfit_pool_take(&pass->decision->verdict->pool, &text);
}

// As people read it: "4G" and "04:00:00", not "4096" and "240".
static void add_readable_value(struct sfit_text *text, struct sfit_pass *pass,
			       enum sfit_field field)
{
	enum sfit_field_type type = sfit_fields[field].type;

	if (type == SFIT_TYPE_WORD) {
		sfit_add_users_text(text, word_for_text(pass, field));
	} else if (type == SFIT_TYPE_FLAG) {
		add_value(text, pass, field);
	} else {
		struct sfit_ratio value = sfit_seen_amount(pass, field);

		if (value.total == SFIT_UNLIMITED && value.per)
			sfit_text_add(text, "unlimited");
		else if (value.per)
			sfit_text_add(text, sfit_field_format(
						    field, value.total < 0 ? value.total
									   : sfit_share(value.total,
											value.per))
						    .text);
	}
}

const char *sfit_message_text(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	const char *at = setting->text, *start, *rest;
	struct sfit_text text = {0};
	enum sfit_field field;

	if (!setting->has_placeholders)
		return setting->text;
	for (; sfit_spend(pass->decision, 1500) &&
	       (start = sfit_find_message_placeholder(at, &field, &rest));
	     at = rest) {
		sfit_text_add_bytes(&text, at, start - at);
		add_readable_value(&text, pass, field);
	}
	sfit_text_add(&text, at);
	return sfit_pool_take(&pass->decision->verdict->pool, &text);
}
