// SPDX-License-Identifier: GPL-2.0-or-later
// Fills in ${field}, in values and in messages.
#include "common/policy/engine/pass.h"

#include <inttypes.h>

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
		sfit_rewrite_job(pass);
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
			sfit_text_add(text,
				      sfit_field_format(field, value.total < 0
								       ? value.total
								       : sfit_divide_up(value.total,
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
