// SPDX-License-Identifier: GPL-2.0-or-later
// The engine's working state, which nothing outside this folder sees. A decision makes one pass
// over the policy for each partition. Each file calls only those above it in this header.
#pragma once

#include "common/policy/access.h"
#include "common/policy/messages.h"
#include "common/policy/terms.h"

#define SFIT_NODE_KINDS_MAX 8
#define SFIT_FAULTS_MAX 64 // in one pass

// What a decision is asked, and what it leaves for the next one about the same request.
struct sfit_question {
	const struct sfit_policy *policy;
	const struct sfit_request *request;
	const struct sfit_request *before;   // NULL unless the request is an update
	const struct sfit_section *on_trial; // applies, whatever its mode; may be NULL
	int64_t effort;			     // see pattern.h
	bool *matched; // one for each section, in the verdict's pool; NULL if there is none
};

// What the passes of one request share.
struct sfit_decision {
	struct sfit_question *question;
	const struct sfit_policy *policy;
	const struct sfit_request *request;
	struct sfit_verdict *verdict;
	struct sfit_job asked; // the request, tidied
	uint64_t given;	       // for require, forbid, given and missing
	const char **accounts; // the one last asked about, then those above it
	size_t account_count;
	struct sfit_slurm_settings carried; // see sfit_carry_defaults()
	bool has_carried;
	bool is_tracing;
};

// Takes from the effort, and returns whether any is left.
static inline bool sfit_spend(const struct sfit_decision *decision, int64_t effort)
{
	return (decision->question->effort -= effort) >= 0;
}

// Who picked the partition of a pass. Slurm judges the user's own choice.
enum sfit_chooser {
	SFIT_USER_CHOSE,
	SFIT_POLICY_CHOSE,	 // any obstacle rules it out
	SFIT_POLICY_CHOSE_AGAIN, // for want of a better one: only a firm obstacle does
};

enum sfit_pass_mode {
	SFIT_SUBMIT,  // may change the job
	SFIT_RECHECK, // of another partition's result: may only narrow the node range
	SFIT_UPDATE,  // may change nothing
};

enum sfit_fault_kind {
	SFIT_FAULT_SETTING,	// the job breaks the fault's setting
	SFIT_FAULT_HARDWARE,	// it fits no nodes
	SFIT_FAULT_ACCESS,	// Slurm would not run it there; the limit is an sfit_obstacle
	SFIT_FAULT_INTERACTIVE, // the setting would change what srun or salloc goes on using
	SFIT_FAULT_NO_USER,	// the setting needs the owner's name
};

struct sfit_fault {
	struct sfit_fault *next;
	enum sfit_fault_kind kind;
	enum sfit_field field;
	const struct sfit_setting *setting; // NULL for hardware and access
	int64_t limit;
	struct sfit_ratio value;
	struct sfit_layout layout; // where the value was found
	bool is_of_range;	   // other node counts of the job would do
};

struct sfit_pass {
	struct sfit_decision *decision;
	const struct sfit_job *asked;
	const char *partition; // NULL for routes; "" if the cluster's default is unknown
	const struct sfit_live_partition *live;	 // NULL if unknown
	struct sfit_slurm_settings with_carried; // its settings, if the decision has carried any
	enum sfit_pass_mode mode;
	enum sfit_chooser chooser;
	uint64_t open_fields; // may have any value, so tests of them are undecided

	// Gathered so far.
	struct sfit_terms terms;
	struct sfit_hardware nodes_left; // the shapes that --exclude leaves; empty for all
	bool *matched;			 // as in the question

	// The job that they produce. Words are always current, the rest after sfit_rewrite_job().
	struct sfit_job job;
	const struct sfit_setting *changed_by[SFIT_FIELD_COUNT];
	uint64_t defaulted;
	uint64_t lowered_from_slurm; // its own defaults, which a limit has lowered
	bool is_rewritten;

	// What conditions see of it, worked out when one asks.
	bool has_view;
	struct sfit_layout view[2]; // on the fewest and the most nodes
	uint64_t has_most;
	struct sfit_ratio most[SFIT_AMOUNT_COUNT]; // that Slurm could allocate
	uint64_t has_word, is_list; // the fields whose `word` is valid, and has several items
	const char *word[SFIT_FIELD_COUNT];

