// SPDX-License-Identifier: GPL-2.0-or-later
// The engine's working state, which nothing outside this folder sees. A decision makes one pass for
// each partition: the pass gathers the settings that match (the terms), rewrites a copy of the job,
// and lists the reasons to refuse the job (the faults). Each file calls only the files above it in
// this header.
#pragma once

#include "common/policy/access.h"
#include "common/policy/messages.h"
#include "common/policy/terms.h"

#define SFIT_NODE_KINDS_MAX 8
#define SFIT_NAME_PUNCTUATION "_-.:@," // what `add` takes from a field, with letters and digits
#define SFIT_FAULTS_MAX 64	       // in one pass

// What all decisions about one request share: the real one, and each trial of a block or rule.
struct sfit_question {
	const struct sfit_policy *policy;
	const struct sfit_request *request;
	const struct sfit_request *before;   // NULL unless the request is an update
	const struct sfit_section *on_trial; // enforced, whatever its mode; may be NULL
	int64_t effort;			     // see pattern.h
	bool *matched; // one for each section, in the verdict's pool; NULL if there is none
};

// What the passes of one request share.
struct sfit_decision {
	struct sfit_question *question;
	const struct sfit_policy *policy;
	const struct sfit_request *request;
	struct sfit_verdict *verdict;
	struct sfit_job asked; // the request, normalized
	uint64_t given;	       // the fields that the user gave
	const char **accounts; // the last account tested, then its parents
	size_t account_count;
	struct sfit_slurm_settings carried; // see sfit_carry_defaults()
	bool is_tracing;
};

// Subtracts from the effort, and returns whether any is left.
static inline bool sfit_spend(const struct sfit_decision *decision, int64_t effort)
{
	return (decision->question->effort -= effort) >= 0;
}

// Who picked the partition of a pass. If the user did, Slurm checks access and sfit does not.
enum sfit_chooser {
	SFIT_USER_CHOSE,
	SFIT_POLICY_CHOSE,	 // any obstacle rules the partition out
	SFIT_POLICY_CHOSE_AGAIN, // second try: only a firm obstacle does
};

enum sfit_pass_mode {
	SFIT_SUBMIT,  // may change the job
	SFIT_RECHECK, // judges another partition's result; may only narrow the node range
	SFIT_UPDATE,  // may change nothing
};

enum sfit_fault_kind {
	SFIT_FAULT_SETTING,	// the job breaks the fault's setting
	SFIT_FAULT_HARDWARE,	// the job fits no nodes
	SFIT_FAULT_ACCESS,	// Slurm would not run the job; `limit` is an sfit_obstacle
	SFIT_FAULT_INTERACTIVE, // the setting would change what srun or salloc goes on using
	SFIT_FAULT_NO_USER,	// the setting needs the owner's name
	SFIT_FAULT_NO_NAME,	// `add` would take more than names from the fault's field
};

struct sfit_fault {
	struct sfit_fault *next;
	enum sfit_fault_kind kind;
	enum sfit_field field;
	const struct sfit_setting *setting; // NULL for hardware and access
	int64_t limit;
	struct sfit_ratio value;
	struct sfit_layout layout; // where the value was found
	bool is_of_range;	   // only some counts of the node range break the limit
	bool is_uneven;		   // only an uneven spread over the nodes breaks it
};

// What a pass takes over from an earlier pass over the same job.
struct sfit_premises {
	// The job gets this many nodes, and the same tasks and GPUs on each. 0 leaves that to
	// Slurm.
	int64_t even_nodes;
	const struct sfit_setting *spread_by;
	// For each amount that was unset when a rule tested it, what the job gets; may be NULL.
	const struct sfit_ratio *filled_in;
	bool rounds_gpus; // up, if they do not divide by even_nodes
};

