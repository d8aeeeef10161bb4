// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/advice.h"

#include "common/policy/request/desc.h"
#include "common/protocol/protocol.h"
#include "common/sizing/fit.h"
#include "common/sizing/history_file.h"
#include "common/sizing/plan.h"
#include "job_submit/cache/current.h"
#include "job_submit/cache/history.h"
#include "job_submit/environment.h"
#include "job_submit/facts.h"
#include "job_submit/update.h"

#include <stdlib.h>

// The key under which the node sends its run, and under which the earlier ones join it.
static const struct sfit_kind_key no_key;

// False while the history is being written to.
static bool advise(const struct sfit_policy *policy, struct sfit_request *request, uint32_t owner,
		   const char *submit_line, struct sfit_history *runs, struct sfit_text *answer)
{
	struct sfit_verdict verdict = {.job = request->job};

	if (policy)
		sfit_decide(policy, request, &verdict);

	const struct sfit_kind kind = sfit_kind_to_size(&verdict.job, submit_line, &(bool){false});
	const struct sfit_accepted_job job = {policy, request, &verdict, kind.name, time(NULL)};

	sfit_history_find(runs, no_key)->runs[0].setup =
		sfit_compare_with_history(&job, NULL).setup;

	const bool has_history = sfit_history_copy(owner, &kind, runs, no_key);

	if (has_history)
		sfit_hint_at_end(&job, sfit_history_find(runs, no_key), answer);
	sfit_verdict_free(&verdict);
	return has_history;
}

int sfit_advise_ending_job(const char *question, struct sfit_text *answer)
{
	char *line;
	void *job_record = find_job_record((uint32_t)strtoul(question, &line, 10));
	struct sfit_history runs = {0};
	int code = SFIT_ANSWER_UNREADABLE;

	if (job_record && *line && sfit_history_read_line(line + 1, &runs) &&
	    sfit_history_find(&runs, no_key)) {
		const struct sfit_current *current = sfit_current_hold();
		const struct sfit_policy *policy = current->loaded ? current->loaded->policy : NULL;
		job_desc_msg_t requested, *copy = sfit_job_copy(job_record, &requested);
		struct sfit_request request = {.cluster = current->cluster};
		struct sfit_facts facts = {.uid = requested.user_id};
		struct sfit_plan plan;

		if (sfit_job_from_desc(&requested, &request.job, &facts.pool, NULL)) {
			// The advice is for the owner's request, not for what sfit has made of it.
			if (sfit_plan_parse(sfit_environment_get(copy, SFIT_PLAN_VARIABLE),
					    &plan) &&
			    plan.asked > 0 && sfit_is_memory_option(plan.option)) {
				request.job.has &= ~SFIT_MEMORY_FAMILY;
				sfit_job_set(&request.job, sfit_field_of_option(plan.option),
					     (int64_t)plan.asked);
			}
			if (policy)
				sfit_add_facts(&facts, &request, policy);
			code = advise(policy, &request, facts.uid, copy->submit_line, &runs, answer)
				       ? SFIT_ANSWER_STORED
				       : SFIT_ANSWER_ASK_AGAIN;
		}
		sfit_facts_free(&facts);
		sfit_job_copy_free(copy);
		sfit_current_release();
	}
	sfit_history_free(&runs);
	return code;
}
