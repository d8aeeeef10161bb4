// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/sizing.h"

#include "common/sizing/lenders.h"
#include "job_submit/account_limits.h"
#include "job_submit/cache/history.h"
#include "job_submit/cache/nodes.h"
#include "job_submit/environment.h"
#include "job_submit/rewrite.h"

void sfit_drop_plan(job_desc_msg_t *desc)
{
	if (sfit_environment_get(desc, SFIT_PLAN_VARIABLE))
		sfit_environment_set(desc, SFIT_PLAN_VARIABLE, NULL);
}

static struct sfit_account_limits find_limits(const struct sfit_room *room, void *call)
{
	return sfit_find_account_limits(room, ((struct sfit_sizing_call *)call)->owner);
}

static int64_t smallest_lender(const struct sfit_cluster *cluster,
			       const struct sfit_live_partition *partition,
			       void *call __attribute__((unused)))
{
	return sfit_cached_smallest_lender(cluster, partition);
}

static bool write_plan(job_desc_msg_t *desc, const struct sfit_plan *plan)
{
	struct sfit_text text = {0};

	sfit_plan_format(plan, &text);

	const bool is_whole = !text.failed;

	if (is_whole) {
		sfit_environment_set(desc, SFIT_PLAN_VARIABLE, text.data);
		// Drop a SLURM_RESTART_COUNT inherited from a parent job.
		sfit_environment_set(desc, SFIT_RESTARTS_VARIABLE, NULL);
	}
	sfit_text_free(&text);
	return is_whole;
}

// Returns whether the job's reservation was lowered.
static bool plan_job(struct sfit_sizing_call *call, const struct sfit_accepted_job *accepted,
		     const struct sfit_past_kind *past)
{
	job_desc_msg_t *desc = call->desc;
	struct sfit_candidate candidate = {
		.accepted = *accepted,
		.is_batch = desc->script && desc->environment && desc->env_size,
		.is_lone = desc->het_job_offset == NO_VAL && !(desc->bitflags & CRON_JOB) &&
			   !fed_mgr_fed_rec,
		.requeues_by_default = slurm_conf.job_requeue,
		.is_from_batchtools = sfit_is_from_batchtools(desc->submit_line),
		.is_from_snakemake_7 = sfit_is_from_snakemake_7(desc->script),
		.has_deadline = desc->deadline,
		.has_mem_update = SFIT_HAS_MEM_UPDATE(desc),
		.why_site_cannot_lend = sfit_why_site_cannot_lend(&slurm_conf),
		.find_limits = find_limits,
		.smallest_lender = smallest_lender,
		.context = call};
	struct sfit_planning planning;
	const struct sfit_lowered *lowered = &planning.reservation;

	// A stale description may lack a node that does not lend.
	if (!call->request->cluster_is_stale && sfit_can_rewrite(desc, call->verdict, NULL))
		candidate.past = past;
	if (!sfit_make_plan(&candidate, &planning, &call->for_owner))
		return false;
	if (!write_plan(desc, &planning.plan)) {
		sfit_text_free(&call->for_owner);
		return false;
	}
	if (!lowered->value)
		return false;
	sfit_job_set(&call->verdict->job, lowered->field, lowered->value);
	call->verdict->changed |= SFIT_BIT(lowered->field);
	sfit_text_printf(&call->for_log, "reserves %s of the %s that it may use",
			 sfit_say_memory(planning.plan.option, planning.plan.reserved).text,
			 sfit_format_size(lowered->asked).text);
	return true;
}

void sfit_size_job(struct sfit_sizing_call *call)
{
	bool is_told_nothing;
	const struct sfit_kind kind =
		sfit_kind_to_size(&call->verdict->job, call->desc->submit_line, &is_told_nothing);
	struct sfit_past_kind *past = call->is_from_owner && sfit_sizing_of(call->verdict)
					      ? sfit_history_hold(call->owner, &kind)
					      : NULL;
	const struct sfit_accepted_job accepted = {call->policy, call->request, call->verdict,
						   kind.name, time(NULL)};
	const bool is_lowered = plan_job(call, &accepted, past);

	if (is_told_nothing)
		sfit_text_free(&call->for_owner);
	else if (past && !is_lowered && sfit_policy_mode(call->policy) != SFIT_LOG_ONLY)
		sfit_hint(&accepted, past, sfit_list_running, &call->for_owner);
	sfit_history_release(past);
}
