// SPDX-License-Identifier: GPL-2.0-or-later
// Decides on a new job: picks its partitions, and applies the changes of the first partition.
#include "common/policy/engine/pass.h"

#include <inttypes.h>
#include <string.h>

#define ELSEWHERE_TRIED_MAX 8
#define ELSEWHERE_NAMED_MAX 3

// The partitions that admit the job so far.
struct choice {
	struct sfit_decision *decision;
	enum sfit_explanation explanation;
	struct sfit_pass first; // until has_first: the last pass that refused
	bool has_first;
	struct sfit_placement result;
	const char *first_tried;
	enum sfit_chooser chooser; // of the current partition
	bool is_refused_anywhere;  // so suggest no other partition
};

static bool holds_anywhere(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	const struct sfit_section *section = sfit_fault_section(pass, fault);

	if (pass->decision->policy->lifted_fields & SFIT_BIT(fault->field))
		return false;
	if (!sfit_is_rule(section))
		return strcmp(section->partitions.items[0].text, "*") == 0;
	return !((section->when.fields | section->unless.fields) & SFIT_BIT(SFIT_PARTITION));
}

static bool judge(struct choice *choice, struct sfit_pass *pass, const struct sfit_job *job,
		  const char *partition, enum sfit_pass_mode mode)
{
	struct sfit_decision *decision = choice->decision;

	sfit_pass_start(pass, decision, job, partition, mode);
	pass->chooser = choice->chooser;
	pass->is_tracing = decision->is_tracing && mode == SFIT_SUBMIT;
	if (sfit_judge_or_steer(pass))
		return true;
	for (const struct sfit_fault *fault = pass->faults; fault && decision->is_tracing;
	     fault = fault->next) {
		const struct sfit_section *section = sfit_fault_section(pass, fault);

		sfit_trace(decision->verdict, partition, section->origin,
			   fault->setting ? fault->setting->line : section->hardware.line,
			   sfit_phrase(pass, "refuses: %s", sfit_explain_fault(pass, fault)));
	}
	return false;
}

static void tell_warnings(struct sfit_pass *pass)
{
	for (size_t i = 0;
	     i < pass->terms.listed_count && !sfit_has_told_enough(pass->decision->verdict); i++)
		if (pass->terms.listed[i]->kind == SFIT_WARN)
			sfit_tell(pass->decision->verdict, SFIT_NOTICE, "warn", SFIT_NO_FIELD,
				  pass->terms.listed[i]->section->origin,
				  sfit_expand(pass, pass->terms.listed[i]));
}

// The block or rule that most likely narrowed the node range.
static const char *range_origin(struct sfit_pass *pass)
{
	const struct sfit_setting *limit = sfit_ceiling(&pass->terms, SFIT_NODES);

	if (limit)
		return limit->section->origin;
	if (pass->terms.hardware_block)
		return pass->terms.hardware_block->origin;
	for (enum sfit_setting_kind kind = 0; kind < SFIT_BOUND_KINDS; kind++) {
		uint64_t fields = pass->terms.bounded[kind] & ~SFIT_PLAIN_AMOUNTS;

		if (fields)
			return pass->terms.bound[kind][sfit_next_field(&fields)]->section->origin;
	}
	for (size_t i = 0; i < pass->terms.listed_count; i++)
		if (pass->terms.listed[i]->kind == SFIT_MULTIPLE)
			return pass->terms.listed[i]->section->origin;
	return "the policy";
}

static bool intersect_range(struct choice *choice, struct sfit_pass *pass,
			    enum sfit_explanation explanation)
{
	struct sfit_node_counts range = sfit_overlap(choice->result.range, pass->range);

	if (range.low <= range.high) {
		if (range.low != choice->result.range.low ||
		    range.high != choice->result.range.high)
			choice->result.narrowed_by = range_origin(pass);
		choice->result.range = range;
		return true;
	}
	if (explanation != SFIT_EXPLAIN_NOTHING)
		sfit_tell_dropped(pass, SFIT_NODES, range_origin(pass),
				  sfit_phrase(pass,
					      "the job would take %" PRId64 " to %" PRId64
					      " nodes there, and %" PRId64 " to %" PRId64
					      " in the partitions before it",
					      pass->range.low, pass->range.high,
					      choice->result.range.low, choice->result.range.high));
	return false;
}

