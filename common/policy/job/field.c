// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/field.h"

#include "common/util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Slurm keeps the top values of each width for "unset" and "unlimited".
#define MAX_16 (UINT16_MAX - 2)
#define MAX_32 (INT64_C(0xffffffff) - 2)
#define MAX_NICE (INT32_MAX - 2)
#define MAX_HOURS (INT64_C(1) << 40)
#define MAX_MIB (INT64_C(1) << 43)

#define TESTED SFIT_IN_POLICY
#define SET (SFIT_IN_POLICY | SFIT_SETTABLE)
#define FACT (SFIT_IN_POLICY | SFIT_NOT_OPTION)
#define KEPT SFIT_CLIENT_KEEPS
#define LIST SFIT_IS_LIST
#define ADDED SFIT_APPENDABLE
#define ANY_CASE SFIT_IGNORES_CASE
#define NAME(field, name, option, type, traits, ...) (SFIT_IN_POLICY & (traits)) ? (name) : NULL,
#define ROW(field, name, option, type, ...) {name, option, SFIT_TYPE_##type, __VA_ARGS__},

const struct sfit_field_info sfit_fields[SFIT_FIELD_COUNT] = {SFIT_FIELDS(ROW)};
const char *const sfit_field_names[SFIT_NAME_COUNT] = {SFIT_FIELDS(NAME) "memory", "tasks"};

bool sfit_name_is(const char *key, const char *name)
{
	for (; *key && *name; key++, name++)
		if (tolower((unsigned char)*key) != *name &&
		    !(strchr("-_", *key) && strchr("-_", *name)))
			return false;
	return !*key && !*name;
}

enum sfit_field sfit_field_find(const char *name)
{
	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++)
		if (sfit_field_names[field] && sfit_name_is(name, sfit_field_names[field]))
			return field;
	return SFIT_NO_FIELD;
}

uint64_t sfit_fields_with(unsigned traits)
{
	uint64_t set = 0;

	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++)
		if ((sfit_fields[field].traits & traits) == traits)
			set |= SFIT_BIT(field);
	return set;
}

uint64_t sfit_rival_spellings(enum sfit_field field)
{
	static const uint64_t rivals[] = {
		SFIT_MEMORY_FAMILY,
		SFIT_GPU_FAMILY,
		SFIT_BIT(SFIT_CPUS_PER_TASK) | SFIT_BIT(SFIT_CPUS_PER_GPU),
	};

	for (size_t i = 0; i < SFIT_COUNT(rivals); i++)
		if (rivals[i] & SFIT_BIT(field))
			return rivals[i] & ~SFIT_BIT(field);
	return 0;
}

static const char *parse_flag(const char *text, int64_t *flag)
{
	static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

	for (size_t i = 0; i < SFIT_COUNT(words); i++) {
		if (sfit_name_is(text, words[i])) {
			*flag = (int64_t)(i % 2);
			return NULL;
		}
	}
	return "is neither true nor false";
}

const char *sfit_field_parse(enum sfit_field field, const char *text, int64_t *amount)
{
	const struct sfit_field_info *info = &sfit_fields[field];
	const char *fault;

	if (info->type == SFIT_TYPE_FLAG)
		return parse_flag(text, amount);
	if (info->type == SFIT_TYPE_TIME)
		fault = sfit_parse_time(text, amount);
	else if (info->type == SFIT_TYPE_SIZE)
		fault = sfit_parse_size(text, amount);
	else
		fault = sfit_parse_integer(text, amount);
	if (fault || *amount == SFIT_UNLIMITED)
		return fault;
	if (*amount < 0 && field != SFIT_NICE)
		return "is negative";
	if (*amount > info->largest || *amount < -info->largest)
		return "is too large";
	return NULL;
}

struct sfit_label sfit_field_format(enum sfit_field field, int64_t amount)
{
	struct sfit_label label;

	switch (sfit_fields[field].type) {
	case SFIT_TYPE_TIME:
		return sfit_format_time(amount);
	case SFIT_TYPE_SIZE:
		return amount ? sfit_format_size(amount) : (struct sfit_label){"0"};
	case SFIT_TYPE_FLAG:
		return amount ? (struct sfit_label){"true"} : (struct sfit_label){"false"};
	default:
		snprintf(label.text, sizeof(label.text), "%" PRId64, amount);
		return label;
	}
}