struct sfit_pass {
	struct sfit_decision *decision;
	struct sfit_pool *pool; // the verdict's
	int64_t *effort;	// the question's
	const struct sfit_job *asked;
	const char *partition; // NULL for routes; "" if the cluster's default is unknown
	const struct sfit_live_partition *live; // NULL if unknown
	struct sfit_slurm_settings slurm; // live->slurm plus decision->carried; all 0 if unknown
	enum sfit_pass_mode mode;
	enum sfit_chooser chooser;
	struct sfit_premises premises;
	bool is_tracing;
	uint64_t open_fields; // these may have any value, so tests of them are undecided

	// The settings that have matched so far.
	struct sfit_terms terms;
	struct sfit_hardware nodes_left; // the shapes that --exclude leaves; empty for all
	bool *matched;			 // as in the question

	// The job with those settings applied. Words are always current; amounts and flags are
	// current after sfit_rewrite_job().
	struct sfit_job job;
	const struct sfit_setting *changed_by[SFIT_FIELD_COUNT];
	uint64_t defaulted;
	uint64_t spread;	     // the fields that premises.even_nodes has changed
	uint64_t lowered_from_slurm; // Slurm's defaults that a limit has lowered
	bool is_rewritten;

	// The job as conditions see it, worked out at first use.
	bool has_view;
	struct sfit_layout view[2]; // on the fewest and the most nodes
	uint64_t has_most;
	struct sfit_ratio most[SFIT_AMOUNT_COUNT]; // that Slurm could allocate
	uint64_t has_word, is_list; // the fields whose `word` is valid, and has several items
	const char *word[SFIT_FIELD_COUNT];

	// The outcome.
	struct sfit_node_counts range;
	int64_t fewest_nodes; // range.low, or more if the job does not fit on so few
	struct sfit_fault *faults;
	size_t fault_count;
	const char *kept_off; // the hosts that the policy has excluded, or NULL
	bool doubts_groups;   // a test needed the owner's name or groups, which are unknown
	bool has_tested_gpus; // a test looked at the GPU types of the nodes
	bool doubts_spread;   // a test was undecided about an amount on a node
	const struct sfit_test **unset_tests; // of a time or memory that nothing had set
	size_t unset_test_count;
};

// A pass takes 5 KiB. slurmctld starts a thread for each RPC, and glibc keeps only 16 KiB of a
// stack for the next thread, so each further page is a page fault under slurmctld's locks. Mark a
// function that has a pass and that few requests reach, so that its caller's frame stays small.
#define SFIT_OWN_FRAME __attribute__((noinline))

// A string that lives as long as the verdict.
#define sfit_phrase(pass, ...) sfit_pool_printf((pass)->pool, __VA_ARGS__)

// pass.c
void sfit_pass_start(struct sfit_pass *pass, struct sfit_decision *decision,
		     const struct sfit_job *asked, const char *partition, enum sfit_pass_mode mode);
// Returns the stored fault, which may be an earlier one for the same setting; NULL if it is
// dropped.
struct sfit_fault *sfit_add_fault(struct sfit_pass *pass, struct sfit_fault fault);
// Adds the fault that the job breaks this setting on this field.
void sfit_add_setting_fault(struct sfit_pass *pass, const struct sfit_setting *setting,
			    enum sfit_field field);
// Makes the pass's matches count in the verdict.
void sfit_keep_matches(const struct sfit_pass *pass);
// The block or rule that a fault comes from, or a stand-in named "the cluster".
const struct sfit_section *sfit_fault_section(const struct sfit_pass *pass,
					      const struct sfit_fault *fault);

// "partition NAME" or "rule NAME", for a message.
const char *sfit_section_text(const struct sfit_pass *pass, const struct sfit_section *section);
// "in partition NAME" or "under rule NAME".
const char *sfit_place_text(const struct sfit_pass *pass, const struct sfit_section *section);
// Says "leaving out partition NAME: " and the reason.
void sfit_tell_dropped(const struct sfit_pass *pass, enum sfit_field field, const char *origin,
		       const char *reason);

