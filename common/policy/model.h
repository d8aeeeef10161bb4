// SPDX-License-Identifier: GPL-2.0-or-later
// A policy as the config reader builds it and the engine reads it.
#pragma once

#include "common/policy/cluster/cluster.h"
#include "common/policy/job/pattern.h"
#include "common/policy/notify.h"
#include "common/policy/policy.h"
#include "common/util/span.h"

enum sfit_test_kind {
	SFIT_TEST_WORD,
	SFIT_TEST_LISTED, // any partition of the job's list, whichever is being judged
	SFIT_TEST_LICENSE_COUNT,
	SFIT_TEST_GIVEN,
	SFIT_TEST_MISSING,
	SFIT_TEST_FLAG,
	SFIT_TEST_BOUNDS,
};

struct sfit_bounds {
	int64_t low, high;
	bool excludes_low, excludes_high;
};

// One entry of a `when` or `unless` map.
struct sfit_test {
	enum sfit_test_kind kind;
	enum sfit_field field;
	struct sfit_patterns patterns; // none in a test of an amount or a flag
	union {
		uint64_t spellings; // the job gives the field if it has any of these
		bool flag;
		struct sfit_bounds bounds;
	};
	const char *text; // "time >24h"
	// A clause is the tests of one map. These two are 0 in all but its first test.
	size_t clause_length;
	uint64_t clause_fields;
};

// Holds if all the tests of any one clause do.
struct sfit_condition {
	struct sfit_test *tests; // clause after clause
	size_t count;
	uint64_t fields; // that any of them tests
};

enum sfit_setting_kind {
	SFIT_MIN,
	SFIT_MAX,
	SFIT_CLAMP,
	SFIT_DEFAULT,
	SFIT_SET,
	SFIT_MULTIPLE,
	SFIT_ADD,
	SFIT_ALLOW,
	SFIT_REQUIRE,
	SFIT_FORBID,
	SFIT_FREEZE,
	SFIT_ENV,
	SFIT_SIZING,
	SFIT_RETRY,
	SFIT_REJECT,
	SFIT_WARN,
	SFIT_HINT,
	SFIT_SETTING_KINDS,
	SFIT_BOUND_KINDS = SFIT_DEFAULT, // min, max and clamp: only the tightest counts
};

extern const char *const sfit_setting_names[SFIT_SETTING_KINDS];

// One setting for one field.
struct sfit_setting {
	enum sfit_setting_kind kind;
	enum sfit_field field;
	bool is_none;
	bool has_placeholders;
	int line;
	int64_t amount;
	const char *text;   // a word, a message or a variable's value
	const char *name;   // of a variable, or of the field or family as the policy calls it
	uint64_t spellings; // the fields that require, forbid or freeze covers
	struct sfit_patterns patterns;
	const struct sfit_section *section;
};

// A partition block or a rule.
struct sfit_section {
	struct sfit_patterns partitions; // none in a rule
	struct sfit_condition when, unless;
	struct sfit_setting *settings;
	size_t setting_count;
	struct sfit_hardware hardware;
	enum sfit_mode mode;
	int mode_line; // 0 if it has no `mode`
	size_t index;  // among the blocks, and then the rules
	const char *origin;
	int line;
};

struct sfit_route {
	struct sfit_condition when, unless;
	struct sfit_patterns to; // see sfit_route_targets()
	bool has_globs;
	bool picks_all;
	const char *origin;
	int line;
};

// A partition that a block names without a wildcard, and the first block that does.
struct sfit_partition {
	const char *name;
	const struct sfit_section *block;
};

struct sfit_names {
	const char **items; // sorted, with NULL after the last
	size_t count;
};

// Sorts names from SFIT_APPEND, drops repeats, and adds the NULL.
void sfit_sort_names(struct sfit_pool *pool, struct sfit_names *names);

struct sfit_policy {
	enum sfit_mode mode;
	int mode_line;
	struct sfit_record_settings record;
	struct sfit_notify_settings notify;
	struct sfit_condition exempt;
	int exempt_line;
	struct sfit_section *blocks, *rules;
	struct sfit_route *routes;
	size_t block_count, rule_count, route_count;

	// From sfit_policy_index().
	struct sfit_partition *partitions;
	size_t partition_count;
	uint64_t tested_fields;
	uint64_t named_fields;	// in any test or setting
	uint64_t lifted_fields; // by a `none` anywhere
	bool picks_all;		// some route has `pick: all`
	struct sfit_names users, groups;

	struct sfit_pool pool; // owns all of the policy's memory
};

// "above", "below" or "at odds with" if a default or set breaks a limit on its field; else NULL.
const char *sfit_breach(const struct sfit_setting *value, const struct sfit_setting *limit);

// Call this once for each list from a file, for sfit_policy_names().
void sfit_policy_note_list(struct sfit_policy *policy, enum sfit_field field,
			   const struct sfit_name_list *list);
// Call this once the blocks, rules and routes are read, to fill in the rest of the policy.
void sfit_policy_index(struct sfit_policy *policy);
// Whether a block names this partition without a wildcard.
bool sfit_policy_names_partition(const struct sfit_policy *policy, const char *name);

// The partitions of a route's `to`. A glob stands for the cluster's partitions that match and are
// not hidden, by name; without a cluster, for those that the blocks name.
struct sfit_patterns sfit_route_targets(const struct sfit_policy *policy,
					const struct sfit_route *route,
					const struct sfit_cluster *cluster, struct sfit_pool *pool,
					int64_t *effort);

static inline size_t sfit_section_count(const struct sfit_policy *policy)
{
	return policy->block_count + policy->rule_count;
}

static inline const struct sfit_section *sfit_policy_section(const struct sfit_policy *policy,
							     size_t index)
{
	return index < policy->block_count ? &policy->blocks[index]
					   : &policy->rules[index - policy->block_count];
}

static inline bool sfit_is_rule(const struct sfit_section *section)
{
	return section->partitions.count == 0;
}

// The section's last setting of this kind for this field, or NULL.
const struct sfit_setting *sfit_section_find(const struct sfit_section *section,
					     enum sfit_setting_kind kind, enum sfit_field field);

// Finds the next "${field}" or "${field:glob}". Returns its start, or NULL, and sets `rest` to the
// text after it. `field` is SFIT_NO_FIELD if the name is unknown or the brace is never closed.
const char *sfit_find_placeholder(const char *text, enum sfit_field *field, const char **rest);

// The same in a message, where anything but a field's exact name, such as ${HOME}, is plain text.
const char *sfit_find_message_placeholder(const char *text, enum sfit_field *field,
					  const char **rest);

// The glob of a placeholder that one of these has found. Its start is NULL if there is none.
struct sfit_span sfit_placeholder_glob(const char *start, const char *rest);

// For people: "time=4h", "gpus >0 and qos urgent", "default time=1h; max nodes=8".
void sfit_describe_value(struct sfit_text *text, const struct sfit_setting *setting);
void sfit_describe_condition(struct sfit_text *text, const struct sfit_condition *condition);
void sfit_describe_settings(struct sfit_text *text, const struct sfit_setting *settings,
			    size_t count);
void sfit_describe_section(struct sfit_text *text, const struct sfit_section *section);
