// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/endings.h"

#include "common/sizing/history_file.h"
#include "common/protocol/protocol.h"
#include "common/policy/request/desc.h"
#include "common/sizing/rerun.h"
#include "job_submit/account_limits.h"
#include "job_submit/environment.h"
#include "job_submit/facts.h"
#include "job_submit/cache/history.h"
#include "job_submit/log.h"
#include "job_submit/cache/policy.h"
#include "job_submit/cache/cluster.h"
#include "job_submit/update.h"

#include <stdio.h>
#include <string.h>

// Other nodes may not do for a job that has any of these.
#define PLACING_FIELDS                                                                             \
	(SFIT_BIT(SFIT_NODELIST) | SFIT_BIT(SFIT_EXCLUDE) | SFIT_BIT(SFIT_CONSTRAINT) |            \
	 SFIT_BIT(SFIT_RESERVATION) | SFIT_BIT(SFIT_EXCLUSIVE))

static void log_resizing(const struct sfit_ending *ending, const struct sfit_resizing *resizing)
{
	const struct sfit_size *size = &ending->size;
	struct sfit_text line = {0};

	if (resizing->again > 0)
		sfit_text_printf(&line, "job %.0f is to run again with %s in place of %s",
				 ending->job_id,
				 sfit_say_memory(size->option, resizing->again).text,
				 sfit_format_size((int64_t)size->value).text);
	else if (resizing->is_refused > 0)
		sfit_text_printf(&line, "job %.0f is not run again, as it may have no more than %s",
				 ending->job_id, sfit_say_memory(size->option, size->value).text);
	if (line.length)
		sfit_log_later(sfit_text_str(&line), NULL, 0);
	sfit_text_free(&line);
}

static struct sfit_resizing resize(const struct sfit_policy *policy,
				   const struct sfit_cluster *cluster, const job_desc_msg_t *job,
				   const struct sfit_plan *plan, const struct sfit_ending *ending)
{
	struct sfit_resizing resizing = SFIT_NO_RESIZING;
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
		resizing = sfit_resize(&room, plan, ending);
	}
	sfit_facts_free(&facts);
	return resizing;
}

// The plan is the one that slurmctld has kept, whatever the node may have seen.
static struct sfit_resizing judge(const struct sfit_ending *ending, void *job_record)
{
	struct sfit_resizing resizing = SFIT_NO_RESIZING;
	enum sfit_snapshot_state snapshot_state;
	enum sfit_file_state file_state;
	struct sfit_loaded *loaded = sfit_policy_hold(&file_state);
	struct sfit_snapshot *snapshot = sfit_snapshot_hold(&snapshot_state);
	struct sfit_update job;
	struct sfit_plan plan;

	sfit_update_begin(&job, &sfit_empty_desc, job_record);
	// Another node may have had the job requeued and raised since this one looked.
	if (loaded && job.copy->restart_cnt == ending->restarts &&
	    sfit_plan_parse(sfit_environment_get(job.copy, SFIT_PLAN_VARIABLE), &plan))
		resizing = resize(loaded->policy, snapshot ? snapshot->cluster : NULL, &job.before,
				  &plan, ending);
	sfit_update_end(&job);
	sfit_snapshot_release(snapshot);
	sfit_policy_release(loaded);
	return resizing;
}

static int answer_ending(const char *question, uint32_t submit_uid, struct sfit_text *answer)
{
	struct sfit_ending ending;

	if (submit_uid != 0 && submit_uid != slurm_conf.slurmd_user_id)
		return SFIT_ANSWER_UNTRUSTED;
	if (!sfit_ending_parse(question, &ending))
		return SFIT_ANSWER_UNREADABLE;

	void *job_record = find_job_record((uint32_t)ending.job_id);
	struct sfit_resizing resizing = job_record ? judge(&ending, job_record) : SFIT_NO_RESIZING;

	log_resizing(&ending, &resizing);
	sfit_resizing_format(&resizing, answer);
	return SFIT_ANSWER_STORED;
}

static int answer_runs(const char *name, uint32_t submit_uid, struct sfit_text *answer)
{
	struct sfit_kind kind = {0};

	snprintf(kind.name, sizeof(kind.name), "%.*s", SFIT_KIND_SIZE - 1, name ? name : "");

	struct sfit_past_kind *past = sfit_history_hold(submit_uid, &kind);

	for (size_t i = 0; past && i < past->count; i++) {
		sfit_text_add(answer, SFIT_RUNS_WORD " ");
		sfit_history_add_line(answer, sfit_kind_key(submit_uid, &kind), &past->runs[i]);
	}
	sfit_history_release(past);
	return SFIT_ANSWER_STORED;
}

bool sfit_endings_claim(const job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg, int *rc)
{
	struct sfit_text answer = {0};

	if (desc->script || !desc->array_inx || !desc->comment || !err_msg)
		return false;
	if (strcmp(desc->comment, SFIT_ENDING_WORD) == 0)
		*rc = answer_ending(desc->name, submit_uid, &answer);
	else if (strcmp(desc->comment, SFIT_RUNS_WORD) == 0)
		*rc = answer_runs(desc->name, submit_uid, &answer);
	else
		return false;
	if (answer.length && !answer.failed)
		slurm_xstrfmtcat(err_msg, "%s%s", *err_msg ? "\n" : "", answer.data);
	sfit_text_free(&answer);
	return true;
}
