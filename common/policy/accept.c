// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/pass.h"

#include <string.h>

#define NODE_FIELDS (SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_MAX_NODES) | SFIT_BIT(SFIT_USE_MIN_NODES))

// Returns whether the job needed a range of its own to stay within the span.
static bool write_span(struct sfit_pass *pass, struct sfit_node_span span)
{
	const struct sfit_setting *limit = sfit_ceiling(pass, SFIT_NODES);
	struct sfit_job *job = &pass->job;
	struct sfit_node_span open = sfit_node_span(job);

	if (span.low == open.low && span.high == open.high &&
	    !(limit && sfit_job_amount(job, SFIT_MAX_NODES, 0) > limit->amount))
		return false;
	// Without this flag Slurm aims for the top of a range.
	if (!sfit_job_has(job, SFIT_MAX_NODES) && span.low < span.high)
		sfit_job_set(job, SFIT_USE_MIN_NODES, 1);
	sfit_job_set(job, SFIT_NODES, span.low);
	sfit_job_set(job, SFIT_MAX_NODES, span.high);
	pass->has_view = false;
	return true;
}

static void add_variables(struct sfit_pass *pass)
{
	struct sfit_verdict *verdict = pass->decision->verdict;

	for (size_t i = 0; i < pass->listed_count; i++) {
		const struct sfit_setting *setting = pass->listed[i];
		struct sfit_variable **at = &verdict->env;

		if (setting->kind != SFIT_ENV)
			continue;
		const char *value =
			setting->has_placeholders ? sfit_expand(pass, setting) : setting->text;

		if (!value || (!*value && setting->has_placeholders))
			continue;
		while (*at && strcmp((*at)->name, setting->name) != 0)
			at = &(*at)->next;
		if (!*at)
			*at = sfit_pool_array(&verdict->pool, 1, sizeof(**at));
		if (*at) {
			(*at)->name = setting->name;
			(*at)->value = value;
		}
	}
}

static void trace_changes(struct sfit_pass *pass)
{
	struct sfit_verdict *verdict = pass->decision->verdict;
	uint64_t fields = verdict->changed & verdict->job.has;

	if (fields & SFIT_BIT(SFIT_NODES))
		fields &= ~SFIT_BIT(SFIT_MAX_NODES);
	while (fields) {
		enum sfit_field field = sfit_next_field(&fields);
		const struct sfit_setting *by = pass->changed_by[field];
		struct sfit_text text = {0};

		sfit_text_add(&text, "gives the job ");
		sfit_job_add_option(&text, &verdict->job, field);
		sfit_trace(verdict,
			   (struct sfit_trace_step){.partition = pass->partition,
						    .origin = verdict->changed_by[field],
						    .line = by ? by->line : 0,
						    .text = sfit_pool_take(&verdict->pool, &text)});
	}
}

static void tell_changes(struct sfit_decision *decision, bool is_routed)
{
	struct sfit_verdict *verdict = decision->verdict;
	uint64_t typed = verdict->changed & decision->asked.has;

	if (decision->asked.has & SFIT_BIT(SFIT_NODES) && typed & SFIT_BIT(SFIT_MAX_NODES)) {
		if (!(typed & SFIT_BIT(SFIT_NODES)))
			verdict->changed_by[SFIT_NODES] = verdict->changed_by[SFIT_MAX_NODES];
		typed = (typed | SFIT_BIT(SFIT_NODES)) & ~SFIT_BIT(SFIT_MAX_NODES);
	}
	if (!is_routed)
		typed &= ~SFIT_BIT(SFIT_PARTITION); // each one left out has been told
	// Nothing else would show a site what its defaults are going to do.
	uint64_t added = verdict->warn_only ? verdict->changed & ~decision->asked.has : 0;

	while (typed)
		sfit_explain_change(verdict, &decision->asked, sfit_next_field(&typed));
	if (added)
		sfit_explain_additions(verdict, added);
}

void sfit_accept(struct sfit_pass *pass, const struct sfit_placement *placement)
{
	struct sfit_decision *decision = pass->decision;
	struct sfit_verdict *verdict = decision->verdict;
	uint64_t narrowed = write_span(pass, placement->span) ? NODE_FIELDS : 0;

	if (!sfit_job_amount(&pass->job, SFIT_INTERACTIVE, 0))
		add_variables(pass);
	if (placement->partitions_origin)
		sfit_job_set_word(&pass->job, SFIT_PARTITION, placement->partitions);
	verdict->decided = verdict->changed = sfit_job_difference(&decision->asked, &pass->job);
	for (uint64_t fields = verdict->changed; fields;) {
		enum sfit_field field = sfit_next_field(&fields);

		verdict->job.has &= ~SFIT_BIT(field);
		verdict->job.has |= pass->job.has & SFIT_BIT(field);
		verdict->job.value[field] = pass->job.value[field];
		if (field == SFIT_PARTITION)
			verdict->changed_by[field] = placement->partitions_origin;
		else if (narrowed & SFIT_BIT(field))
			verdict->changed_by[field] = placement->span_origin;
		else
			verdict->changed_by[field] = pass->changed_by[field]->section->origin;
	}
	tell_changes(decision, placement->is_routed);
	if (!decision->request->wants_trace)
		return;
	trace_changes(pass);
	if (pass->hardware_block) {
		verdict->packing.partition = pass->partition;
		sfit_hardware_pack(&pass->hardware_block->hardware, &pass->job,
				   sfit_takes_fewest_nodes(&pass->job) ? placement->span.low
								       : placement->span.high,
				   &verdict->packing);
	}
}
