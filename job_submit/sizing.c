// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/sizing.h"

#include "job_submit/environment.h"
#include "job_submit/cache/history.h"

void sfit_drop_plan(job_desc_msg_t *desc)
{
	if (sfit_environment_get(desc, SFIT_PLAN_VARIABLE))
		sfit_environment_set(desc, SFIT_PLAN_VARIABLE, NULL);
}

// Slurm has one open mode for all attempts, so the node truncates the output for the first.
static void write_plan(job_desc_msg_t *desc, struct sfit_plan *plan)
{
	struct sfit_text text = {0};

	plan->truncates = !desc->open_mode && !slurm_conf.job_file_append;
	sfit_plan_format(plan, &text);
	if (!text.failed) {
		sfit_environment_set(desc, SFIT_PLAN_VARIABLE, text.data);
		// Drop a SLURM_RESTART_COUNT inherited from a parent job.
		sfit_environment_set(desc, SFIT_RESTARTS_VARIABLE, NULL);
		if (plan->truncates > 0)
			desc->open_mode = OPEN_MODE_APPEND;
	}
	sfit_text_free(&text);
}

static void plan_retries(struct sfit_sizing_call *call, const struct sfit_accepted_job *accepted)
{
	job_desc_msg_t *desc = call->desc;
	const struct sfit_candidate candidate = {
		.accepted = *accepted,
		.is_batch = desc->script && desc->environment && desc->env_size,
		.is_lone = desc->het_job_offset == NO_VAL && !(desc->bitflags & CRON_JOB) &&
			   !fed_mgr_fed_rec,
		.requeues_by_default = slurm_conf.job_requeue};
	struct sfit_plan plan;

	if (sfit_make_plan(&candidate, &plan, &call->for_owner))
		write_plan(desc, &plan);
}

void sfit_size_job(struct sfit_sizing_call *call)
{
	const enum sfit_sizing sizing = sfit_sizing_of(call->verdict);
	struct sfit_kind kind = {0};

	if (sizing != SFIT_SIZING_OFF)
		kind = sfit_kind_to_size(&call->verdict->job, call->desc->submit_line);

	struct sfit_past_kind *past =
		call->is_from_owner ? sfit_history_hold(call->owner, &kind) : NULL;
	const struct sfit_accepted_job accepted = {call->policy, call->request, call->verdict,
						   kind.name, time(NULL)};

	plan_retries(call, &accepted);
	if (past && sfit_policy_mode(call->policy) != SFIT_LOG_ONLY)
		sfit_hint(&accepted, past, &call->for_owner);
	sfit_history_release(past);
}