// A further partition must accept both the request and the job as the first partition changed it.
static bool admits_too(struct choice *choice, struct sfit_pass *pass, const char *partition,
		       enum sfit_explanation explanation)
{
	const struct sfit_job *result = &choice->first.job;

	return judge(choice, pass, &choice->decision->asked, partition, SFIT_SUBMIT) &&
	       (!sfit_job_difference(&pass->job, result) ||
		judge(choice, pass, result, partition, SFIT_RECHECK)) &&
	       intersect_range(choice, pass, explanation);
}

static bool consider_with(struct choice *choice, struct sfit_pass *pass, const char *partition,
			  bool is_typed)
{
	struct sfit_decision *decision = choice->decision;
	enum sfit_explanation explanation = choice->explanation;

	if (!sfit_spend(decision,
			choice->has_first ? 4 * (int64_t)strlen(choice->result.names) : 0))
		return false;
	if (explanation == SFIT_EXPLAIN_DROPPED && !is_typed)
		explanation = SFIT_EXPLAIN_NOTHING;
	if (!choice->first_tried)
		choice->first_tried = partition;
	if (choice->has_first && sfit_list_has(choice->result.names, partition, strlen(partition)))
		return true;
	if (choice->has_first ? !admits_too(choice, pass, partition, explanation)
			      : !judge(choice, pass, &decision->asked, partition, SFIT_SUBMIT)) {
		sfit_explain_faults(pass, explanation);
		if (explanation != SFIT_EXPLAIN_NOTHING)
			sfit_keep_matches(pass);
		if (is_typed)
			choice->result.dropped_by =
				pass->faults ? sfit_fault_section(pass, pass->faults)->origin
					     : range_origin(pass);
		for (const struct sfit_fault *fault = pass->faults; fault; fault = fault->next)
			choice->is_refused_anywhere |= holds_anywhere(pass, fault);
		return false;
	}
	tell_warnings(pass);
	sfit_keep_matches(pass);
	if (choice->has_first) {
		choice->result.names = sfit_pool_printf(&decision->verdict->pool, "%s,%s",
							choice->result.names, partition);
	} else {
		choice->has_first = true;
		choice->result.names = partition;
		choice->result.range = pass->range;
		choice->result.narrowed_by = range_origin(pass);
	}
	return true;
}

SFIT_OWN_FRAME static bool consider_further(struct choice *choice, const char *partition,
					    bool is_typed)
{
	struct sfit_pass pass;

	return consider_with(choice, &pass, partition, is_typed);
}

static bool consider(struct choice *choice, const char *partition, bool is_typed)
{
	return choice->has_first ? consider_further(choice, partition, is_typed)
				 : consider_with(choice, &choice->first, partition, is_typed);
}

static void tell_no_targets(const struct sfit_decision *decision, const struct sfit_route *route)
{
	struct sfit_pool *pool = &decision->verdict->pool;

	sfit_tell(decision->verdict, SFIT_REFUSAL, "access", SFIT_PARTITION, route->origin,
		  sfit_pool_printf(pool, "%s leads to %s, but %s", route->origin,
				   sfit_join_patterns(pool, &route->to, " or "),
				   decision->request->cluster
					   ? "the cluster has no such partition"
					   : "the cluster's partitions are not known yet"));
}

static bool follow_route(struct choice *choice, const struct sfit_route *route,
			 enum sfit_chooser chooser)
{
	const struct sfit_cluster *cluster = choice->decision->request->cluster;
	const struct sfit_patterns targets = sfit_targets_of(choice->decision, route);
	bool has_found = false;

