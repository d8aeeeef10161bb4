// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/pass.h"

#include <string.h>

#define MESSAGES_MAX 40

void sfit_verdict_start(struct sfit_verdict *verdict, const struct sfit_request *request)
{
	*verdict = (struct sfit_verdict){.job = request->job};
}

bool sfit_has_told_enough(const struct sfit_verdict *verdict)
{
	return verdict->message_count >= MESSAGES_MAX;
}

void sfit_tell(struct sfit_verdict *verdict, struct sfit_message message)
{
	struct sfit_message **end = &verdict->messages;

	for (; *end; end = &(*end)->next)
		if (strcmp((*end)->text, message.text) == 0)
			return;
	// The user must hear of every change, however much else there was to say.
	if (sfit_has_told_enough(verdict) && strcmp(message.code, "changed") != 0)
		return;
	*end = sfit_pool_array(&verdict->pool, 1, sizeof(message));
	if (*end) {
		**end = message;
		verdict->message_count++;
	}
}

void sfit_trace(struct sfit_verdict *verdict, struct sfit_trace_step step)
{
	struct sfit_trace_step *added = sfit_pool_array(&verdict->pool, 1, sizeof(step));

	if (!added)
		return;
	*added = step;
	*(verdict->last_step ? &verdict->last_step->next : &verdict->trace) = added;
	verdict->last_step = added;
}

bool sfit_verdict_is_notable(const struct sfit_verdict *verdict)
{
	return !verdict->accepted || verdict->would_refuse || verdict->decided;
}

static void summarize_refusal(const struct sfit_verdict *verdict, struct sfit_text *line)
{
	const char *separator = ": ";

	for (const struct sfit_message *message = verdict->messages; message;
	     message = message->next) {
		if (strcmp(message->code, "hint") == 0 || strcmp(message->code, "elsewhere") == 0)
			continue;
		sfit_text_printf(line, "%s%s", separator, message->code);
		if (message->field != SFIT_NO_FIELD)
			sfit_text_printf(line, " %s", sfit_fields[message->field].name);
		if (message->origin)
			sfit_text_printf(line, " (%s)", message->origin);
		separator = "; ";
	}
}

// This runs for nearly every job, so it does without printf.
static void summarize_changes(const struct sfit_verdict *verdict, struct sfit_text *line)
{
	for (uint64_t left = verdict->decided; left;) {
		const char *origin = verdict->changed_by[__builtin_ctzll(left)];
		const char *separator = left == verdict->decided ? ": " : "; ";

		for (uint64_t fields = left; fields;) {
			enum sfit_field field = sfit_next_field(&fields);

			if (verdict->changed_by[field] != origin)
				continue;
			sfit_text_add(line, separator);
			sfit_text_add(line, sfit_fields[field].name);
			separator = ", ";
			left &= ~SFIT_BIT(field);
		}
		sfit_text_add(line, " (");
		sfit_text_add(line, origin);
		sfit_text_add(line, ")");
	}
}

void sfit_verdict_summarize(const struct sfit_verdict *verdict, struct sfit_text *line)
{
	bool is_refusal = !verdict->accepted || verdict->would_refuse;

	sfit_text_add(line, verdict->warn_only ? "would have " : "");
	sfit_text_add(line, is_refusal ? "refused" : verdict->decided ? "changed" : "accepted");
	if (verdict->partition) {
		sfit_text_add(line, " in partition ");
		sfit_text_add_escaped(line, verdict->partition);
	}
	(is_refusal ? summarize_refusal : summarize_changes)(verdict, line);
}

void sfit_verdict_free(struct sfit_verdict *verdict)
{
	sfit_pool_free(&verdict->pool);
	verdict->messages = NULL;
	verdict->env = NULL;
	verdict->trace = NULL;
}