	// The outcome.
	struct sfit_node_counts range;
	struct sfit_fault *faults;
	size_t fault_count;
	const char *kept_off; // the hosts that the policy has excluded, or NULL
	bool doubts_groups;
	bool has_tested_gpus; // of the nodes that the job could land on
};

// pass.c
void sfit_pass_start(struct sfit_pass *pass, struct sfit_decision *decision,
		     const struct sfit_job *asked, const char *partition, enum sfit_pass_mode mode);
struct sfit_fault *sfit_add_fault(struct sfit_pass *pass, struct sfit_fault fault);
// Adds the fault that the job breaks this setting on this field.
void sfit_add_setting_fault(struct sfit_pass *pass, const struct sfit_setting *setting,
			    enum sfit_field field);
void sfit_keep_matches(const struct sfit_pass *pass); // as part of the verdict

// nodes.c
// The policy's `hardware`, or else the cluster's nodes, or NULL.
const struct sfit_hardware *sfit_hardware_of(const struct sfit_pass *pass);
const struct sfit_slurm_settings *sfit_slurm_settings_of(const struct sfit_pass *pass);

// Stands for the cluster where a fault needs a block.
extern const struct sfit_section sfit_cluster_section;

bool sfit_owner_is_exclusive(const struct sfit_pass *pass);
bool sfit_takes_whole_nodes(const struct sfit_pass *pass); // by its own or its partition's doing
bool sfit_has_open_gpus(const struct sfit_pass *pass);	   // there is no telling how many it gets

// The shapes that the job could land on. With `any_size`, also those that are too small for it.
size_t sfit_find_shapes(const struct sfit_pass *pass, bool any_size,
			const struct sfit_shape *shapes[SFIT_SHAPES_MAX]);

// The same, as far as they differ in what Slurm would allocate. There is always one.
struct sfit_node_kinds {
	struct sfit_node_kind kinds[SFIT_NODE_KINDS_MAX];
	size_t count;
};
void sfit_find_node_kinds(const struct sfit_pass *pass, bool any_size,
			  struct sfit_node_kinds *found);

bool sfit_has_choice_of_shapes(const struct sfit_pass *pass);

// Leaves out the shapes whose hosts sfit_judge_or_steer() has put into the job's --exclude before.
void sfit_heed_exclusion(struct sfit_pass *pass);

// words.c
void sfit_refresh_word(struct sfit_pass *pass, enum sfit_field field);
bool sfit_word_includes(enum sfit_field field, const char *word, const char *addition);

// rewrite.c. Brings the job up to date with the terms.
void sfit_rewrite_job(struct sfit_pass *pass);

// The highest value of `input` that keeps `field` within `limit`, or 0 if there is none.
int64_t sfit_highest_input(const struct sfit_pass *pass, enum sfit_field input,
			   enum sfit_field field, int64_t limit);

// limits.c
// The node counts that fit the limits so far, leaving aside that there may be none.
struct sfit_node_counts sfit_likely_range(struct sfit_pass *pass);
void sfit_check_amounts(struct sfit_pass *pass);

// view.c
const char *sfit_seen_word(struct sfit_pass *pass, enum sfit_field field); // NULL if unset
struct sfit_ratio sfit_seen_amount(struct sfit_pass *pass, enum sfit_field field);
struct sfit_ratio sfit_most_allocated(struct sfit_pass *pass, enum sfit_field field);

bool sfit_seen_flag(struct sfit_pass *pass, enum sfit_field field);
// Both fill in ${field}. The first returns NULL if it needs the owner's name and that is unknown.
const char *sfit_expand(struct sfit_pass *pass, const struct sfit_setting *setting);
const char *sfit_message_text(struct sfit_pass *pass, const struct sfit_setting *setting);

// condition.c. The tests return sfit_truth bits. `needed_fields` skips clauses that lack them.
unsigned sfit_test_conditions(struct sfit_pass *pass, const struct sfit_condition *when,
			      const struct sfit_condition *unless, uint64_t needed_fields);
unsigned sfit_test_allowed(struct sfit_pass *pass, const struct sfit_setting *allow);

