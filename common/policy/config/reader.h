// SPDX-License-Identifier: GPL-2.0-or-later
// What the parts of the config reader share. Each part reports its mistakes, leaves out what it
// could not read, and goes on, so that one run finds them all.
#pragma once

#include "common/policy/config/files.h"
#include "common/policy/config/tree.h"
#include "common/policy/model.h"

#define SFIT_PARTITIONS_MAX 5000 // names and globs in all blocks
#define SFIT_VARIABLES_MAX 200	 // in one `env`

struct sfit_reader {
	struct sfit_policy *policy;
	struct sfit_findings *findings;
	int64_t effort;		  // what is left for comparing blocks with each other
	struct sfit_pool scratch; // for the tree, and texts that do not outlive the reading

	// For parts.c.
	struct sfit_files *files;
	bool was_in_force; // perhaps under an earlier release
	struct sfit_used_file *used;
	size_t used_count, values;
};

#define sfit_mistake(reader, line, ...)                                                            \
	sfit_findings_add((reader)->findings, line, false, __VA_ARGS__)
#define sfit_caution(reader, line, ...)                                                            \
	sfit_findings_add((reader)->findings, line, true, __VA_ARGS__)

// Allocates an array that lives as long as the policy.
#define SFIT_KEEP(reader, array, count)                                                            \
	((array) = sfit_pool_array(&(reader)->policy->pool, count, sizeof(*(array))))

// Adds an item to an array that lives as long as the policy; see SFIT_APPEND.
#define SFIT_ADD_TO(reader, ...) SFIT_APPEND(&(reader)->policy->pool, __VA_ARGS__)

// reader.c
// Copies a text into the policy's pool.
const char *sfit_keep_text(struct sfit_reader *reader, const char *text);

// The same, on one line, without control characters and without blanks at the ends.
const char *sfit_keep_line(struct sfit_reader *reader, const char *text);

// The name of a block, rule or route in messages: "rule guests".
const char *sfit_keep_origin(struct sfit_reader *reader, const char *what, const char *name);
// The text for a message: in quotes, escaped, and shortened if it is long.
const char *sfit_quoted(struct sfit_reader *reader, const char *text);

// "line 3" or "line 3 of FILE", for a message about the line `from`.
const char *sfit_line_name(struct sfit_reader *reader, int line, int from);

// Whether the node is a map. Reports a mistake if the node is neither a map nor empty.
bool sfit_expect_map(struct sfit_reader *reader, const struct sfit_node *node, const char *what,
		     const char *example);

// The text of an entry's value. Reports a mistake and returns NULL if it is not a single value.
const char *sfit_expect_text(struct sfit_reader *reader, const struct sfit_entry *entry);

// The index of the value in `names`. Otherwise reports "`choices`, not VALUE" and returns -1.
int sfit_expect_choice(struct sfit_reader *reader, const struct sfit_entry *entry,
		       const char *const *names, int count, const char *choices);
// The same for two names: returns 0, 1 or -1.
int sfit_expect_either(struct sfit_reader *reader, const struct sfit_entry *entry,
		       const char *first, const char *second);

// The same for `mode`, but returns SFIT_ENFORCE after a mistake.
enum sfit_mode sfit_expect_mode(struct sfit_reader *reader, const struct sfit_entry *entry);

// The first item of a list. A single value counts as a list of one item.
const struct sfit_entry *sfit_items(struct sfit_reader *reader, const struct sfit_node *node);

// The `count` texts of a value or a list, in scratch memory. Reports a mistake and returns NULL if
// there are none.
const char **sfit_expect_words(struct sfit_reader *reader, const struct sfit_node *key,
			       const struct sfit_node *value, bool splits_at_commas, size_t *count);

// Reports characters that a name gets by mistake.
void sfit_check_name(struct sfit_reader *reader, int line, enum sfit_field field, const char *name);

