// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/endings.h"

#include "common/policy/request/desc.h"
#include "common/protocol/protocol.h"
#include "common/sizing/lenders.h"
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

// The job that a node asks about, as slurmctld has it. The node's own copy of the plan may be
// forged.
struct attempt {
	struct sfit_ending said;
	const struct sfit_current *current;
	job_desc_msg_t *copy;
	struct sfit_plan plan;
	struct sfit_facts facts;
	struct sfit_request request;
	struct sfit_room room; // without its policy and limits
};

// False if there is no such job, or it has no plan. Call release() in either case.
static bool find(struct attempt *attempt)
{
	const struct sfit_ending *said = &attempt->said;
	void *job_record = find_job_record((uint32_t)said->job_id);
	job_desc_msg_t requested;

	if (!job_record)
		return false;
	attempt->copy = sfit_job_copy(job_record, &requested);
	attempt->facts.uid = requested.user_id;
	attempt->request.cluster = attempt->current->cluster;
	if (!sfit_plan_parse(sfit_environment_get(attempt->copy, SFIT_PLAN_VARIABLE),
			     &attempt->plan) ||
	    !sfit_job_from_desc(&requested, &attempt->request.job, &attempt->facts.pool, NULL))
		return false;
	attempt->room = (struct sfit_room){
		.request = &attempt->request,
		.size = said->size,
		.partition = sfit_cluster_partition(attempt->request.cluster, said->partition),
		.hosts = said->hosts};
	return true;
}

static void release(struct attempt *attempt)
{
	sfit_facts_free(&attempt->facts);
	if (attempt->copy)
		sfit_job_copy_free(attempt->copy);
	sfit_current_release();
}

int sfit_judge_ending(const char *question, struct sfit_text *answer)
{
	struct sfit_next_memory next = SFIT_NO_NEXT_MEMORY;
	struct attempt attempt = {0};
	struct sfit_room *room = &attempt.room;

	if (!sfit_ending_parse(question, &attempt.said))
		return SFIT_ANSWER_UNREADABLE;
	attempt.current = sfit_current_hold();
	// Another node may have had the job requeued with more memory since this node looked.
	if (attempt.current->loaded && find(&attempt) &&
	    attempt.copy->restart_cnt == attempt.said.restarts) {
		room->policy = attempt.current->loaded->policy;
		room->may_move = !(attempt.request.job.has & PLACING_FIELDS);
		// The job runs on until it is requeued, so allow a minute for that.
		room->unused_minutes =
			fmax((attempt.said.ends_at - (double)time(NULL)) / 60 - 1, 0);
		sfit_add_facts(&attempt.facts, &attempt.request, room->policy);
		room->limits = sfit_find_account_limits(room, attempt.facts.uid);
		next = sfit_choose_next_memory(room, &attempt.plan, &attempt.said);
	}
	release(&attempt);
	log_next(&attempt.said, &next);
	sfit_next_memory_format(&next, answer);
	return SFIT_ANSWER_STORED;
}

// Slurm checked its limits only against the reservation. The cluster may have changed since the
// submission, and a plan may have been forged while this plugin was not loaded.
static struct sfit_loan_answer grant_loan(struct attempt *attempt)
{
	struct sfit_loan_answer loan = {.asked = attempt->plan.asked, .pool = NAN};
	struct sfit_room *room = &attempt->room;

	// NULL for a job of several nodes, which release 1.1 lowered too.
	const struct sfit_live_node *node =
		sfit_cluster_node(attempt->request.cluster, room->hosts);

	room->has_started = true;
	room->limits = sfit_find_account_limits(room, attempt->facts.uid);
	if (node)
		loan.pool = (double)node->shape->mem;
	loan.is_refused = !node || sfit_why_site_cannot_lend(&slurm_conf) ||
			  sfit_why_partition_cannot_lend(room->partition) ||
			  !sfit_slurm_allows(room, loan.asked);
	// Release 1.1 let the owner set Requeue=0. To stop such a job would lose it.
	if (loan.is_refused && !attempt->copy->requeue)
		return (struct sfit_loan_answer){.asked = NAN, .pool = NAN};
	return loan;
}

int sfit_judge_loan(const char *question, struct sfit_text *answer)
{
	struct sfit_loan_answer loan = {.asked = NAN, .pool = NAN};
	struct attempt attempt = {0};
	const struct sfit_size *size = &attempt.said.size;

	if (!sfit_ending_parse(question, &attempt.said))
		return SFIT_ANSWER_UNREADABLE;
	attempt.current = sfit_current_hold();

	const bool can_answer = attempt.current->cluster;

	if (can_answer && find(&attempt) &&
	    sfit_is_lowered(&attempt.plan, size->option, size->value))
		loan = grant_loan(&attempt);
	release(&attempt);
	sfit_loan_answer_format(&loan, answer);
	return can_answer ? SFIT_ANSWER_STORED : SFIT_ANSWER_ASK_AGAIN;
}
