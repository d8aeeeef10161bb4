// SPDX-License-Identifier: GPL-2.0-or-later
// Applies `default`, `set` and `add` to the text fields of a job.
#include "common/policy/engine/pass.h"
#include "common/policy/job/hosts.h"
#include "common/policy/job/licenses.h"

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

static bool licenses_include(struct sfit_pass *pass, const char *licenses, const char *license)
{
	struct sfit_pattern name =
		sfit_pattern_of(sfit_pool_copy(pass->pool, license, strcspn(license, ":=")), false);
	const struct sfit_patterns names = {&name, 1};

	return !strchr(licenses, '|') && sfit_count_licenses(&names, licenses, pass->effort) >=
						 sfit_count_licenses(&names, license, pass->effort);
}

// Slurm sorts a job's hosts, merges their ranges and drops repeats. So a new job can do with a
// repeat, and only an update needs the hosts compared. Lists too long for that count as different.
static bool hosts_include(struct sfit_pass *pass, const char *hosts, const char *addition)
{
	const char *at = strstr(hosts, addition);

	if (at && (at == hosts || at[-1] == ',') && strchr(",", at[strlen(addition)]))
		return true;
	if (pass->mode == SFIT_SUBMIT)
		return false;
	int64_t allowed = *pass->effort / 8, left = allowed;
	bool includes = sfit_hosts_include(hosts, addition, pass->pool, &left);

	sfit_spend(pass->decision, allowed - left);
	return includes;
}

bool sfit_word_includes(struct sfit_pass *pass, enum sfit_field field, const char *word,
			const char *addition)
{
	if (!word)
		return false;
	if (field == SFIT_LICENSES)
		return licenses_include(pass, word, addition);
	return field == SFIT_EXCLUDE ? hosts_include(pass, word, addition)
				     : features_include(word, addition);
}

bool sfit_is_only_for_batch(const struct sfit_pass *pass, enum sfit_field field)
{
	return SFIT_BIT(field) & SFIT_LOG_FILES && sfit_asked(pass->asked, SFIT_INTERACTIVE);
}

static const char *append(struct sfit_pass *pass, enum sfit_field field, const char *word,
			  const char *addition)
{
	if (!word)
		return addition;
	if (field == SFIT_LICENSES || field == SFIT_EXCLUDE)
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

	if (pass->mode != SFIT_SUBMIT || sfit_is_only_for_batch(pass, field))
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
		if (!sfit_word_includes(pass, field, word, add->text)) {
			word = append(pass, field, word, add->text);
			pass->changed_by[field] = add;
		}
	}
	sfit_job_set_word(&pass->job, field, word);
	pass->has_word &= ~SFIT_BIT(field);
	if (field == SFIT_ACCOUNT) // which has its own default QOS
		pass->has_word &= ~SFIT_BIT(SFIT_QOS);
}