// Reads those texts as names or globs for a field, and any {file: FILE} among them. False after a
// mistake.
bool sfit_read_patterns(struct sfit_reader *reader, const struct sfit_node *key,
			const struct sfit_node *value, enum sfit_field field,
			struct sfit_patterns *patterns);

// Steps through a map whose keys come from a list of at most SFIT_NAME_COUNT names, and reports
// unknown and repeated keys: keys = SFIT_KEYS(map, names); while (sfit_next_key(reader, &keys)).
struct sfit_keys {
	const struct sfit_node *map;
	const char *const *names;
	size_t count;
	const char *what;

	const struct sfit_entry *entry;
	size_t index; // in `names`
	bool seen[SFIT_NAME_COUNT];
};

#define SFIT_KEYS(node, list)                                                                      \
	((struct sfit_keys){                                                                       \
		.map = (node), .names = (list), .count = SFIT_COUNT(list), .what = "key"})
bool sfit_next_key(struct sfit_reader *reader, struct sfit_keys *keys);

// For maps that take any key: false, with a mistake, if an earlier entry has the same key.
bool sfit_is_new_key(struct sfit_reader *reader, const struct sfit_node *map,
		     const struct sfit_entry *entry, const char *what);

// Reads an amount or a flag. `what` goes before it in a message.
bool sfit_read_amount(struct sfit_reader *reader, int line, const char *what, enum sfit_field field,
		      const char *text, int64_t *amount);

// Reports that `text` is none of the `count` names, and suggests the nearest. Skips NULL names.
void sfit_unknown_name(struct sfit_reader *reader, int line, const char *what, const char *text,
		       const char *const *names, size_t count);

// For an index in sfit_field_names: the fields that count as giving that name, and the one field
// that messages show for it.
uint64_t sfit_spellings_of(size_t name);
enum sfit_field sfit_field_of(size_t name);

// parts.c
// The files of a name or glob on that line; none after a mistake. NULL if the reading is to end.
const struct sfit_lookup *sfit_find_files(struct sfit_reader *reader, const char *pattern,
					  int line);

// The tree of sfit.yaml, or of a part that `line` includes. NULL after a mistake.
const struct sfit_node *sfit_parse_part(struct sfit_reader *reader, const struct sfit_file *file,
					int line);

// Reads {file: FILE}, and adds a pattern for each file. False after a mistake.
bool sfit_read_list(struct sfit_reader *reader, const struct sfit_node *map, enum sfit_field field,
		    struct sfit_patterns *patterns);

// conditions.c
void sfit_read_condition(struct sfit_reader *reader, const struct sfit_entry *entry,
			 struct sfit_condition *condition);
void sfit_read_exempt(struct sfit_reader *reader, const struct sfit_entry *entry);

// settings.c. `section` must not move afterwards; a rule's has no partitions.
void sfit_read_section(struct sfit_reader *reader, const struct sfit_node *map,
		       struct sfit_section *section);

// values.c. These fill in the value of a setting whose kind, field, name and line are already set.
// They return false after a mistake.
bool sfit_read_value(struct sfit_reader *reader, const struct sfit_entry *entry,
		     struct sfit_setting *setting);
bool sfit_read_addition(struct sfit_reader *reader, const char *text, struct sfit_setting *setting);
bool sfit_read_placeholders(struct sfit_reader *reader, struct sfit_setting *setting);

// What is wrong with the glob of a closed placeholder, or NULL.
const char *sfit_part_problem(const char *start, const char *rest);

// Why a kind of setting cannot name the field, or NULL if it can.
const char *sfit_misuse(enum sfit_setting_kind kind, enum sfit_field field);

// notify.c
void sfit_read_notify(struct sfit_reader *reader, const struct sfit_entry *entry);

// shapes.c
void sfit_read_hardware(struct sfit_reader *reader, const struct sfit_entry *entry,
			struct sfit_hardware *hardware);

// contradictions.c
void sfit_find_contradictions(struct sfit_reader *reader);
