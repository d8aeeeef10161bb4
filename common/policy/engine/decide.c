// SPDX-License-Identifier: GPL-2.0-or-later
// The engine's entry points. A decision judges the request by the enforced blocks and rules, then
// tries each block or rule in warn or log mode, and last applies the mode of the whole policy.
#include "common/policy/engine/pass.h"

#include <string.h>

// The effort of one decision: about two milliseconds, plus enough for a few passes over the policy.
#define EFFORT 1500000
#define EFFORT_PER_SECTION 200

static void judge(struct sfit_question *question, struct sfit_verdict *verdict)
{
	question->matched = NULL;
	(question->before ? sfit_judge_update : sfit_judge_submission)(question, verdict);
}

static void note_effects(const struct sfit_verdict *verdict, struct sfit_match *match)
{
	for (uint64_t fields = verdict->decided; fields;)
		match->effects[SFIT_CHANGED] |=
			verdict->changed_by[sfit_next_field(&fields)] == match->origin;
	for (const struct sfit_message *message = verdict->messages; message;
	     message = message->next) {
		if (message->origin != match->origin || sfit_is_aside(message))
			continue;
		if (message->severity == SFIT_REFUSAL)
			match->effects[SFIT_REFUSED] = true;
		else
			match->effects[strcmp(message->code, "warn") == 0 ? SFIT_WARNED
									  : SFIT_CHANGED] = true;
	}
}

static void turn_refusal_into_warning(struct sfit_verdict *verdict)
{
	for (struct sfit_message *message = verdict->messages; message; message = message->next) {
		message->severity = SFIT_NOTICE;
		if (!sfit_is_aside(message))
			message->text = sfit_pool_printf(&verdict->pool, "would be refused: %s",
							 message->text);
	}
	verdict->softened = verdict->would_refuse = verdict->accepted = true;
}

// Leaves in `tried` only what the tried block or rule adds to the real verdict.
static void keep_difference(struct sfit_verdict *tried, const struct sfit_verdict *real,
			    const char *origin)
{
	tried->message_count = 0;
	for (struct sfit_message **at = &tried->messages; *at;) {
		if ((*at)->origin != origin || strcmp((*at)->code, "changed") == 0)
			*at = (*at)->next;
		else
			at = &(*at)->next;
	}
	tried->changed = tried->decided = sfit_job_difference(&real->job, &tried->job);
	for (uint64_t fields = tried->changed; fields;)
		tried->changed_by[sfit_next_field(&fields)] = origin;
	sfit_explain_changes(tried, &real->job, tried->changed);
	sfit_explain_additions(tried, tried->changed & ~real->job.has);
}

static void pass_on_messages(const struct sfit_verdict *tried, struct sfit_verdict *real)
{
	for (const struct sfit_message *message = tried->messages; message; message = message->next)
		sfit_tell(real, message->severity, message->code, message->field, message->origin,
			  sfit_pool_copy(&real->pool, message->text, strlen(message->text)));
	real->would_refuse |= tried->would_refuse;
}

static void try_alone(struct sfit_question *question, struct sfit_match *match,
		      struct sfit_verdict *real)
{
	struct sfit_text outcome = {0};
	struct sfit_verdict tried;

	match->outcome = "was not tried, for lack of time or memory";
	question->effort -= 5000;
	if (question->effort < 0)
		return;
	question->on_trial = sfit_policy_section(question->policy, match->section);
	judge(question, &tried);
	if (question->effort >= 0 && !tried.pool.failed) {
		if (tried.accepted && real->accepted)
			keep_difference(&tried, real, match->origin);
		note_effects(&tried, match);
		if (!tried.accepted && real->accepted) {
			match->effects[SFIT_REFUSED] = true;
			turn_refusal_into_warning(&tried);
		}
		if (real->accepted && match->mode == SFIT_WARN_ONLY)
			pass_on_messages(&tried, real);
		sfit_verdict_summarize(&tried, &outcome);
		sfit_verdict_add_amounts(&tried, &question->request->job, &outcome);
		match->outcome = sfit_pool_take(&real->pool, &outcome);
	}
	sfit_verdict_free(&tried);
}

static void list_matches(const struct sfit_question *question, struct sfit_verdict *verdict)
{
	for (size_t i = 0; i < sfit_section_count(question->policy); i++) {
		if (!question->matched[i])
			continue;

		const struct sfit_section *section = sfit_policy_section(question->policy, i);
		struct sfit_match match = {.section = i,
					   .origin = section->origin,
					   .is_rule = sfit_is_rule(section),
					   .mode = section->mode};

		if (section->mode == SFIT_ENFORCE)
			note_effects(verdict, &match);
		SFIT_APPEND(&verdict->pool, verdict->matches, verdict->match_count, match);
	}
}

// Returns the effort that is left.
static int64_t run_trials(struct sfit_question question, struct sfit_verdict *verdict)
{
	for (size_t i = 0; i < verdict->match_count; i++) {
		struct sfit_match *match = &verdict->matches[i];

		if (match->mode == SFIT_ENFORCE)
			continue;
		try_alone(&question, match, verdict);
		if (question.request->wants_trace)
			sfit_trace(verdict, NULL, match->origin,
				   sfit_policy_section(question.policy, match->section)->line,
				   match->outcome);
	}
	return question.effort;
}

static void apply_mode(const struct sfit_question *question, struct sfit_verdict *verdict)
{
	struct sfit_job *decided =
		verdict->warn_only ? sfit_pool_array(&verdict->pool, 1, sizeof(*decided)) : NULL;

	if (decided) {
		*decided = verdict->job;
		verdict->decided_job = decided;
	}
	if (!verdict->accepted || verdict->warn_only) {
		verdict->job = question->request->job;
		verdict->changed = 0;
		verdict->env = NULL;
	}
	if (!verdict->accepted && verdict->warn_only)
		turn_refusal_into_warning(verdict);
	if (question->policy->mode == SFIT_LOG_ONLY) {
		verdict->unsaid = verdict->messages;
		verdict->messages = NULL;
	}
}

static void decide(const struct sfit_policy *policy, const struct sfit_request *before,
		   const struct sfit_request *request, struct sfit_verdict *verdict)
{
	const int64_t effort = EFFORT + EFFORT_PER_SECTION * (int64_t)sfit_section_count(policy);
	struct sfit_question question = {
		.policy = policy, .request = request, .before = before, .effort = effort};

	judge(&question, verdict);
	if (question.matched)
		list_matches(&question, verdict);
	verdict->effort = effort - run_trials(question, verdict);
	apply_mode(&question, verdict);
}

void sfit_decide(const struct sfit_policy *policy, const struct sfit_request *request,
		 struct sfit_verdict *verdict)
{
	decide(policy, NULL, request, verdict);
}

void sfit_decide_update(const struct sfit_policy *policy, const struct sfit_request *before,
			const struct sfit_request *after, struct sfit_verdict *verdict)
{
	decide(policy, before, after, verdict);
}
