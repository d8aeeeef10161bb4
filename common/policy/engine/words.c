// SPDX-License-Identifier: GPL-2.0-or-later
// Applies `default`, `set` and `add` to the text fields of a job.
#include "common/policy/engine/pass.h"

#include <stdlib.h>
#include <string.h>

// Slurm reads features from left to right, so a term is required unless a | comes after it.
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

	if (!word)
		return addition;
	if (field == SFIT_LICENSES)
		return sfit_phrase(pass, "%s,%s", word, addition);
	// Slurm refuses nested parentheses. It reads from the left, so the result is the same
	// without.
	if (strchr(word, '|') && !strpbrk(word, "([*"))
		return sfit_phrase(pass, "(%s)&%s", word, addition);
	return sfit_phrase(pass, "%s&%s", word, addition);
}

void sfit_refresh_word(struct sfit_pass *pass, enum sfit_field field)
{
	const char *word = sfit_job_word(pass->asked, field);
	const struct sfit_values *source = NULL;

	if (pass->mode != SFIT_SUBMIT)
		return;
	if (sfit_job_has(&pass->terms.sets.job, field))
		source = &pass->terms.sets;
	else if (!word && sfit_job_has(&pass->terms.defaults.job, field))
		source = &pass->terms.defaults;
	if (source) {
		word = source->job.value[field].word;
		pass->changed_by[field] = source->by[field];
	}
	for (size_t i = 0; pass->terms.listed_kinds & 1U << SFIT_ADD &&
			   i < pass->terms.listed_count && sfit_spend(pass->decision, 2);
	     i++) {
		const struct sfit_setting *add = pass->terms.listed[i];

		if (add->kind != SFIT_ADD || add->field != field)
			continue;
		if (word && !sfit_spend_on_text(pass->effort, word, 15))
			break;
		if (!sfit_word_includes(field, word, add->text)) {
			word = append(pass, field, word, add->text);
			pass->changed_by[field] = add;
		}
	}
	sfit_job_set_word(&pass->job, field, word);
	pass->has_word &= ~SFIT_BIT(field);
}
