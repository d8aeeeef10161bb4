// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/sizing.h"

#include "common/policy/request/desc.h"
#include "common/sizing/planning.h"
#include "job_submit/account_limits.h"
#include "job_submit/environment.h"
#include "job_submit/cache/history.h"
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

// Slurm has one mode for all attempts, so the node does the truncating for the first.
static bool write_plan(job_desc_msg_t *desc, struct sfit_plan *plan)
{
	struct sfit_text text = {0};

	plan->truncates = !desc->open_mode && !slurm_conf.job_file_append;
	sfit_plan_format(plan, &text);

	bool is_whole = !text.failed;

	if (is_whole) {
		sfit_environment_set(desc, SFIT_PLAN_VARIABLE, text.data);
		// It would be that of the job that has submitted this one.
		sfit_environment_set(desc, SFIT_RESTARTS_VARIABLE, NULL);
	}
	if (is_whole && plan->truncates > 0)
		desc->open_mode = OPEN_MODE_APPEND;
	sfit_text_free(&text);
	return is_whole;
}

static void apply(struct sfit_sizing_call *call, const struct sfit_plan *plan,
		  const struct sfit_cut *cut)
{
	sfit_job_set(&call->verdict->job, cut->field, cut->value);
	call->verdict->changed |= SFIT_BIT(cut->field);
	sfit_text_printf(&call->for_log, "is given %s in place of %s, from %zu earlier runs",
			 sfit_say_memory(plan->option, (double)cut->value).text,
			 sfit_format_size(cut->asked).text, cut->runs);
}

// Returns whether the job was cut.
static bool plan_job(struct sfit_sizing_call *call, const struct sfit_accepted_job *accepted,
		     const struct sfit_past_kind *past)
{
	job_desc_msg_t *desc = call->desc;
	struct sfit_candidate candidate = {
		.accepted = *accepted,
		.past = past,
		.script = desc->environment && desc->env_size ? desc->script : NULL,
		.is_lone = desc->het_job_offset == NO_VAL && !(desc->bitflags & CRON_JOB) &&
			   !fed_mgr_fed_rec,
		.may_get_no_rerun = desc->deadline || sfit_cancels_for_memory(&slurm_conf),
		.requeues_by_default = slurm_conf.job_requeue,
		.find_limits = find_limits,
		.context = call};
	struct sfit_plan plan;
	struct sfit_cut cut;

	if (!sfit_can_rewrite(desc, call->verdict, NULL) ||
	    !sfit_make_plan(&candidate, &plan, &cut, &call->for_owner))
		return false;
	if (!write_plan(desc, &plan)) {
		sfit_text_free(&call->for_owner);
		return false;
	}
	if (cut.value)
		apply(call, &plan, &cut);
	return cut.value;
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
	bool is_cut = (sizing == SFIT_SIZING_AUTO || sfit_retries_of(call->verdict)) &&
		      plan_job(call, &accepted, past);

	if (past && !is_cut && sfit_policy_mode(call->policy) != SFIT_LOG_ONLY)
		sfit_hint(&accepted, past, &call->for_owner);
	sfit_history_release(past);
}
