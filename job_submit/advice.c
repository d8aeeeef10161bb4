// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/advice.h"

#include "common/policy/request/desc.h"
#include "common/protocol/protocol.h"
#include "common/record/merge.h"
#include "common/sizing/ending.h"
#include "common/sizing/fit.h"
#include "job_submit/cache/current.h"
#include "job_submit/cache/history.h"
#include "job_submit/cache/nodes.h"
#include "job_submit/environment.h"
#include "job_submit/facts.h"
#include "job_submit/update.h"

// Takes each node of the job to be like the one that reports. False if memory ran out.
static bool take_report(const struct sfit_node_report *report, struct sfit_run *run)
{
	struct sfit_merge *merge = sfit_merge_new(
		&(struct sfit_allocation){.node_names = (const char *[]){report->node},
					  .node_count = 1,
					  .cpus = report->cpus,
					  .memory = NAN,
					  .start = report->began,
					  .end = report->ended});
	struct sfit_record record = {0};
	const bool ok = merge && sfit_merge_add(merge, report) && sfit_merge_finish(merge, &record);

	// The limit tells what the job could use, whatever sfit has reserved for it.
	record.asked = record.given = NAN;
	run->mem_allocated = record.limit * run->nodes;
	if (ok)
		sfit_run_take_record(run, &record);
	sfit_record_free(&record);
	sfit_merge_free(merge);
	return ok;
}

// What accounting would say of the run, as far as advice on memory and time depends on that.
static struct sfit_run run_of(const struct sfit_advice_question *question,
			      const job_desc_msg_t *desc, const struct sfit_kind *kind)
{
	struct sfit_run run = sfit_run_unknown();

	run.source = SFIT_SOURCE_SFIT;
	run.outcome = question->is_cancelled && kind->is_worker
			      ? SFIT_COMPLETED
			      : (enum sfit_outcome)question->outcome;
	run.nodes = (unsigned)question->nodes;
	run.cpus = run.cpus_asked = (unsigned)question->cpus;
	run.time_limit = desc->time_limit < NO_VAL ? 60.0 * desc->time_limit : INFINITY;
	sfit_run_take_kind(&run, kind, desc->submit_line);
	return run;
}

static bool has_run_before(const struct sfit_past_kind *kind, int64_t time)
{
	return kind && kind->runs[0].end <= time;
}

static int advise(const struct sfit_accepted_job *job, const struct sfit_kind *kind,
		  const job_desc_msg_t *desc, const struct sfit_advice_question *question,
		  struct sfit_text *answer)
{
	const struct sfit_kind_key key = {0};
	struct sfit_run run = run_of(question, desc, kind);
	struct sfit_history runs = {0};
	struct sfit_text running = {0};
	const bool ok = take_report(&question->report, &run) &&
			sfit_history_copy(desc->user_id, kind, &runs, key);
	struct sfit_past_run past = sfit_past_run_of(&run, "");

	past.job_id = question->report.job_id;
	past.end = (uint32_t)job->now;
	past.setup = sfit_compare_with_history(job, NULL).setup;
	// Other nodes may have needed more.
	if (run.nodes > 1)
		past.flags |= SFIT_PAST_KEEPS_MEM;
	// A task says little about the others. Only an earlier job shows a whole array.
	if (question->array_submitted > 0 &&
	    !has_run_before(sfit_history_find(&runs, key), question->array_submitted))
		past.flags |= SFIT_PAST_KEEPS_MEM | SFIT_PAST_KEEPS_TIME;
	sfit_list_running(desc->user_id, &running);
	if (ok && sfit_history_add(&runs, key, &past))
		sfit_hint_at_end(job, sfit_history_find(&runs, key), &running, answer);
	sfit_text_free(&running);
	sfit_history_free(&runs);
	return ok ? SFIT_ANSWER_STORED : SFIT_ANSWER_ASK_AGAIN;
}

// The advice is for the owner's request, not for what sfit has made of it.
static void restore_request(const job_desc_msg_t *copy, struct sfit_job *job)
{
	struct sfit_plan plan;

	if (!sfit_plan_parse(sfit_environment_get(copy, SFIT_PLAN_VARIABLE), &plan) ||
	    !(plan.asked > 0) || !sfit_is_memory_option(plan.option))
		return;
	job->has &= ~SFIT_MEMORY_FAMILY;
	sfit_job_set(job, sfit_field_of_option(plan.option), (int64_t)plan.asked);
}

int sfit_advise_ending_job(const char *line, struct sfit_text *answer)
{
	struct sfit_advice_question question;
	void *job_record = sfit_advice_question_parse(line, &question)
				   ? find_job_record(question.report.job_id)
				   : NULL;

	if (!job_record)
		return SFIT_ANSWER_UNREADABLE;

	const struct sfit_current *current = sfit_current_hold();
	const struct sfit_policy *policy = current->loaded ? current->loaded->policy : NULL;
	job_desc_msg_t requested, *copy = sfit_job_copy(job_record, &requested);
	struct sfit_request request = {.cluster = current->cluster};
	struct sfit_facts facts = {.uid = requested.user_id};
	struct sfit_verdict verdict = {0};
	int code = SFIT_ANSWER_UNREADABLE;

	if (sfit_job_from_desc(&requested, &request.job, &facts.pool, NULL)) {
		const struct sfit_kind kind =
			sfit_kind_to_size(&request.job, copy->submit_line, &(bool){false});

		restore_request(copy, &request.job);
		verdict.job = request.job;
		if (policy) {
			sfit_add_facts(&facts, &request, policy);
			sfit_decide(policy, &request, &verdict);
		}
		code = advise(&(struct sfit_accepted_job){policy, &request, &verdict, kind.name,
							  time(NULL)},
			      &kind, copy, &question, answer);
	}
	sfit_verdict_free(&verdict);
	sfit_facts_free(&facts);
	sfit_job_copy_free(copy);
	sfit_current_release();
	return code;
}
