// SPDX-License-Identifier: GPL-2.0-or-later
// Writes an accepted job's changes into the verdict.
#include "common/policy/engine/pass.h"

#include <string.h>

#define NODE_FIELDS (SFIT_NODE_RANGE | SFIT_BIT(SFIT_USE_MIN_NODES))

// Writes the node range into the job if the limits narrowed it, and returns whether they did.
static bool write_range(struct sfit_pass *pass, struct sfit_node_counts range)
{
	const struct sfit_setting *limit = sfit_ceiling(&pass->terms, SFIT_NODES);
	struct sfit_job *job = &pass->job;
	struct sfit_node_counts open = sfit_node_counts(job);

	if (range.low == open.low && range.high == open.high &&
	    !(limit && sfit_asked(job, SFIT_MAX_NODES) > limit->amount))
		return false;
	// Without this flag Slurm aims for the top of a range.
	if (!sfit_job_has(job, SFIT_MAX_NODES) && range.low < range.high)
		sfit_job_set(job, SFIT_USE_MIN_NODES, 1);
	sfit_job_set(job, SFIT_NODES, range.low);
	sfit_job_set(job, SFIT_MAX_NODES, range.high);
	pass->has_view = false;
	pass->has_most = 0;
	return true;
}

static void add_variables(struct sfit_pass *pass)
{
	struct sfit_verdict *verdict = pass->decision->verdict;

	for (size_t i = 0; i < pass->terms.listed_count; i++) {
		const struct sfit_setting *setting = pass->terms.listed[i];
		struct sfit_variable **at = &verdict->env;

		if (setting->kind != SFIT_ENV)
			continue;
		const char *value = sfit_expand(pass, setting);

		if (!value || (!*value && setting->has_placeholders))
			continue;
		while (*at && sfit_spend(pass->decision, 5) &&
		       strcmp((*at)->name, setting->name) != 0)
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

		sfit_trace(verdict, pass->partition, verdict->changed_by[field], by ? by->line : 0,
			   sfit_phrase(pass, "gives the job %s",
				       sfit_option_text(pass->pool, &verdict->job, field)));
	}
}

// Tells of a change to a field that the user did not type.
static void tell_change(const struct sfit_pass *pass, enum sfit_field field, const char *what,
			const char *why)
{
	const char *origin = pass->decision->verdict->changed_by[field];

	sfit_tell(pass->decision->verdict, SFIT_NOTICE, "changed", field, origin,
		  sfit_phrase(pass, "the job %s, %s (%s)", what, why, origin));
}

static void tell_changes(const struct sfit_pass *pass, bool is_routed)
{
	const struct sfit_job *asked = &pass->decision->asked;
	struct sfit_verdict *verdict = pass->decision->verdict;

	// Each partition that was left out already has its own message.
	sfit_explain_changes(verdict, asked,
			     verdict->changed & ~(is_routed ? 0 : SFIT_BIT(SFIT_PARTITION)));
	// In warn mode the job is not changed, so only a message can show the defaults.
	if (verdict->warn_only) {
		sfit_explain_additions(verdict, verdict->changed & ~asked->has);
		return;
	}
	if (pass->kept_off && !sfit_job_has(asked, SFIT_EXCLUDE))
		tell_change(pass, SFIT_EXCLUDE,
			    sfit_phrase(pass, "is kept off %s",
					sfit_users_text(pass->pool, pass->kept_off)),
			    "where it would break a limit");
	if (verdict->spread & ~asked->has) {
		struct sfit_text options = {0};
		uint64_t fields = verdict->spread & ~asked->has;
		const enum sfit_field limited = pass->premises.spread_by->field;
		const bool is_for_total =
			limited < SFIT_AMOUNT_COUNT && !(SFIT_BIT(limited) & SFIT_NODE_AMOUNTS);

		sfit_job_add_options(&options, "gets", &verdict->job, fields);
		tell_change(pass, sfit_next_field(&fields), sfit_pool_take(pass->pool, &options),
			    is_for_total ? "so that it stays within a limit"
					 : "so that no node is over a limit");
	}
	for (uint64_t fields = pass->live ? pass->lowered_from_slurm : 0; fields;) {
		enum sfit_field field = sfit_next_field(&fields);

		tell_change(pass, field,
			    sfit_phrase(pass, "gets %s",
					sfit_option_text(pass->pool, &verdict->job, field)),
			    "as Slurm's default would be over a limit");
	}
}

void sfit_accept(struct sfit_pass *pass, const struct sfit_placement *placement)
{
	struct sfit_decision *decision = pass->decision;
	struct sfit_verdict *verdict = decision->verdict;
	const char *moved_by = placement->routed_by ? placement->routed_by : placement->dropped_by;
	uint64_t narrowed = write_range(pass, placement->range) ? NODE_FIELDS : 0;
	const struct sfit_setting *sizing =
		sfit_find_listed(&pass->terms, SFIT_SIZING, SFIT_NO_FIELD);
	const struct sfit_setting *retry =
		sfit_find_listed(&pass->terms, SFIT_RETRY, SFIT_NO_FIELD);

	if (sizing)
		verdict->sizing = (enum sfit_sizing)sizing->amount;
	if (retry)
		verdict->retry = (int)retry->amount;
	if (!sfit_asked(&pass->job, SFIT_INTERACTIVE))
		add_variables(pass);
	if (moved_by)
		sfit_job_set_word(&pass->job, SFIT_PARTITION, placement->names);
	verdict->decided = verdict->changed = sfit_job_difference(&decision->asked, &pass->job);
	verdict->spread = verdict->changed & pass->spread;
	for (uint64_t fields = verdict->changed; fields;) {
		enum sfit_field field = sfit_next_field(&fields);

		verdict->job.has &= ~SFIT_BIT(field);
		verdict->job.has |= pass->job.has & SFIT_BIT(field);
		verdict->job.value[field] = pass->job.value[field];
		if (field == SFIT_PARTITION)
			verdict->changed_by[field] = moved_by;
		else if (narrowed & SFIT_BIT(field))
			verdict->changed_by[field] = placement->narrowed_by;
		else
			verdict->changed_by[field] = pass->changed_by[field]->section->origin;
	}
	if (verdict->changed)
		tell_changes(pass, placement->routed_by);
	if (!decision->request->wants_trace || decision->question->on_trial)
		return;
	trace_changes(pass);
	const struct sfit_hardware *hardware = sfit_hardware_of(pass);

	if (!hardware)
		return;
	struct sfit_node_counts fits =
		sfit_overlap(placement->range, sfit_hardware_range(hardware, &pass->job));
	int64_t nodes = sfit_takes_fewest_nodes(&pass->job) ? fits.low : fits.high;

	if (fits.low > fits.high)
		return;
	verdict->packing.partition = pass->partition;
	sfit_hardware_pack(hardware, &pass->slurm, &pass->job, nodes, &verdict->packing);
}
