// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/endings.h"

#include "common/policy/request/desc.h"
#include "common/sizing/rerun.h"
#include "job_submit/account_limits.h"
#include "job_submit/cache/current.h"
#include "job_submit/environment.h"
#include "job_submit/facts.h"
#include "job_submit/log.h"
#include "job_submit/update.h"

// A job with any of these may not be able to run on other nodes.
#define PLACING_FIELDS                                                                             \
	(SFIT_BIT(SFIT_NODELIST) | SFIT_BIT(SFIT_EXCLUDE) | SFIT_BIT(SFIT_CONSTRAINT) |            \
	 SFIT_BIT(SFIT_RESERVATION) | SFIT_BIT(SFIT_EXCLUSIVE))

static void log_next(const struct sfit_ending *ending, const struct sfit_next_memory *next)
{
	const struct sfit_size *size = &ending->size;
	struct sfit_text line = {0};

	if (next->again > 0)
		sfit_text_printf(&line, "job %u is to run again with %s in place of %s",
				 (uint32_t)ending->job_id,
				 sfit_say_memory(size->option, next->again).text,
				 sfit_format_size((int64_t)size->value).text);
	else if (next->is_refused > 0)
		sfit_text_printf(&line, "job %u is not run again, as it may have no more than %s",
				 (uint32_t)ending->job_id,
				 sfit_say_memory(size->option, size->value).text);
	if (line.length)
		sfit_log_later(&line);
}

static struct sfit_next_memory next_memory(const struct sfit_policy *policy,
					   const struct sfit_cluster *cluster,
					   const job_desc_msg_t *job, const struct sfit_plan *plan,
					   const struct sfit_ending *ending)
{
	struct sfit_next_memory next = SFIT_NO_NEXT_MEMORY;
	struct sfit_facts facts = {.uid = job->user_id};
	struct sfit_request request = {.cluster = cluster};

	if (sfit_job_from_desc(job, &request.job, &facts.pool, NULL)) {
		struct sfit_room room = {.policy = policy,
					 .request = &request,
					 .size = ending->size,
					 .partition =
						 sfit_cluster_partition(cluster, ending->partition),
					 .hosts = ending->hosts,
					 .may_move = !(request.job.has & PLACING_FIELDS)};

		sfit_add_facts(&facts, &request, policy);
		if (room.partition)
			room.limits = sfit_find_account_limits(&room, job->user_id);
		next = sfit_choose_next_memory(&room, plan, ending);
	}
	sfit_facts_free(&facts);
	return next;
}

// Uses slurmctld's copy of the plan, which the job's owner cannot have changed.
static struct sfit_next_memory judge(const struct sfit_ending *ending, void *job_record)
{
	struct sfit_next_memory next = SFIT_NO_NEXT_MEMORY;
	const struct sfit_current *current = sfit_current_hold();
	job_desc_msg_t requested, *copy = sfit_job_copy(job_record, &requested);
	struct sfit_plan plan;

	// Another node may have had the job requeued with more memory since this node looked.
	if (current->loaded && copy->restart_cnt == ending->restarts &&
	    sfit_plan_parse(sfit_environment_get(copy, SFIT_PLAN_VARIABLE), &plan))
		next = next_memory(current->loaded->policy, current->cluster, &requested, &plan,
				   ending);
	sfit_job_copy_free(copy);
	sfit_current_release();
	return next;
}

bool sfit_judge_ending(const char *question, struct sfit_text *answer)
{
	struct sfit_ending ending;

	if (!sfit_ending_parse(question, &ending))
		return false;

	void *job_record = find_job_record((uint32_t)ending.job_id);
	struct sfit_next_memory next =
		job_record ? judge(&ending, job_record) : SFIT_NO_NEXT_MEMORY;

	log_next(&ending, &next);
	sfit_next_memory_format(&next, answer);
	return true;
}
