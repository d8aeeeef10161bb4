// SPDX-License-Identifier: GPL-2.0-or-later
// What submissions and updates have in common, before and after their passes.
#include "common/policy/engine/pass.h"

#include <inttypes.h>
#include <string.h>

// Slurm refuses a longer list of partitions or GPU types, but only after job_submit has run.
#define LIST_BYTES_MAX 1024

#define ZERO_IS_UNSET                                                                              \
	(SFIT_TASK_FAMILY | SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_MAX_NODES) |                      \
	 SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) | SFIT_BIT(SFIT_THREADS_PER_CORE) |    \
	 SFIT_BIT(SFIT_SOCKETS_PER_NODE) | SFIT_BIT(SFIT_ARRAY_SIZE) |                             \
	 SFIT_BIT(SFIT_ARRAY_THROTTLE) | SFIT_BIT(SFIT_NTASKS_PER_CORE))
#define ZERO_IS_NOT_GIVEN                                                                          \
	(SFIT_GPU_FAMILY | SFIT_SHARING | SFIT_BIT(SFIT_INTERACTIVE) | SFIT_BIT(SFIT_NICE) |       \
	 SFIT_BIT(SFIT_HOLD))
#define DERIVED                                                                                    \
	(SFIT_BIT(SFIT_ALL_MEMORY) | SFIT_BIT(SFIT_GROUP) | SFIT_BIT(SFIT_ACCOUNT_TREE) |          \
	 SFIT_HOURS_FIELDS)

static void refuse_as_invalid(struct sfit_verdict *verdict, enum sfit_field field, const char *text)
{
	sfit_tell(verdict, SFIT_REFUSAL, "invalid", field, NULL, text);
}

static void normalize_amount(struct sfit_decision *decision, enum sfit_field field)
{
	const struct sfit_field_info *info = &sfit_fields[field];
	int64_t *amount = &decision->asked.value[field].amount;

	if (info->type == SFIT_TYPE_FLAG) {
		*amount = *amount != 0;
	} else if (info->type == SFIT_TYPE_TIME && (*amount == 0 || *amount == SFIT_UNLIMITED)) {
		*amount = SFIT_UNLIMITED;
	} else if (*amount > info->largest || *amount < (field == SFIT_NICE ? -info->largest : 0)) {
		refuse_as_invalid(decision->verdict, field,
				  sfit_pool_printf(&decision->verdict->pool,
						   "%s=%" PRId64 " is out of range", info->option,
						   *amount));
	}
	if (*amount)
		return;
	decision->asked.has &= ~(SFIT_BIT(field) & ZERO_IS_UNSET);
	decision->given &= ~(SFIT_BIT(field) & (ZERO_IS_UNSET | ZERO_IS_NOT_GIVEN));
}

static void normalize_list(struct sfit_decision *decision, enum sfit_field field)
{
	const char *list = sfit_job_word(&decision->asked, field);

	if (!list)
		return;
	if (strnlen(list, LIST_BYTES_MAX + 1) > LIST_BYTES_MAX) {
		refuse_as_invalid(decision->verdict, field,
				  sfit_pool_printf(&decision->verdict->pool,
						   "%s is longer than %d bytes",
						   sfit_fields[field].option, LIST_BYTES_MAX));
	} else if (!list[strspn(list, ",")]) {
		sfit_job_unset(&decision->asked, field);
		decision->given &= ~SFIT_BIT(field);
	}
}

bool sfit_decision_start(struct sfit_decision *decision, struct sfit_question *question,
			 const struct sfit_request *request, struct sfit_verdict *verdict)
{
	struct sfit_job *job = &decision->asked;

	*decision =
		(struct sfit_decision){.question = question,
				       .policy = question->policy,
				       .request = request,
				       .verdict = verdict,
				       .asked = request->job,
				       .is_tracing = request->wants_trace && !question->on_trial};
	verdict->warn_only = question->policy->mode != SFIT_ENFORCE || question->on_trial;
	job->has &= SFIT_ALL_FIELDS & ~DERIVED;
	decision->given = job->has;
	for (uint64_t fields = job->has & ~SFIT_WORD_FIELDS; fields;)
		normalize_amount(decision, sfit_next_field(&fields));
	normalize_list(decision, SFIT_PARTITION);
	normalize_list(decision, SFIT_GPU_TYPE);
	if (sfit_job_amount(job, SFIT_MAX_NODES, SFIT_UNLIMITED) < sfit_asked(job, SFIT_NODES))
		refuse_as_invalid(verdict, SFIT_NODES,
				  "the range of --nodes ends before it starts");
	if (sfit_wants_all_memory(job))
		decision->given |= SFIT_BIT(SFIT_ALL_MEMORY);
	return !verdict->messages;
}