// The fields of an updated job that may be the policy's doing and not its owner's.
uint64_t sfit_filled_in(const struct sfit_pass *pass);

// gather.c. A match is noted, and applied only if it is enforced or on trial.
void sfit_pass_apply(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth);
void sfit_pass_match(struct sfit_pass *pass, const struct sfit_section *section, unsigned truth);
void sfit_pass_apply_blocks(struct sfit_pass *pass, size_t count); // those of the first `count`

// demands.c: everything that is not an amount.
void sfit_check_demands(struct sfit_pass *pass);

// judge.c. Returns whether the job has no fault.
bool sfit_pass_judge(struct sfit_pass *pass);

// steer.c. Like sfit_pass_judge(), but admits a job that has faults on only some shapes, and
// excludes those.
bool sfit_judge_or_steer(struct sfit_pass *pass);

// origin.c
const struct sfit_section *sfit_fault_section(const struct sfit_pass *pass,
					      const struct sfit_fault *fault);

// "partition NAME" or "rule NAME", for a message.
const char *sfit_section_text(const struct sfit_pass *pass, const struct sfit_section *section);
// "in partition NAME" or "under rule NAME".
const char *sfit_place_text(const struct sfit_pass *pass, const struct sfit_section *section);
// Adds "leaving out partition NAME: ".
void sfit_add_dropped(struct sfit_text *text, const struct sfit_pass *pass);

// explain_amount.c
void sfit_explain_amount(struct sfit_text *text, const struct sfit_pass *pass,
			 const struct sfit_fault *fault);
void sfit_explain_hardware(struct sfit_text *text, const struct sfit_pass *pass,
			   const struct sfit_fault *fault);

// explain.c
enum sfit_explanation {
	SFIT_EXPLAIN_NOTHING,
	SFIT_EXPLAIN_REFUSAL,
	SFIT_EXPLAIN_DROPPED, // the job goes ahead in other partitions
};
void sfit_explain_faults(struct sfit_pass *pass, enum sfit_explanation explanation);
void sfit_explain_fault(struct sfit_text *text, struct sfit_pass *pass,
			const struct sfit_fault *fault);
void sfit_explain_steering(struct sfit_verdict *verdict, const char *hosts);
void sfit_explain_lowered_default(struct sfit_verdict *verdict, enum sfit_field field);
void sfit_explain_changes(struct sfit_verdict *verdict, const struct sfit_job *asked,
			  uint64_t fields);
void sfit_explain_additions(struct sfit_verdict *verdict, uint64_t fields);

// accept.c
struct sfit_placement {
	struct sfit_node_counts range;
	const char *range_origin;
	const char *partitions;	       // as a comma list
	const char *partitions_origin; // NULL to leave the job's own as they are
	bool is_routed;
};

// Writes the outcome of the deciding pass into the verdict.
void sfit_accept(struct sfit_pass *pass, const struct sfit_placement *placement);

// decision.c. Returns false, with the refusal in the verdict, if the request is malformed.
bool sfit_decision_start(struct sfit_decision *decision, struct sfit_question *question,
			 const struct sfit_request *request, struct sfit_verdict *verdict);
bool sfit_decision_is_exempt(struct sfit_decision *decision);
void sfit_decision_finish(struct sfit_decision *decision);

// The partition that Slurm takes when none is named: the reservation's, the default one, or "".
const char *sfit_default_partition(const struct sfit_decision *decision);

// Steps through the partitions of a list of reservations, to any of which Slurm may move a job.
// `at` starts as NULL. Returns NULL after the last.
const char *sfit_next_reserved_partition(struct sfit_decision *decision, const char **at);

// Slurm keeps the defaults of one partition in a job that then runs in another. Those of this one
// will hold in all passes from now on.
void sfit_carry_defaults(struct sfit_decision *decision, const char *partition);

// The route for a job that names this one partition, or none (NULL). NULL if no route matches.
const struct sfit_route *sfit_find_route(struct sfit_decision *decision, const char *partition);

// submission.c and update.c: the verdict of what is enforced, whatever the mode of the policy.
void sfit_judge_submission(struct sfit_question *question, struct sfit_verdict *verdict);
void sfit_judge_update(struct sfit_question *question, struct sfit_verdict *verdict);