	if (!targets.count && choice->explanation == SFIT_EXPLAIN_REFUSAL)
		tell_no_targets(choice->decision, route);
	choice->chooser = chooser;
	for (size_t i = 0; i < targets.count && (route->picks_all || !has_found); i++) {
		const char *name = targets.items[i].text;

		if (chooser == SFIT_POLICY_CHOSE_AGAIN)
			name = sfit_cluster_destination(cluster, name);
		has_found |= consider(choice, name, false);
	}
	return has_found;
}

// `partition` is NULL for a job that names none.
static void consider_routed(struct choice *choice, const char *partition)
{
	struct sfit_decision *decision = choice->decision;
	const struct sfit_cluster *cluster = decision->request->cluster;
	const struct sfit_route *route = sfit_find_route(decision, partition);

	if (!route) {
		choice->chooser = SFIT_USER_CHOSE;
		consider(choice,
			 sfit_cluster_destination(
				 cluster,
				 partition ? partition
					   : sfit_default_partition(decision, &decision->asked)),
			 partition);
		return;
	}
	choice->result.routed_by = route->origin;
	if (cluster && choice->explanation != SFIT_EXPLAIN_REFUSAL &&
	    follow_route(choice, route, SFIT_POLICY_CHOSE))
		return;
	// Waiting in a partition that is down is better than a refusal.
	follow_route(choice, route, SFIT_POLICY_CHOSE_AGAIN);
}

// Slurm may take the job to this partition, though another has decided its changes.
SFIT_OWN_FRAME static void recheck_in(struct choice *choice, const char *partition)
{
	struct sfit_pass pass;

	if (strcmp(partition, choice->first.partition) == 0 ||
	    (judge(choice, &pass, &choice->first.job, partition, SFIT_RECHECK) &&
	     intersect_range(choice, &pass, choice->explanation)))
		return;
	sfit_explain_faults(&pass, choice->explanation);
	choice->has_first = false;
}

// A job without -p goes to the partition of its reservation, which the policy may have changed. If
// it has several, Slurm may move it to the partition of any.
static void consider_reservations(struct choice *choice)
{
	struct sfit_decision *decision = choice->decision;
	const struct sfit_job *job = &choice->first.job;
	const char *partition, *at = NULL;

	if (choice->first.changed_by[SFIT_RESERVATION])
		recheck_in(choice, sfit_cluster_destination(decision->request->cluster,
							    sfit_default_partition(decision, job)));
	while (choice->has_first && (partition = sfit_next_reserved_partition(decision, job, &at)))
		recheck_in(choice, partition);
}

static void carry_from(struct sfit_decision *decision, const char *partition, bool is_listed)
{
	const struct sfit_route *route = sfit_find_route(decision, partition);

	if (!route && is_listed)
		sfit_carry_defaults(
			decision, sfit_cluster_destination(decision->request->cluster, partition));
	if (!route || !(is_listed || route->picks_all))
		return;
	const struct sfit_patterns targets = sfit_targets_of(decision, route);

	for (size_t i = 0; i < targets.count && sfit_spend(decision, 100); i++)
		sfit_carry_defaults(decision, targets.items[i].text);
}

static void carry_from_all(struct sfit_decision *decision)
{
	const char *list = sfit_job_word(&decision->asked, SFIT_PARTITION), *item;
	bool is_tracing = decision->is_tracing;

	decision->is_tracing = false;
	if (list && strchr(list, ','))
		while ((item = sfit_next_name(&decision->verdict->pool, &list)) &&
		       sfit_spend(decision, 100))
			carry_from(decision, item, true);
	else if (decision->policy->picks_all)
		carry_from(decision, list, false);
	decision->is_tracing = is_tracing;
}

static void choose(struct choice *choice, struct sfit_decision *decision,
		   enum sfit_explanation explanation)
{
	const char *list = sfit_job_word(&decision->asked, SFIT_PARTITION), *item;

	*choice = (struct choice){.decision = decision, .explanation = explanation};
	if (!list || !strchr(list, ','))
		consider_routed(choice, list);
	else
		while ((item = sfit_next_name(&decision->verdict->pool, &list)) &&
		       sfit_spend(decision, 100))
			consider_routed(choice, item);
	if (!list && choice->has_first && !choice->result.routed_by)
		consider_reservations(choice);
	decision->is_tracing = false; // a second call would repeat the trace
}