static void trace_match(struct sfit_decision *decision, const char *origin, int line,
			const struct sfit_condition *when, const struct sfit_patterns *to)
{
	struct sfit_pool *pool = &decision->verdict->pool;
	struct sfit_text text = {0};

	sfit_text_add(&text, when->count ? "matches " : "matches any job");
	sfit_describe_condition(&text, when);
	if (to)
		sfit_text_printf(&text, ", so tries %s", sfit_join_patterns(pool, to, ", "));
	sfit_trace(decision->verdict, NULL, origin, line, sfit_pool_take(pool, &text));
}

bool sfit_decision_is_exempt(struct sfit_decision *decision)
{
	const struct sfit_policy *policy = decision->policy;
	struct sfit_pass pass;

	if (!policy->exempt.count)
		return false;
	sfit_pass_start(&pass, decision, &decision->asked, NULL, SFIT_SUBMIT);
	if (sfit_test_conditions(&pass, &policy->exempt, NULL, 0) != SFIT_TRUE)
		return false;
	if (decision->is_tracing)
		trace_match(decision, "exempt", policy->exempt_line, &policy->exempt, NULL);
	return true;
}

const char *sfit_default_partition(const struct sfit_decision *decision, const struct sfit_job *job)
{
	const struct sfit_request *request = decision->request;
	const char *name =
		sfit_reservation_partition(request->cluster, sfit_job_word(job, SFIT_RESERVATION));

	if (!name)
		name = request->default_partition;
	return name ? name : "";
}

const char *sfit_next_reserved_partition(struct sfit_decision *decision, const struct sfit_job *job,
					 const char **at)
{
	const char *name, *partition = NULL;

	if (!*at) {
		*at = sfit_job_word(job, SFIT_RESERVATION);
		if (!*at || !sfit_spend_on_text(&decision->question->effort, *at, 4) ||
		    !strchr(*at, ','))
			return NULL;
	}
	while (!partition && sfit_spend(decision, 200) &&
	       (name = sfit_next_name(&decision->verdict->pool, at)))
		partition = sfit_reservation_partition(decision->request->cluster, name);
	return partition;
}

void sfit_carry_defaults(struct sfit_decision *decision, const char *partition)
{
	const struct sfit_live_partition *live =
		sfit_cluster_partition(decision->request->cluster, partition);
	struct sfit_slurm_settings *carried = &decision->carried;

	if (!live)
		return;
	if (live->has_default_time)
		carried->default_time =
			sfit_larger(carried->default_time, live->slurm.default_time);
	carried->default_cpus_per_gpu =
		sfit_larger(carried->default_cpus_per_gpu, live->slurm.default_cpus_per_gpu);
	carried->default_mem_per_gpu =
		sfit_larger(carried->default_mem_per_gpu, live->slurm.default_mem_per_gpu);
}

const struct sfit_route *sfit_find_route(struct sfit_decision *decision, const char *partition)
{
	const struct sfit_policy *policy = decision->policy;
	struct sfit_pass pass;

	if (!policy->route_count)
		return NULL;
	sfit_pass_start(&pass, decision, &decision->asked, partition, SFIT_SUBMIT);
	for (size_t i = 0; i < policy->route_count && sfit_spend(decision, 20); i++) {
		const struct sfit_route *route = &policy->routes[i];
		unsigned truth = sfit_test_conditions(&pass, &route->when, &route->unless,
						      partition ? SFIT_BIT(SFIT_PARTITION) : 0);

		if (!(truth & SFIT_NOMINAL))
			continue;
		if (decision->is_tracing)
			trace_match(decision, route->origin, route->line, &route->when, &route->to);
		return route;
	}
	return NULL;
}

struct sfit_patterns sfit_targets_of(struct sfit_decision *decision, const struct sfit_route *route)
{
	return sfit_route_targets(decision->policy, route, decision->request->cluster,
				  &decision->verdict->pool, &decision->question->effort);
}

void sfit_decision_finish(struct sfit_decision *decision)
{
	struct sfit_verdict *verdict = decision->verdict;
	bool is_spent = decision->question->effort < 0;

	if (is_spent || verdict->pool.failed) {
		verdict->accepted = false;
		verdict->messages = NULL;
		verdict->message_count = 0;
		refuse_as_invalid(
			verdict, SFIT_NO_FIELD,
			is_spent ? "a list in the request is malformed or too long to check"
				 : "there is not enough memory to check the request");
	}
	if (!verdict->accepted)
		verdict->decided = 0;
}