// nodes.c
// The policy's `hardware`, or else the cluster's nodes, or NULL.
const struct sfit_hardware *sfit_hardware_of(const struct sfit_pass *pass);

bool sfit_owner_is_exclusive(const struct sfit_pass *pass); // by the user, not the policy
bool sfit_takes_whole_nodes(const struct sfit_pass *pass);  // for whatever reason
bool sfit_knows_slurm(const struct sfit_pass *pass);	    // else a job counts as what it asks for
bool sfit_has_open_gpus(const struct sfit_pass *pass);	    // the job's GPU count is unknown

// The shapes that the job could land on. With `any_size`, also those that are too small for it.
size_t sfit_find_shapes(const struct sfit_pass *pass, bool any_size,
			const struct sfit_shape *shapes[SFIT_SHAPES_MAX]);

// The same, with shapes merged if Slurm would allocate the same on them. Finds at least one kind.
struct sfit_node_kinds {
	struct sfit_node_kind kinds[SFIT_NODE_KINDS_MAX];
	size_t count;
};
void sfit_find_node_kinds(const struct sfit_pass *pass, bool any_size,
			  struct sfit_node_kinds *found);

bool sfit_has_choice_of_shapes(const struct sfit_pass *pass);

// Sets nodes_left to the shapes that the job's --exclude does not name. It recognizes only the host
// lists that sfit_judge_or_steer() writes.
void sfit_heed_exclusion(struct sfit_pass *pass);

// words.c
// Works out a word of the job again, from the request and the terms.
void sfit_refresh_word(struct sfit_pass *pass, enum sfit_field field);
// Whether the word already has what `add` would append.
bool sfit_word_includes(struct sfit_pass *pass, enum sfit_field field, const char *word,
			const char *addition);
// srun and salloc do not send the files for their output, and would ignore them in the job.
bool sfit_is_only_for_batch(const struct sfit_pass *pass, enum sfit_field field);

// rewrite.c. Applies the terms to the job's amounts and flags, unless they are current.
void sfit_rewrite_job(struct sfit_pass *pass);

// The highest value of `input` that keeps `field` within `limit`, or 0 if there is none.
int64_t sfit_highest_input(const struct sfit_pass *pass, enum sfit_field input,
			   enum sfit_field field, int64_t limit);

// limits.c
// The node range within the limits so far. A limit that no count meets is ignored.
struct sfit_node_counts sfit_likely_range(struct sfit_pass *pass);
// Sets pass->range, and adds a fault for each limit that no node count meets.
void sfit_check_amounts(struct sfit_pass *pass);
// Call this after that. Adds a fault for each limit on a node that an uneven spread would break.
void sfit_check_fullest_node(struct sfit_pass *pass);

// view.c. The job's values as conditions see them, and the most that Slurm could allocate.
const char *sfit_seen_word(struct sfit_pass *pass, enum sfit_field field); // NULL if unset
struct sfit_ratio sfit_seen_amount(struct sfit_pass *pass, enum sfit_field field);
struct sfit_ratio sfit_most_allocated(struct sfit_pass *pass, enum sfit_field field);

bool sfit_seen_flag(struct sfit_pass *pass, enum sfit_field field);
// The setting's text with each ${field} filled in. NULL if a ${field:glob} does not match, or after
// a fault; never NULL for a message.
const char *sfit_expand(struct sfit_pass *pass, const struct sfit_setting *setting);

// condition.c. The tests return sfit_truth bits. A clause of `when` counts only if it tests all of
// `needed_fields`. `unless` may be NULL.
unsigned sfit_test_conditions(struct sfit_pass *pass, const struct sfit_condition *when,
			      const struct sfit_condition *unless, uint64_t needed_fields);
unsigned sfit_test_allowed(struct sfit_pass *pass, const struct sfit_setting *allow);

