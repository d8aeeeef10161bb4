// SPDX-License-Identifier: GPL-2.0-or-later
// The verdict: whether the policy accepts a request, and with which changes and messages.
#pragma once

#include "common/policy/job/job.h"
#include "common/policy/job/sizing.h"

enum sfit_severity {
	SFIT_REFUSAL, // why the job is refused, or a hint that goes with that
	SFIT_NOTICE,  // for the owner of an accepted job
};

struct sfit_message {
	struct sfit_message *next;
	enum sfit_severity severity;
	const char *code;      // listed in sfit.yaml(5)
	enum sfit_field field; // may be SFIT_NO_FIELD
	const char *origin;    // "partition gpu*", "rule interactive", "route 2"; may be NULL
	const char *text;      // one line, with users' text escaped
};

// An environment variable to add to a batch job, unless the job has it already.
struct sfit_variable {
	struct sfit_variable *next;
	const char *name, *value;
};

// What one block, route or rule did, in order.
struct sfit_trace_step {
	struct sfit_trace_step *next;
	const char *partition; // being judged; NULL for routes and exemptions
	const char *origin;
	int line;	  // in sfit.yaml
	const char *text; // "default --time=01:00:00, max --nodes=8"
};

// Of the whole policy, or of one block or rule.
enum sfit_mode {
	SFIT_ENFORCE,
	SFIT_WARN_ONLY, // tells the user and the log what would happen
	SFIT_LOG_ONLY,	// tells only the log
	SFIT_MODE_COUNT,
};

extern const char *const sfit_mode_names[SFIT_MODE_COUNT];

enum sfit_effect { SFIT_REFUSED, SFIT_CHANGED, SFIT_WARNED, SFIT_EFFECT_COUNT };

// A block or rule that the job matched.
struct sfit_match {
	size_t section; // for sfit_policy_section()
	const char *origin;
	bool is_rule;
	enum sfit_mode mode;
	bool effects[SFIT_EFFECT_COUNT]; // that the block or rule had, or would have had
	const char *outcome;		 // for the log; NULL if it is enforced
};

// How many jobs like this one the empty partition would run at once.
struct sfit_packing {
	const char *partition; // NULL if its nodes are unknown
	int64_t jobs, idle_cpus, cpus;
};

// Its strings may point into the request and the policy, so both must outlive it.
struct sfit_verdict {
	bool accepted;
	bool exempt;
	bool warn_only;	   // `mode: warn`: accepted and unchanged, and the notices say "would"
	bool would_refuse; // only `mode: warn` kept the job from being refused

	// The request with the changes made. Write back only the fields in `changed`; one that the
	// job no longer has is to be removed. When a count of GPUs or their type changes, the job
	// names at most one type, which then goes for every spelling.
	struct sfit_job job;
	uint64_t changed;
	uint64_t spread; // those changes that only spread the job evenly; its steps do not see them
	struct sfit_variable *env;
	enum sfit_sizing sizing;
	int retry;
	int64_t effort; // that the decision took, in about nanoseconds

	struct sfit_message *messages;
	const char *partition; // that accepted the job, or refused it first; may be NULL

	struct sfit_match *matches;
	size_t match_count;

	// Only if the request wants a trace.
	struct sfit_trace_step *trace;
	struct sfit_packing packing;

	// Only the engine uses the rest.
	uint64_t decided;		    // as `changed`, but also in warn mode
	const struct sfit_job *decided_job; // in warn mode, what `job` would have been
	bool softened;			    // the policy refused the job, but is in warn mode
	const char *changed_by[SFIT_FIELD_COUNT];
	const struct sfit_message *unsaid; // the messages, under `mode: log`
	struct sfit_trace_step *last_step;
	size_t message_count;
	struct sfit_pool pool;
};

// Whether the log should get a line: for a refusal, a change or a matching rule, and for every
// request while the policy is in warn or log mode. A block or rule with its own mode is logged by
// its `outcome` instead.
bool sfit_verdict_is_notable(const struct sfit_verdict *verdict);

// Adds one line for the log: "refused in partition a64fx: max nodes (partition a64fx)" or
// "changed in partition a64fx: time, mem (partition a64fx); nice (rule guests)".
void sfit_verdict_summarize(const struct sfit_verdict *verdict, struct sfit_text *line);

// Adds the request's amounts, and those that the policy gave it or would have given:
// "; asked for --time=01:00:00; given --mem=4G".
void sfit_verdict_add_amounts(const struct sfit_verdict *verdict, const struct sfit_job *asked,
			      struct sfit_text *line);

void sfit_verdict_free(struct sfit_verdict *verdict);
