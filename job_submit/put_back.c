// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/put_back.h"

#include "common/policy/job/field.h"
#include "common/protocol/protocol.h"
#include "common/sizing/plan.h"
#include "job_submit/environment.h"

#include <string.h>

// These have no bearing on where a job runs. Memory and Requeue go by their value.
#define HARMLESS_FIELDS                                                                            \
	(SFIT_BIT(SFIT_ARRAY_THROTTLE) | SFIT_BIT(SFIT_COMMENT) | SFIT_BIT(SFIT_TIME) |            \
	 SFIT_BIT(SFIT_TIME_MIN) | SFIT_BIT(SFIT_NICE) | SFIT_BIT(SFIT_JOB_NAME) |                 \
	 SFIT_BIT(SFIT_CHDIR) | SFIT_BIT(SFIT_WCKEY) | SFIT_BIT(SFIT_MAIL_USER) |                  \
	 SFIT_BIT(SFIT_MAIL_TYPE) | SFIT_LOG_FILES | SFIT_BIT(SFIT_MEM) | SFIT_BIT(SFIT_REQUEUE))

// Whether the update is sfit-relay's SFIT_ASK_PUT_BACK, or can change where the job runs or whether
// Slurm can requeue it.
static bool needs_full_request(const job_desc_msg_t *update, uint64_t fields)
{
	if (update->submit_line && strcmp(update->submit_line, SFIT_ASK_PUT_BACK) == 0)
		return true;
	return fields & ~HARMLESS_FIELDS || !update->requeue || update->deadline ||
	       update->shared != NO_VAL16 || update->core_spec != NO_VAL16 ||
	       update->contiguous != NO_VAL16 || update->ntasks_per_node != NO_VAL16 ||
	       update->cores_per_socket != NO_VAL16 || update->max_cpus != NO_VAL ||
	       update->clusters || update->cluster_features;
}

bool sfit_may_end_lowering(const job_desc_msg_t *update, uint64_t fields)
{
	return update->pn_min_memory != NO_VAL64 || needs_full_request(update, fields);
}

static bool is_lowered_at(const struct sfit_plan *plan, uint64_t memory)
{
	return sfit_is_lowered(plan,
			       memory & MEM_PER_CPU ? SFIT_OPTION_MEM_PER_CPU : SFIT_OPTION_MEM,
			       (double)(memory & ~MEM_PER_CPU));
}

static uint64_t asked_in(const struct sfit_plan *plan)
{
	return (uint64_t)fmin(plan->asked, UINT32_MAX) |
	       (plan->option == SFIT_OPTION_MEM_PER_CPU ? MEM_PER_CPU : 0);
}

static bool read_plan(const job_desc_msg_t *job, struct sfit_plan *plan)
{
	return sfit_plan_parse(sfit_environment_get(job, SFIT_PLAN_VARIABLE), plan);
}

uint64_t sfit_memory_asked(const job_desc_msg_t *job, uint64_t memory)
{
	struct sfit_plan plan;

	return read_plan(job, &plan) && is_lowered_at(&plan, memory) ? asked_in(&plan) : memory;
}

const char *sfit_put_back(job_desc_msg_t *update, uint64_t fields, const job_desc_msg_t *job,
			  bool has_started)
{
	const bool sets_memory = update->pn_min_memory != NO_VAL64;
	struct sfit_plan plan;

	if (!read_plan(job, &plan))
		return NULL;
	if (has_started && !update->requeue && is_lowered_at(&plan, job->pn_min_memory))
		return "Requeue=0 cannot be set now: less memory is reserved for this job than it "
		       "may use, so it must be requeued if its node runs short";
	// The plan cannot be changed, and would turn exactly this amount into the old request.
	if (sets_memory && !plan.may_be_cut && is_lowered_at(&plan, update->pn_min_memory))
		update->pn_min_memory++;
	if (!sets_memory && !has_started && needs_full_request(update, fields) &&
	    is_lowered_at(&plan, job->pn_min_memory))
		update->pn_min_memory = asked_in(&plan);
	return NULL;
}