// Once all rules are applied: the value for premises.filled_in, or NULL if it would change no test.
const struct sfit_ratio *sfit_find_filled_in(struct sfit_pass *pass);

// In an update, the fields whose value may come from `default` or `set` and not from the owner.
uint64_t sfit_filled_in(const struct sfit_pass *pass);

// gather.c. The first adds a block or rule to the terms. The second records the match, and adds the
// block or rule only if it is enforced or being tried.
void sfit_pass_apply(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth);
void sfit_pass_match(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth);
void sfit_pass_apply_blocks(struct sfit_pass *pass, size_t count); // of the first `count`

// demands.c. Adds the faults that do not depend on the node count.
void sfit_check_demands(struct sfit_pass *pass);

// judge.c. Returns whether the job has no fault. A new job is spread evenly over its nodes if only
// that keeps it within the limits.
bool sfit_pass_judge(struct sfit_pass *pass);

// The same, but if the job has faults on only some shapes, excludes their nodes and accepts it.
bool sfit_judge_or_steer(struct sfit_pass *pass);

// explain_amount.c
const char *sfit_explain_amount(const struct sfit_pass *pass, const struct sfit_fault *fault);
const char *sfit_explain_hardware(const struct sfit_pass *pass, const struct sfit_fault *fault);

// explain.c
enum sfit_explanation {
	SFIT_EXPLAIN_NOTHING,
	SFIT_EXPLAIN_REFUSAL,
	SFIT_EXPLAIN_DROPPED, // this partition is left out, and others accept the job
};
void sfit_explain_faults(struct sfit_pass *pass, enum sfit_explanation explanation);
const char *sfit_explain_fault(struct sfit_pass *pass, const struct sfit_fault *fault);
void sfit_explain_changes(struct sfit_verdict *verdict, const struct sfit_job *asked,
			  uint64_t fields);
void sfit_explain_additions(struct sfit_verdict *verdict, uint64_t fields);

// accept.c
struct sfit_placement {
	struct sfit_node_counts range;
	const char *narrowed_by;	    // the origin of the limit that narrowed the range
	const char *names;		    // of the partitions, as a comma list
	const char *routed_by, *dropped_by; // both NULL to leave the job's partitions as they are
};

// Writes the outcome of the deciding pass into the verdict.
void sfit_accept(struct sfit_pass *pass, const struct sfit_placement *placement);

// decision.c. Returns false, with the refusal in the verdict, if the request is malformed.
bool sfit_decision_start(struct sfit_decision *decision, struct sfit_question *question,
			 const struct sfit_request *request, struct sfit_verdict *verdict);
bool sfit_decision_is_exempt(struct sfit_decision *decision);
void sfit_decision_finish(struct sfit_decision *decision);

// The partition that Slurm takes when none is named: the reservation's, the default one, or "".
const char *sfit_default_partition(const struct sfit_decision *decision,
				   const struct sfit_job *job);

// Steps through the partitions of the job's reservations, if it lists several: Slurm may move the
// job to any of them. Start with *at = NULL. Returns NULL after the last.
const char *sfit_next_reserved_partition(struct sfit_decision *decision, const struct sfit_job *job,
					 const char **at);

// Slurm keeps one partition's defaults in a job that then runs in another partition. After this
// call, every pass counts this partition's defaults too.
void sfit_carry_defaults(struct sfit_decision *decision, const char *partition);

// The first route that matches, or NULL. `partition` is NULL for a job without -p.
const struct sfit_route *sfit_find_route(struct sfit_decision *decision, const char *partition);

// The route's partitions, with its globs expanded.
struct sfit_patterns sfit_targets_of(struct sfit_decision *decision,
				     const struct sfit_route *route);

// submission.c and update.c. They judge by the enforced blocks and rules, and leave the mode of the
// whole policy to the caller.
void sfit_judge_submission(struct sfit_question *question, struct sfit_verdict *verdict);
void sfit_judge_update(struct sfit_question *question, struct sfit_verdict *verdict);
