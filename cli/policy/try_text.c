// SPDX-License-Identifier: GPL-2.0-or-later
// A verdict for people.
#include "cli/policy/try.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void add_headline(struct sfit_text *out, const struct sfit_verdict *verdict)
{
	const char *list = sfit_job_word(&verdict->job, SFIT_PARTITION);
	const char *partition = verdict->accepted && list ? list : verdict->partition;

	sfit_text_add(out, verdict->accepted ? "Accepted" : "Refused");
	if (partition && (verdict->accepted || list)) {
		sfit_text_add(out, " in partition ");
		sfit_text_add_escaped(out, list ? list : partition);
	}
	if (verdict->exempt)
		sfit_text_add(out, ": the owner is exempt");
	else if (verdict->would_refuse)
		sfit_text_add(out,
			      verdict->softened
				      ? verdict->unsaid
						? ", but only because the policy is in log mode"
						: ", but only because the policy is in warn mode"
				      : ", but only because a rule is in warn mode");
	sfit_text_add(out, "\n");
	for (const struct sfit_message *message = verdict->messages; message;
	     message = message->next)
		sfit_text_printf(out, "  %s\n", message->text);
}

static const char *changed_by(const struct sfit_verdict *verdict, enum sfit_field field)
{
	if (field == SFIT_NODES && !(verdict->changed & SFIT_BIT(field)))
		field = SFIT_MAX_NODES;
	if (!(verdict->changed & SFIT_BIT(field)))
		return NULL;
	return verdict->changed_by[field] ? verdict->changed_by[field] : "the limits";
}

static void add_job(struct sfit_text *out, const struct sfit_verdict *verdict)
{
	// sbatch always sends the last two, so they are of interest only when changed.
	uint64_t hidden = sfit_fields_with(SFIT_NOT_OPTION) | SFIT_BIT(SFIT_MAX_NODES) |
			  ((SFIT_BIT(SFIT_JOB_NAME) | SFIT_BIT(SFIT_CHDIR)) & ~verdict->changed);
	uint64_t fields = verdict->job.has & ~hidden;

	// Any --exclusive rules it out, which needs no line.
	if (!sfit_job_amount(&verdict->job, SFIT_OVERSUBSCRIBE, 0))
		fields &= ~SFIT_BIT(SFIT_OVERSUBSCRIBE) | verdict->changed;
	if (fields || verdict->env)
		sfit_text_add(out, "\nThe job\n");
	while (fields) {
		enum sfit_field field = sfit_next_field(&fields);
		const char *origin = changed_by(verdict, field);
		sfit_auto_text option = {0};

		sfit_job_add_option(&option, &verdict->job, field);
		sfit_text_printf(out, "  %-*s%s%s\n", origin ? 28 : 0, sfit_text_str(&option),
				 origin ? " from " : "", origin ? origin : "");
	}
	for (const struct sfit_variable *variable = verdict->env; variable;
	     variable = variable->next) {
		sfit_text_printf(out, "  %s=", variable->name);
		sfit_text_add_escaped(out, variable->value);
		sfit_text_add(out, ", unless already set\n");
	}
}

static void add_trace(struct sfit_text *out, const struct sfit_trace_step *step,
		      const struct sfit_findings *findings)
{
	const char *partition = NULL;

	if (step)
		sfit_text_add(out, "\nWhat applied\n");
	for (; step; step = step->next) {
		if (step->partition && (!partition || strcmp(partition, step->partition) != 0)) {
			sfit_text_add(out, "  in ");
			sfit_text_add_escaped(out, step->partition);
			sfit_text_add(out, "\n");
		}
		partition = step->partition;
		sfit_text_printf(out, "%*s%s", partition ? 4 : 2, "", step->origin);
		if (step->line) {
			sfit_text_add(out, " (");
			sfit_findings_name_line(findings, step->line, 1, out);
			sfit_text_add(out, ")");
		}
		sfit_text_printf(out, ": %s\n", step->text);
	}
}

static void add_packing(struct sfit_text *out, const struct sfit_packing *packing)
{
	if (!packing->partition)
		return;
	sfit_text_add(out, "\nPartition ");
	sfit_text_add_escaped(out, packing->partition);
	sfit_text_printf(out,
			 " runs %" PRId64 " such job%s at once, with %" PRId64 " of its %" PRId64
			 " CPUs idle.\n",
			 packing->jobs, packing->jobs == 1 ? "" : "s", packing->idle_cpus,
			 packing->cpus);
}

static void add_lines(struct sfit_text *out, int indent, const struct sfit_text *lines)
{
	for (const char *line = sfit_text_str(lines); *line; line += *line == '\n') {
		size_t length = strcspn(line, "\n");

		sfit_text_printf(out, "%*s%.*s\n", indent, "", (int)length, line);
		line += length;
	}
}

static void add_sizing(struct sfit_text *out, const struct sfit_sizing_trial *sizing)
{
	const char *why_not = sizing->planning.why_not_lowered;
	const int retries = (int)sizing->planning.plan.retries;

	if (sizing->lines.length || why_not || retries)
		sfit_text_add(out, "\nIts size\n");
	add_lines(out, 2, &sizing->lines);
	if (why_not)
		sfit_text_printf(out, "  all of its memory is reserved: %s\n", why_not);
	add_lines(out, 4, &sizing->nodes);
	if (retries)
		sfit_text_printf(out,
				 "  if killed for memory, it runs again with twice as much, up to "
				 "%d time%s\n",
				 retries, retries == 1 ? "" : "s");
}

void sfit_try_print_text(const struct sfit_trial *trial)
{
	sfit_auto_text out = {0};

	for (size_t i = 0; i < trial->count; i++) {
		const struct sfit_verdict *verdict = &trial->verdicts[i];

		if (trial->count > 1)
			sfit_text_printf(&out, "%sComponent %zu: ", i ? "\n" : "", i);
		add_headline(&out, verdict);
		if (verdict->accepted)
			add_job(&out, verdict);
		if (!i)
			add_sizing(&out, trial->sizing);
		add_trace(&out, verdict->trace, trial->findings);
		add_packing(&out, &verdict->packing);
	}
	for (const char *note = trial->notes; *note; note += strcspn(note, "\n") + 1)
		sfit_text_printf(&out, "%sNote: %.*s\n", note == trial->notes ? "\n" : "",
				 (int)strcspn(note, "\n"), note);
	fputs(sfit_text_str(&out), stdout);
}
