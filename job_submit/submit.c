// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/submit.h"

#include "common/policy/config/config.h"
#include "common/policy/request/desc.h"
#include "common/sizing/planning.h"
#include "job_submit/reply.h"
#include "job_submit/rewrite.h"
#include "job_submit/sizing.h"
#include "job_submit/spread.h"
#include "job_submit/submit_line.h"

#include <string.h>

static void size_job(struct sfit_reply *reply, job_desc_msg_t *desc,
		     const struct sfit_request *request, struct sfit_verdict *verdict,
		     uint32_t submit_uid)
{
	struct sfit_sizing_call sizing = {.desc = desc,
					  .policy = reply->current->loaded->policy,
					  .request = request,
					  .verdict = verdict,
					  .owner = reply->facts.uid,
					  .is_from_owner = reply->facts.uid == submit_uid};

	sfit_size_job(&sizing);
	for (char *rest = sizing.for_owner.data; rest && *rest;)
		sfit_reply_tell(reply, strsep(&rest, "\n"));
	if (sizing.for_log.length)
		sfit_reply_log(reply, sfit_text_str(&sizing.for_log));
	sfit_text_free(&sizing.for_owner);
	sfit_text_free(&sizing.for_log);
}

static int judge(struct sfit_reply *reply, job_desc_msg_t *desc, uint32_t submit_uid)
{
	struct sfit_request request;
	struct sfit_verdict verdict;
	struct sfit_text why = {0};

	// Slurm will drop --core-spec, so ignore the --exclusive that it implies.
	if (!(slurm_conf.conf_flags & SFIT_CORE_SPEC_ALLOWED))
		desc->core_spec = NO_VAL16;
	if (!sfit_read_request(reply, desc, &request, &why))
		return sfit_reply_unjudged(reply, &why);
	sfit_decide(reply->current->loaded->policy, &request, &verdict);

	bool must_write = verdict.changed || verdict.env;
	bool can_write = !must_write || sfit_can_rewrite(desc, &verdict, &why);
	int code = can_write ? sfit_reply_verdict(reply, &request, &verdict)
			     : sfit_reply_unjudged(reply, &why);

	if (code == SLURM_SUCCESS && (sfit_sizing_of(&verdict) || sfit_retries_of(&verdict)))
		size_job(reply, desc, &request, &verdict, submit_uid);
	if (code == SLURM_SUCCESS && (verdict.changed || verdict.env))
		sfit_rewrite(desc, &verdict);
	sfit_verdict_free(&verdict);
	return code;
}

static bool asks_for_sizing(const job_desc_msg_t *desc)
{
	struct sfit_verdict verdict = {0};
	bool asks = desc->spank_job_env_size &&
		    sfit_job_from_desc(desc, &verdict.job, &verdict.pool, NULL) &&
		    (sfit_sizing_of(&verdict) || sfit_retries_of(&verdict));

	sfit_verdict_free(&verdict);
	return asks;
}

int sfit_handle_submission(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	// A request without an owner gets the sender's uid from Slurm, or is refused.
	struct sfit_reply reply = {.facts.uid =
					   desc->user_id == NO_VAL ? submit_uid : desc->user_id,
				   .current = sfit_current_hold(),
				   .job_name = desc->name,
				   .err_msg = err_msg};
	int code = SLURM_SUCCESS;

	sfit_drop_plan(desc);
	sfit_drop_spread_mark(desc);
	sfit_complete_submit_line(desc);
	if (reply.current->loaded) {
		code = judge(&reply, desc, submit_uid);
	} else if (reply.current->file_state == SFIT_FILE_LOST) {
		sfit_reply_tell(&reply,
				"the cluster's job policy cannot be loaded, so no job is accepted; "
				"ask an administrator to run \"sfit check\"");
		sfit_reply_log(&reply, "refused: there is no usable policy");
		code = ESLURM_ACCESS_DENIED;
	} else if (asks_for_sizing(desc)) {
		sfit_reply_tell(&reply,
				"--sfit-retry and --sfit-sizing have no effect: this cluster has "
				"no " SFIT_CONFIG_NAME);
	}
	sfit_facts_free(&reply.facts);
	sfit_current_release();
	return code;
}
