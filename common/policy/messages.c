// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/messages.h"

#include <string.h>

#define MESSAGES_MAX 40

const char *const sfit_mode_names[SFIT_MODE_COUNT] = {"enforce", "warn", "log"};

void sfit_verdict_start(struct sfit_verdict *verdict, const struct sfit_request *request)
{
	*verdict = (struct sfit_verdict){.job = request->job};
}

bool sfit_has_told_enough(const struct sfit_verdict *verdict)
{
	return verdict->message_count >= MESSAGES_MAX;
}

void sfit_tell(struct sfit_verdict *verdict, enum sfit_severity severity, const char *code,
	       enum sfit_field field, const char *origin, const char *text)
{
	struct sfit_message **end = &verdict->messages;

	for (; *end; end = &(*end)->next)
		if (strcmp((*end)->text, text) == 0)
			return;
	// Every change is reported, even if the list of messages is full.
	if (sfit_has_told_enough(verdict) && strcmp(code, "changed") != 0)
		return;
	*end = sfit_pool_array(&verdict->pool, 1, sizeof(**end));
	if (*end) {
		**end = (struct sfit_message){NULL, severity, code, field, origin, text};
		verdict->message_count++;
	}
}

void sfit_trace(struct sfit_verdict *verdict, const char *partition, const char *origin, int line,
		const char *text)
{
	struct sfit_trace_step *added = sfit_pool_array(&verdict->pool, 1, sizeof(*added));

	if (!added)
		return;
	*added = (struct sfit_trace_step){NULL, partition, origin, line, text};
	*(verdict->last_step ? &verdict->last_step->next : &verdict->trace) = added;
	verdict->last_step = added;
}

const char *sfit_users_text(struct sfit_pool *pool, const char *word)
{
	struct sfit_text text = {0};

	sfit_add_users_text(&text, word);
	return sfit_pool_take(pool, &text);
}

const char *sfit_option_text(struct sfit_pool *pool, const struct sfit_job *job,
			     enum sfit_field field)
{
	struct sfit_text text = {0};

	sfit_job_add_option(&text, job, field);
	return sfit_pool_take(pool, &text);
}

bool sfit_is_aside(const struct sfit_message *message)
{
	return strcmp(message->code, "hint") == 0 || strcmp(message->code, "elsewhere") == 0;
}

static bool is_named_in_log(const struct sfit_match *match)
{
	return !match->outcome && (match->is_rule || match->effects[SFIT_WARNED]);
}

bool sfit_verdict_is_notable(const struct sfit_verdict *verdict)
{
	for (size_t i = 0; i < verdict->match_count; i++)
		if (is_named_in_log(&verdict->matches[i]))
			return true;
	return !verdict->accepted || verdict->warn_only || verdict->decided;
}

static void summarize_refusal(const struct sfit_verdict *verdict, struct sfit_text *line)
{
	const char *separator = ": ";

	for (const struct sfit_message *message = verdict->unsaid ? verdict->unsaid
								  : verdict->messages;
	     message; message = message->next) {
		if (sfit_is_aside(message))
			continue;
		sfit_text_printf(line, "%s%s", separator, message->code);
		if (message->field != SFIT_NO_FIELD)
			sfit_text_printf(line, " %s", sfit_fields[message->field].name);
		if (message->origin)
			sfit_text_printf(line, " (%s)", message->origin);
		separator = "; ";
	}
}

static void summarize_changes(const struct sfit_verdict *verdict, struct sfit_text *line)
{
	for (uint64_t left = verdict->decided; left;) {
		const char *origin = verdict->changed_by[__builtin_ctzll(left)];
		const char *separator = left == verdict->decided ? ": " : "; ";

		for (uint64_t fields = left; fields;) {
			enum sfit_field field = sfit_next_field(&fields);

			if (verdict->changed_by[field] != origin)
				continue;
			sfit_text_printf(line, "%s%s", separator, sfit_fields[field].name);
			separator = ", ";
			left &= ~SFIT_BIT(field);
		}
		sfit_text_printf(line, " (%s)", origin);
	}
}

void sfit_verdict_summarize(const struct sfit_verdict *verdict, struct sfit_text *line)
{
	bool is_refusal = !verdict->accepted || verdict->softened;

	sfit_text_add(line, verdict->warn_only ? "would have " : "");
	sfit_text_add(line, is_refusal ? "refused" : verdict->decided ? "changed" : "accepted");
	if (verdict->partition) {
		sfit_text_add(line, " in partition ");
		sfit_add_users_text(line, verdict->partition);
	}
	(is_refusal ? summarize_refusal : summarize_changes)(verdict, line);
	for (size_t i = 0, named = 0; i < verdict->match_count && named < MESSAGES_MAX; i++) {
		if (is_named_in_log(&verdict->matches[i]))
			sfit_text_printf(line, "%s%s", named++ ? ", " : "; matched ",
					 verdict->matches[i].origin);
	}
}

static void add_amounts(struct sfit_text *line, const char *title, const struct sfit_job *job,
			uint64_t fields)
{
	if (fields & SFIT_NODE_RANGE)
		fields |= SFIT_NODE_RANGE;
	fields &= ~(SFIT_WORD_FIELDS | SFIT_BIT(SFIT_INTERACTIVE) | SFIT_BIT(SFIT_UNCOUNTED_NODES));
	sfit_job_add_options(line, title, job, fields & job->has);
}

void sfit_verdict_add_amounts(const struct sfit_verdict *verdict, const struct sfit_job *asked,
			      struct sfit_text *line)
{
	add_amounts(line, "; asked for", asked, SFIT_ALL_FIELDS);
	add_amounts(line, verdict->warn_only ? "; would be given" : "; given",
		    verdict->decided_job ? verdict->decided_job : &verdict->job, verdict->decided);
}

void sfit_verdict_free(struct sfit_verdict *verdict)
{
	sfit_pool_free(&verdict->pool);
	verdict->messages = NULL;
	verdict->env = NULL;
	verdict->trace = NULL;
}
