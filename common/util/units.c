// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/units.h"

#include "common/util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MINUTE INT64_C(60)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char too_large[] = "is too large";
static const char not_a_time[] = "is not a time; write it like 90m, 4h, 7d, 12:00:00 or 2-00:00:00";
static const char not_a_size[] = "is not a size; write it like 500M, 4G or 1.5T";

struct decimal {
	int64_t whole;
	const char *decimals;
	size_t places;
};

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static bool is_only(const char *text, const char *word)
{
	size_t length = strlen(word);

	return strncasecmp(text, word, length) == 0 && !*skip_blanks(text + length);
}

// Too many digits give SFIT_UNLIMITED, so one check of the final result finds any overflow.
static bool read_digits(const char **at, int64_t *value)
{
	if (!isdigit((unsigned char)**at))
		return false;
	*value = strtoll(*at, (char **)at, 10);
	return true;
}

static bool read_decimal(const char **at, struct decimal *number)
{
	*number = (struct decimal){0};
	if (!read_digits(at, &number->whole) && !(**at == '.' && isdigit((unsigned char)(*at)[1])))
		return false;
	if (**at != '.')
		return true;
	number->decimals = *at + 1;
	number->places = strspn(number->decimals, "0123456789");
	*at += 1 + number->places;
	return true;
}

// Digit by digit from the last, which is exact and cannot overflow.
static int64_t times_unit(struct decimal number, int64_t unit)
{
	int64_t part = 0;

	for (size_t i = number.places; i--;)
		part = sfit_divide_up(part + (number.decimals[i] - '0') * unit, 10);
	return sfit_plus(sfit_times(number.whole, unit), part);
}

// "1,500" is one and a half to some people and fifteen hundred to others.
static const char *comma_fault(const char *text)
{
	const char *comma = strchr(text, ',');

	if (comma && comma > text && isdigit((unsigned char)comma[-1]) &&
	    isdigit((unsigned char)comma[1]))
		return "has a comma; write decimals with a point, and no separator for thousands";
	return NULL;
}

static const char *common_fault(const char *text)
{
	if (!*text)
		return "is empty";
	if (*text == '-' && isdigit((unsigned char)text[1]))
		return "is negative";
	return comma_fault(text);
}

// M:S, H:M:S, D-H, D-H:M or D-H:M:S.
static bool read_clock(const char *at, int64_t *seconds)
{
	static const int64_t units[] = {HOUR, MINUTE, 1};
	int64_t parts[3];
	size_t count = 1, first_unit = 0;

	*seconds = 0;
	if (!read_digits(&at, &parts[0]))
		return false;
	bool has_days = *at == '-';

	if (has_days) {
		*seconds = sfit_times(parts[0], DAY);
		at++;
		if (!read_digits(&at, &parts[0]))
			return false;
	}
	while (*at == ':' && count < SFIT_COUNT(parts)) {
		at++;
		if (!read_digits(&at, &parts[count++]))
			return false;
	}
	if (!has_days && count == 2)
		first_unit = 1;
	for (size_t i = 0; i < count; i++)
		*seconds = sfit_plus(sfit_times(parts[i], units[first_unit + i]), *seconds);
	return !*skip_blanks(at);
}

static int64_t time_unit(const char *word, size_t length)
{
	static const struct {
		int64_t seconds;
		const char *names[5];
	} units[] = {
		{1, {"s", "sec", "secs", "second", "seconds"}},
		{MINUTE, {"m", "min", "mins", "minute", "minutes"}},
		{HOUR, {"h", "hr", "hrs", "hour", "hours"}},
		{DAY, {"d", "day", "days"}},
		{7 * DAY, {"w", "week", "weeks"}},
	};

	for (size_t i = 0; i < SFIT_COUNT(units); i++)
		for (size_t k = 0; k < SFIT_COUNT(units[i].names) && units[i].names[k]; k++)
			if (is_word(word, length, units[i].names[k]))
				return units[i].seconds;
	return 0;
}

