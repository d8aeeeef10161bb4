// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/line.h"

#include <inttypes.h>
#include <string.h>

#define MAX_DIGITS 18

void sfit_number_add(struct sfit_text *line, double value, struct sfit_unit unit)
{
	uint64_t scale = (uint64_t)pow(10, unit.decimals);
	double scaled = round(value * (double)scale);

	if (!(scaled >= 0 && scaled < pow(10, MAX_DIGITS))) {
		sfit_text_add(line, "-");
		return;
	}
	sfit_text_printf(line, "%" PRIu64, (uint64_t)scaled / scale);
	if (unit.decimals)
		sfit_text_printf(line, ".%0*" PRIu64, (int)unit.decimals, (uint64_t)scaled % scale);
	sfit_text_add(line, unit.suffix);
}

static bool append_digits(struct sfit_span digits, uint64_t *number)
{
	for (size_t i = 0; i < digits.length; i++) {
		if (digits.start[i] < '0' || digits.start[i] > '9')
			return false;
		*number = *number * 10 + (uint64_t)(digits.start[i] - '0');
	}
	return true;
}

bool sfit_number_parse(struct sfit_span text, struct sfit_unit unit, double *value)
{
	size_t suffix_length = strlen(unit.suffix);
	struct sfit_span whole;
	uint64_t number = 0;

	*value = NAN;
	if (sfit_span_is(text, "-"))
		return true;
	if (text.length <= suffix_length)
		return false;
	text.length -= suffix_length;
	if (memcmp(text.start + text.length, unit.suffix, suffix_length) != 0)
		return false;
	whole = sfit_span_cut(&text, '.');
	if (!whole.length || whole.length + text.length > MAX_DIGITS ||
	    !append_digits(whole, &number) || !append_digits(text, &number))
		return false;
	*value = (double)number / pow(10, (double)text.length);
	return true;
}

void sfit_parts_add(struct sfit_text *line, const double *parts, const struct sfit_unit *units,
		    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		sfit_text_add(line, i ? "/" : "");
		sfit_number_add(line, parts[i], units[i]);
	}
}

bool sfit_parts_parse(struct sfit_span value, double *parts, const struct sfit_unit *units,
		      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		parts[i] = NAN;
		if (value.length &&
		    !sfit_number_parse(sfit_span_cut(&value, '/'), units[i], &parts[i]))
			return false;
	}
	return true;
}

void sfit_word_add(struct sfit_text *line, const char *key, double value, struct sfit_unit unit)
{
	if (*key && isfinite(value)) {
		sfit_text_printf(line, " %s=", key);
		sfit_number_add(line, value, unit);
	}
}

static double get_member(const struct sfit_key *key, const void *object)
{
	const void *member = (const char *)object + key->offset;

	if (key->type == SFIT_KEY_BOOLEAN)
		return *(const bool *)member ? 1 : NAN;
	if (key->type == SFIT_KEY_INTEGER)
		return *(const int64_t *)member < 0 ? NAN : (double)*(const int64_t *)member;
	return *(const double *)member;
}

static void set_member(const struct sfit_key *key, void *object, double value)
{
	void *member = (char *)object + key->offset;

	if (key->type == SFIT_KEY_BOOLEAN)
		*(bool *)member = value > 0;
	else if (key->type == SFIT_KEY_INTEGER)
		*(int64_t *)member = isnan(value) ? -1 : (int64_t)value;
	else
		*(double *)member = value;
}

void sfit_keys_clear(const struct sfit_key *table, void *object)
{
	for (; table->key; table++)
		set_member(table, object, NAN);
}

void sfit_keys_add(struct sfit_text *line, const struct sfit_key *table, const void *object)
{
	for (; table->key; table++)
		sfit_word_add(line, table->key, get_member(table, object),
			      (struct sfit_unit){"", table->decimals});
}

bool sfit_keys_parse(const struct sfit_key *table, struct sfit_span key, struct sfit_span value,
		     void *object)
{
	double number;

	// Tallies are read at every sample, so compare the first letter before the whole key.
	while (table->key &&
	       !(key.length && *key.start == *table->key && sfit_span_is(key, table->key)))
		table++;
	if (!table->key)
		return true;
	if (!sfit_number_parse(value, (struct sfit_unit){"", 0}, &number))
		return false;
	set_member(table, object, number);
	return true;
}

unsigned sfit_line_version(struct sfit_span line, const char *format)
{
	struct sfit_span word = sfit_span_cut(&line, ' ');
	uint64_t version = 0;

	if (!sfit_span_skip(&word, format) || word.length > 4 || !append_digits(word, &version))
		return 0;
	return (unsigned)version;
}

static bool take_words(const struct sfit_syntax *syntax, struct sfit_span line, void *object,
		       struct sfit_text *why)
{
	if (line.length > syntax->max_length)
		return sfit_fail(why, "it is longer than %zu bytes", syntax->max_length);
	for (size_t i = 0; i < line.length; i++)
		if (line.start[i] < ' ' || line.start[i] > '~')
			return sfit_fail(why, "byte %zu is not printable ASCII", i + 1);

	sfit_span_cut(&line, ' ');
	while (line.length) {
		struct sfit_span word = sfit_span_cut(&line, ' ');
		struct sfit_span value = word;
		struct sfit_span key = sfit_span_cut(&value, '=');

		if (word.length &&
		    (!key.length || !value.length || !syntax->take(key, value, object)))
			return sfit_fail(why, "cannot read \"%.*s\"",
					 word.length < 60 ? (int)word.length : 60, word.start);
	}
	return true;
}

enum sfit_line_status sfit_line_parse(const struct sfit_syntax *syntax, struct sfit_span line,
				      void *object, struct sfit_text *why)
{
	unsigned version;

	line = sfit_span_trim(line);
	version = sfit_line_version(line, syntax->format);
	if (!version)
		return SFIT_LINE_ABSENT;
	if (version > 1) {
		sfit_fail(why, "its format is %s%u, and this release reads %s1", syntax->format,
			  version, syntax->format);
		return SFIT_LINE_NEWER;
	}
	return take_words(syntax, line, object, why) ? SFIT_LINE_OK : SFIT_LINE_DAMAGED;
}

struct keyed_object {
	const struct sfit_key *table;
	void *object;
};

static bool take_key(struct sfit_span key, struct sfit_span value, void *context)
{
	const struct keyed_object *keyed = context;

	return sfit_keys_parse(keyed->table, key, value, keyed->object);
}

bool sfit_keys_read(struct sfit_span line, const char *format, size_t max_length,
		    const struct sfit_key *table, void *object)
{
	return sfit_line_parse(&(struct sfit_syntax){format, max_length, take_key}, line,
			       &(struct keyed_object){table, object}, NULL) == SFIT_LINE_OK;
}
