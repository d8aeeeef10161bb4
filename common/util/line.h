// SPDX-License-Identifier: GPL-2.0-or-later
// The syntax of most data that sfit stores or sends: one line, with a version word and then
// key=value words. Numbers are plain decimals, whatever the locale.
#pragma once

#include "common/util/span.h"
#include "common/util/text.h"

#include <math.h>
#include <stdint.h>

struct sfit_unit {
	const char *suffix;
	unsigned decimals;
};

// A key that a line lacks reads as NAN, -1 or false, and is not written with that value.
enum sfit_key_type { SFIT_KEY_DOUBLE, SFIT_KEY_INTEGER, SFIT_KEY_BOOLEAN };

// A member of some struct. A table of these ends with {0}. A key that is "" is never written.
struct sfit_key {
	const char *key;
	size_t offset;
	enum sfit_key_type type;
	unsigned decimals;
};

// clang-format off
// A row of such a table, for a member that is a double, an int64_t or a bool.
#define SFIT_KEY_AS(key, type, member, decimals) \
	{key, offsetof(type, member), \
	 _Generic(((type *)0)->member, \
		  double: SFIT_KEY_DOUBLE, int64_t: SFIT_KEY_INTEGER, bool: SFIT_KEY_BOOLEAN), \
	 decimals}
#define SFIT_KEY(type, member) SFIT_KEY_AS(#member, type, member, 0)
// clang-format on

// Adds "-" for a value that is unknown, negative or of more than 18 digits.
void sfit_number_add(struct sfit_text *line, double value, struct sfit_unit unit);

// Takes "-" as unknown, and any number of decimals.
bool sfit_number_parse(struct sfit_span text, struct sfit_unit unit, double *value);

// Numbers with slashes between them. Reading skips further parts, and takes missing ones as
// unknown.
void sfit_parts_add(struct sfit_text *line, const double *parts, const struct sfit_unit *units,
		    size_t count);
bool sfit_parts_parse(struct sfit_span value, double *parts, const struct sfit_unit *units,
		      size_t count);

void sfit_keys_clear(const struct sfit_key *table, void *object);

// Adds " key=value" if the value is known; and the same for each row of a table.
void sfit_word_add(struct sfit_text *line, const char *key, double value, struct sfit_unit unit);
void sfit_keys_add(struct sfit_text *line, const struct sfit_key *table, const void *object);

// Reads the figure if the table has `key`, and otherwise does nothing. False for a bad value.
bool sfit_keys_parse(const struct sfit_key *table, struct sfit_span key, struct sfit_span value,
		     void *object);

// N if the line's first word is `format` followed by the number N; otherwise 0.
unsigned sfit_line_version(struct sfit_span line, const char *format);

enum sfit_line_status {
	SFIT_LINE_ABSENT, // the line is of another format
	SFIT_LINE_OK,
	SFIT_LINE_NO_DATA, // JS1:Short or JS1:None
	SFIT_LINE_DAMAGED,
	SFIT_LINE_NEWER, // sfit2 and so on
};

struct sfit_syntax {
	const char *format; // the first word, without its version, which is 1
	size_t max_length;
	// Returns false for a bad value, and true for a key that it does not know.
	bool (*take)(struct sfit_span key, struct sfit_span value, void *object);
};

// Hands each word to `syntax->take`. White space may end the line.
enum sfit_line_status sfit_line_parse(const struct sfit_syntax *syntax, struct sfit_span line,
				      void *object, struct sfit_text *why);

// Reads a line of which only the keys of one table matter. The rest is as in sfit_syntax.
bool sfit_keys_read(struct sfit_span line, const char *format, size_t max_length,
		    const struct sfit_key *table, void *object);