// A quick check against the block's own limits, so that such partitions do not count as tried.
static bool block_refuses(const struct sfit_section *block, const struct sfit_job *job)
{
	if (block->mode != SFIT_ENFORCE)
		return false;
	for (size_t i = 0; i < block->setting_count; i++) {
		const struct sfit_setting *limit = &block->settings[i];

		if (limit->kind == SFIT_MAX && !limit->is_none &&
		    sfit_job_amount(job, limit->field, INT64_MIN) > limit->amount)
			return true;
	}
	return block->hardware.count && sfit_wants_gpus(job) &&
	       !sfit_hardware_extent(&block->hardware, sfit_job_word(job, SFIT_GPU_TYPE)).gpus;
}

static bool is_hidden_or_closed(struct sfit_decision *decision, const char *partition)
{
	const struct sfit_live_partition *live =
		sfit_cluster_partition(decision->request->cluster, partition);

	return !sfit_spend(decision, 500) || (live && live->is_hidden) ||
	       sfit_find_obstacle(decision->request, &decision->asked, partition,
				  &decision->verdict->pool);
}

SFIT_OWN_FRAME static void suggest_elsewhere(struct sfit_decision *decision)
{
	const struct sfit_policy *policy = decision->policy;
	struct sfit_text text = {0};
	struct sfit_pass pass;
	int tried = 0, named = 0;
	int64_t effort = decision->question->effort;

	decision->carried = (struct sfit_slurm_settings){0};
	for (size_t i = 0; i < policy->partition_count && tried < ELSEWHERE_TRIED_MAX &&
			   named < ELSEWHERE_NAMED_MAX;
	     i++) {
		const struct sfit_partition *partition = &policy->partitions[i];

		if (block_refuses(partition->block, &decision->asked) ||
		    is_hidden_or_closed(decision, partition->name))
			continue;
		tried++;
		sfit_pass_start(&pass, decision, &decision->asked, partition->name, SFIT_SUBMIT);
		pass.chooser = SFIT_POLICY_CHOSE;
		if (sfit_judge_or_steer(&pass) && !sfit_find_route(decision, partition->name) &&
		    sfit_spend(decision, 0))
			sfit_text_printf(&text, "%s--partition=%s",
					 named++ ? " or "
						 : "the job would be within the limits with ",
					 partition->name);
	}
	// If this search used up the effort, keep the real reasons for the refusal.
	if (decision->question->effort < 0 && effort >= 0)
		decision->question->effort = 0;
	if (named)
		sfit_tell(decision->verdict, SFIT_REFUSAL, "elsewhere", SFIT_PARTITION, NULL,
			  sfit_pool_take(&decision->verdict->pool, &text));
}

void sfit_judge_submission(struct sfit_question *question, struct sfit_verdict *verdict)
{
	const struct sfit_request *request = question->request;
	struct sfit_decision decision;
	struct choice choice;

	sfit_verdict_start(verdict, request);
	if (!sfit_decision_start(&decision, question, request, verdict)) {
		verdict->accepted = false;
	} else if (sfit_decision_is_exempt(&decision)) {
		verdict->accepted = verdict->exempt = true;
	} else {
		if (request->cluster)
			carry_from_all(&decision);
		// The wording depends on the outcome, so choose again if there is anything to
		// explain.
		choose(&choice, &decision, SFIT_EXPLAIN_NOTHING);
		if (!choice.has_first || choice.result.dropped_by)
			choose(&choice, &decision,
			       choice.has_first ? SFIT_EXPLAIN_DROPPED : SFIT_EXPLAIN_REFUSAL);
		verdict->accepted = choice.has_first;
		verdict->partition = choice.has_first ? choice.first.partition : choice.first_tried;
		if (verdict->partition && !*verdict->partition)
			verdict->partition = NULL;
		if (choice.has_first)
			sfit_accept(&choice.first, &choice.result);
		else if (!choice.is_refused_anywhere)
			suggest_elsewhere(&decision);
	}
	sfit_decision_finish(&decision);
}
