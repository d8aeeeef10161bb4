// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/request/mail.h"

#include "common/policy/job/pattern.h"
#include "common/policy/request/release.h"

#include <strings.h>

#define TYPES(X)                                                                                   \
	X("BEGIN", MAIL_JOB_BEGIN)                                                                 \
	X("END", MAIL_JOB_END)                                                                     \
	X("FAIL", MAIL_JOB_FAIL)                                                                   \
	X("REQUEUE", MAIL_JOB_REQUEUE)                                                             \
	X("INVALID_DEPEND", MAIL_INVALID_DEPEND)                                                   \
	X("STAGE_OUT", MAIL_JOB_STAGE_OUT)                                                         \
	X("TIME_LIMIT", MAIL_JOB_TIME100)                                                          \
	X("TIME_LIMIT_90", MAIL_JOB_TIME90)                                                        \
	X("TIME_LIMIT_80", MAIL_JOB_TIME80)                                                        \
	X("TIME_LIMIT_50", MAIL_JOB_TIME50)                                                        \
	X("ARRAY_TASKS", MAIL_ARRAY_TASKS)
#define ALL                                                                                        \
	(MAIL_JOB_BEGIN | MAIL_JOB_END | MAIL_JOB_FAIL | MAIL_JOB_REQUEUE | MAIL_INVALID_DEPEND |  \
	 MAIL_JOB_STAGE_OUT)
#define NAME(name, bit) name,
#define BIT(name, bit) bit,

const char *const sfit_mail_type_names[] = {TYPES(NAME)};
static const uint16_t type_bits[] = {TYPES(BIT)};

static bool is_named(const char *item, size_t length, const char *name)
{
	return strlen(name) == length && strncasecmp(item, name, length) == 0;
}

uint16_t sfit_mail_type_bits(const char *list)
{
	uint16_t bits = 0;
	const char *item;
	size_t length;

	while ((item = sfit_next_item(&list, &length))) {
		if (is_named(item, length, "NONE"))
			return 0;
		if (is_named(item, length, "ALL"))
			bits |= ALL;
		for (size_t i = 0; i < SFIT_MAIL_TYPE_COUNT; i++)
			if (is_named(item, length, sfit_mail_type_names[i]))
				bits |= type_bits[i];
	}
	return bits ? bits : INFINITE16;
}

const char *sfit_mail_type_word(uint16_t bits, struct sfit_pool *pool)
{
	struct sfit_text word = {0};

	if (!bits || bits == NO_VAL16)
		return "";
	for (size_t i = 0; i < SFIT_MAIL_TYPE_COUNT; i++) {
		if (bits & type_bits[i]) {
			sfit_text_add(&word, word.length ? "," : "");
			sfit_text_add(&word, sfit_mail_type_names[i]);
		}
	}
	return sfit_pool_take(pool, &word);
}
