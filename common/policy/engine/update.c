// SPDX-License-Identifier: GPL-2.0-or-later
// Judges an update. The updated job may not break a limit that the job meets now, and may not go
// further past a limit that the job already breaks.
#include "common/policy/engine/pass.h"

#include <string.h>

#define LABELS                                                                                     \
	(SFIT_BIT(SFIT_JOB_NAME) | SFIT_BIT(SFIT_COMMENT) | SFIT_BIT(SFIT_MAIL_USER) |             \
	 SFIT_BIT(SFIT_MAIL_TYPE))

struct update {
	struct sfit_decision before, after;
	bool was_judged;   // the job as it is now is well-formed and not exempt
	uint64_t typed;	   // fields that differ
	uint64_t affected; // those, and the quantities that change with them
	bool only_shrinks;
};

static const char *partitions_of(const struct sfit_decision *decision)
{
	const char *list = sfit_job_word(&decision->asked, SFIT_PARTITION);

	return list ? list : sfit_default_partition(decision, &decision->asked);
}

// Steps through the job's partitions. An unknown default partition is one step, named "".
static const char *next_partition(struct sfit_decision *decision, const char **at)
{
	bool is_first = !*at;

	if (is_first)
		*at = partitions_of(decision);
	const char *name = sfit_next_name(&decision->verdict->pool, at);

	return name || !is_first ? name : "";
}

static bool grows(enum sfit_field field, struct sfit_ratio before, struct sfit_ratio after)
{
	if (field == SFIT_CPUS_PER_TASK || field == SFIT_CPUS_PER_GPU ||
	    field == SFIT_MEM_PER_CPU || field == SFIT_MEM_PER_GPU)
		return false; // the totals are compared instead
	if (SFIT_BIT(field) & SFIT_HOURS_FIELDS)
		return false; // the time and the totals are compared instead
	if (!before.per || !after.per)
		return before.per != after.per && !(field == SFIT_TIME && after.per);
	return field == SFIT_NICE ? after.total < before.total : after.total > before.total;
}

static void compare_at(struct update *update, int64_t nodes_before, int64_t nodes_after)
{
	const struct sfit_job *old = &update->before.asked, *new = &update->after.asked;
	struct sfit_layout before, after;

	sfit_lay_out(old, nodes_before, &before);
	sfit_lay_out(new, nodes_after, &after);
	for (enum sfit_field field = 0; field < SFIT_AMOUNT_COUNT; field++) {
		struct sfit_ratio a = sfit_quantity(old, &before, field);
		struct sfit_ratio b = sfit_quantity(new, &after, field);

		if (!a.per != !b.per || sfit_is_more(a, b) || sfit_is_more(b, a))
			update->affected |= SFIT_BIT(field);
		if (grows(field, a, b))
			update->only_shrinks = false;
	}
}

static void compare_jobs(struct update *update)
{
	const struct sfit_job *old = &update->before.asked, *new = &update->after.asked;
	struct sfit_node_counts before = sfit_node_counts(old), after = sfit_node_counts(new);

	update->affected = update->typed = sfit_job_difference(old, new);
	update->only_shrinks = !(update->typed & SFIT_WORD_FIELDS & ~LABELS) &&
			       !(update->typed & SFIT_BIT(SFIT_THREADS_PER_CORE)) &&
			       sfit_asked(new, SFIT_EXCLUSIVE) <= sfit_asked(old, SFIT_EXCLUSIVE);
	compare_at(update, before.low, after.low);
	compare_at(update, before.high, after.high);
}

static bool is_no_worse(const struct update *update, const struct sfit_fault *before,
			const struct sfit_fault *after)
{
	if (update->only_shrinks)
		return true;
	if (!after->setting || after->setting->kind == SFIT_REJECT)
		return false;
	if (after->setting->kind == SFIT_MIN)
		return !sfit_is_more(before->value, after->value);
	if (after->setting->kind >= SFIT_BOUND_KINDS)
		return !(update->affected & SFIT_BIT(after->field));
	// Two unlimited values cannot be compared, so accept only if their options did not change.
	if (after->value.total == SFIT_UNLIMITED)
		return before->value.total == SFIT_UNLIMITED &&
		       !(update->affected & (SFIT_NODE_RANGE | SFIT_BIT(after->field)));
	return !sfit_is_more(after->value, before->value);
}

// Each pass has its own copies of an `add` with ${field}.
static bool is_same_setting(const struct sfit_setting *a, const struct sfit_setting *b)
{
	return a == b || (a && b && a->kind == SFIT_ADD && b->kind == SFIT_ADD &&
			  a->section == b->section && strcmp(a->text, b->text) == 0);
}

static void drop_old_faults(const struct update *update, const struct sfit_pass *old,
			    struct sfit_pass *new)
{
	for (struct sfit_fault **at = &new->faults; *at;) {
		const struct sfit_fault *after = *at, *before = old->faults;

		while (before && (before->kind != after->kind ||
				  !is_same_setting(before->setting, after->setting) ||
				  (before->field != after->field && after->setting)))
			before = before->next;
		if (before && is_no_worse(update, before, after))
			*at = after->next;
		else
			at = &(*at)->next;
	}
}

// Reports the frozen options that changed, or else the frozen quantities that other options
// changed.
static void check_frozen(const struct update *update, struct sfit_pass *pass)
{
	for (size_t i = 0; i < pass->terms.listed_count; i++) {
		const struct sfit_setting *freeze = pass->terms.listed[i];
		uint64_t fields = update->typed & freeze->spellings;

		if (freeze->kind != SFIT_FREEZE)
			continue;
		if (!fields)
			fields = update->affected & freeze->spellings;
		while (fields)
			sfit_add_setting_fault(pass, freeze, sfit_next_field(&fields));
	}
}