// A bare number of minutes, or numbers with units from the largest down.
static bool read_units(const char *at, int64_t *seconds)
{
	int64_t previous = SFIT_UNLIMITED;
	struct decimal number;

	*seconds = 0;
	while (*at) {
		if (!read_decimal(&at, &number))
			return false;
		at = skip_blanks(at);
		size_t length = strspn(at, LETTERS);
		bool is_bare = !*at && previous == SFIT_UNLIMITED;
		int64_t unit = is_bare ? MINUTE : time_unit(at, length);

		if (!unit || unit >= previous)
			return false;
		*seconds = sfit_plus(times_unit(number, unit), *seconds);
		previous = unit;
		at = skip_blanks(at + length);
	}
	return true;
}

const char *sfit_parse_time(const char *text, int64_t *minutes)
{
	int64_t seconds;

	text = skip_blanks(text);
	if (is_only(text, "unlimited") || is_only(text, "infinite") || is_only(text, "-1")) {
		*minutes = SFIT_UNLIMITED;
		return NULL;
	}
	if (common_fault(text))
		return common_fault(text);
	if (!(strpbrk(text, ":-") ? read_clock : read_units)(text, &seconds))
		return not_a_time;
	if (seconds == SFIT_UNLIMITED)
		return too_large;
	*minutes = sfit_divide_up(seconds, MINUTE);
	return NULL;
}

const char *sfit_parse_size(const char *text, int64_t *mib)
{
	static const char prefixes[] = "kKmMgGtTpP";
	struct decimal number;
	int64_t unit_kib = 1024;

	text = skip_blanks(text);
	if (common_fault(text))
		return common_fault(text);
	if (!read_decimal(&text, &number))
		return not_a_size;
	text = skip_blanks(text);
	if (*text) {
		const char *prefix = strchr(prefixes, *text++);

		if (!prefix || !(is_only(text, "") || is_only(text, "b") || is_only(text, "ib")))
			return not_a_size;
		unit_kib = INT64_C(1) << (10 * ((prefix - prefixes) / 2));
	}
	int64_t kib = times_unit(number, unit_kib);

	if (kib == SFIT_UNLIMITED)
		return too_large;
	*mib = sfit_divide_up(kib, 1024);
	return NULL;
}

const char *sfit_parse_integer(const char *text, int64_t *value)
{
	struct decimal number;

	text = skip_blanks(text);
	bool is_negative = *text == '-';

	if (!*text)
		return "is empty";
	if (comma_fault(text))
		return comma_fault(text);
	text += *text == '-' || *text == '+';
	if (!read_decimal(&text, &number) || times_unit(number, 1) != number.whole ||
	    *skip_blanks(text))
		return "is not a whole number";
	if (number.whole == SFIT_UNLIMITED)
		return too_large;
	*value = is_negative ? -number.whole : number.whole;
	return NULL;
}

struct sfit_label sfit_format_time(int64_t minutes)
{
	struct sfit_label label = {"UNLIMITED"};
	int hours = (int)(minutes / 60 % 24), rest = (int)(minutes % 60);

	if (minutes == SFIT_UNLIMITED)
		return label;
	if (minutes >= 1440)
		snprintf(label.text, sizeof(label.text), "%" PRId64 "-%02d:%02d:00", minutes / 1440,
			 hours, rest);
	else
		snprintf(label.text, sizeof(label.text), "%02d:%02d:00", hours, rest);
	return label;
}

struct sfit_label sfit_format_duration(int64_t minutes)
{
	struct sfit_label label = {"unlimited"};
	int64_t parts[] = {minutes / 1440, minutes / 60 % 24, minutes % 60};
	size_t length = 0;

	if (minutes == SFIT_UNLIMITED)
		return label;
	for (size_t i = 0; i < SFIT_COUNT(parts); i++)
		if (parts[i] || (i == 2 && !length))
			length += snprintf(label.text + length, sizeof(label.text) - length,
					   "%" PRId64 "%c", parts[i], "dhm"[i]);
	return label;
}

struct sfit_label sfit_format_size(int64_t mib)
{
	struct sfit_label label;
	const char *unit = "MGT";

	for (; mib && mib % 1024 == 0 && unit[1]; unit++)
		mib /= 1024;
	snprintf(label.text, sizeof(label.text), "%" PRId64 "%c", mib, *unit);
	return label;
}
