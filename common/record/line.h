// SPDX-License-Identifier: GPL-2.0-or-later
// The syntax shared by the record, the node report and the tally: one line, with a version word and
// then key=value words. Numbers are plain decimals, whatever the locale.
#pragma once

#include "common/base/span.h"
#include "common/record/record.h"

struct sfit_unit {
	const char *suffix;
	unsigned decimals;
};

// How the record writes each enum sfit_figure_unit.
extern const struct sfit_unit sfit_record_units[];

// A double within some struct. A table of these ends with {0}.
struct sfit_key {
	const char *key;
	size_t offset;
	struct sfit_unit unit;
};

// clang-format off
// The key of a figure in a node's struct. One whose `key` is empty is never written.
#define SFIT_NODE_KEY(type, member, key, unit, decimals) \
	{key, offsetof(type, member), {"", SFIT_UNIT_##unit > SFIT_UNIT_SIZE ? (decimals) : 0}},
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

// " accuracy=exact", if it is known; and back, where a word from a later release is unknown.
void sfit_accuracy_add(struct sfit_text *line, enum sfit_accuracy accuracy);
enum sfit_accuracy sfit_accuracy_parse(struct sfit_span name);

// N if the line's first word is `format` followed by the number N; otherwise 0.
unsigned sfit_line_version(struct sfit_span line, const char *format);

struct sfit_syntax {
	const char *format; // the first word, without its version, which is 1
	size_t max_length;
	// Returns false for a bad value, and true for a key that it does not know.
	bool (*take)(struct sfit_span key, struct sfit_span value, void *object);
};

// Hands each word to `syntax->take`. White space may end the line.
enum sfit_record_status sfit_line_parse(const struct sfit_syntax *syntax, struct sfit_span line,
					void *object, struct sfit_text *why);