static void refuse(struct update *update, struct sfit_pass *pass)
{
	struct sfit_verdict *verdict = update->after.verdict;

	if (verdict->accepted && *pass->partition)
		verdict->partition = pass->partition;
	verdict->accepted = false;
	sfit_explain_faults(pass, SFIT_EXPLAIN_REFUSAL);
}

// An update cannot be routed. So refuse a partition from which a route would move a new job.
static void check_route(struct update *update, const char *partition, bool was_there)
{
	const struct sfit_route *route = sfit_find_route(&update->after, partition);
	struct sfit_verdict *verdict = update->after.verdict;

	if (!route)
		return;
	const struct sfit_patterns targets = sfit_targets_of(&update->after, route);

	if (sfit_patterns_match(&targets, partition, &update->after.question->effort) ||
	    (was_there && sfit_find_route(&update->before, partition) == route))
		return;
	sfit_tell(verdict, SFIT_REFUSAL, "route", SFIT_PARTITION, route->origin,
		  sfit_pool_printf(&verdict->pool,
				   "a job like this cannot be in partition %s; move it to %s",
				   sfit_users_text(&verdict->pool, partition),
				   sfit_join_patterns(&verdict->pool,
						      targets.count ? &targets : &route->to,
						      " or ")));
	verdict->partition = partition;
	verdict->accepted = false;
}

static void judge_in(struct update *update, const char *partition)
{
	const char *old_list = partitions_of(&update->before);
	bool was_there =
		update->was_judged && (strcmp(old_list, partition) == 0 ||
				       sfit_list_has(old_list, partition, strlen(partition)));
	// Slurm does not say how large an array is whose throttle changes.
	uint64_t unknown =
		update->typed & SFIT_BIT(SFIT_ARRAY_THROTTLE) ? SFIT_BIT(SFIT_ARRAY_SIZE) : 0;
	struct sfit_pass old, new;

	sfit_pass_start(&new, &update->after, &update->after.asked, partition, SFIT_UPDATE);
	new.open_fields = unknown;
	new.is_tracing = update->after.is_tracing;
	// If the list of faults is full, some new ones may be missing, so excuse none.
	if (!sfit_pass_judge(&new) && was_there && new.fault_count < SFIT_FAULTS_MAX) {
		sfit_pass_start(&old, &update->before, &update->before.asked, partition,
				SFIT_UPDATE);
		old.open_fields = unknown;
		sfit_pass_judge(&old);
		drop_old_faults(update, &old, &new);
	}
	sfit_keep_matches(&new);
	if (new.faults)
		refuse(update, &new);
	check_route(update, partition, was_there);
}

// `freeze` comes from the blocks and rules that match the job before the update.
static void check_freezes_in(struct update *update, const char *partition)
{
	struct sfit_pass pass;

	sfit_pass_start(&pass, &update->before, &update->before.asked, partition, SFIT_UPDATE);
	sfit_pass_judge(&pass);
	pass.faults = NULL;
	pass.fault_count = 0;
	check_frozen(update, &pass);
	if (pass.faults)
		refuse(update, &pass);
	sfit_keep_matches(&pass);
}

static void carry_from(struct sfit_decision *source, struct sfit_decision *decision)
{
	const char *partition, *at = NULL;

	while (sfit_spend(source, 100) && (partition = next_partition(source, &at)))
		sfit_carry_defaults(decision, partition);
}

static void judge_update(struct update *update)
{
	const char *partition, *at = NULL;

	carry_from(&update->before, &update->before);
	carry_from(&update->before, &update->after);
	carry_from(&update->after, &update->after);
	while (update->was_judged && sfit_spend(&update->before, 0) &&
	       (partition = next_partition(&update->before, &at)))
		check_freezes_in(update, partition);
	update->after.verdict->exempt = sfit_decision_is_exempt(&update->after);
	at = NULL;
	while (!update->after.verdict->exempt && sfit_spend(&update->after, 0) &&
	       (partition = next_partition(&update->after, &at)))
		// Slurm uses an Alternate only when the update names the partition.
		judge_in(update, update->typed & SFIT_BIT(SFIT_PARTITION)
					 ? sfit_cluster_destination(update->after.request->cluster,
								    partition)
					 : partition);
	at = NULL;
	while (!update->after.verdict->exempt && update->typed & SFIT_BIT(SFIT_RESERVATION) &&
	       (partition =
			sfit_next_reserved_partition(&update->after, &update->after.asked, &at)))
		judge_in(update, partition);
}

void sfit_judge_update(struct sfit_question *question, struct sfit_verdict *verdict)
{
	const struct sfit_request *before = question->before, *after = question->request;
	struct update update = {0};

	sfit_verdict_start(verdict, after);
	bool was_valid = sfit_decision_start(&update.before, question, before, verdict);

	verdict->messages = NULL;
	verdict->message_count = 0;
	update.before.is_tracing = false;
	verdict->accepted = sfit_decision_start(&update.after, question, after, verdict);
	if (verdict->accepted && was_valid) {
		update.was_judged = !sfit_decision_is_exempt(&update.before);
		compare_jobs(&update);
	}
	if (verdict->accepted && (update.typed || !was_valid))
		judge_update(&update);
	sfit_decision_finish(&update.after);
}
