// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/policy/enforce.h"

#include "common/config/config.h"
#include "common/request/desc.h"
#include "job_submit/policy/facts.h"
#include "job_submit/policy/log.h"
#include "job_submit/policy/reload.h"
#include "job_submit/policy/rewrite.h"
#include "job_submit/policy/update.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// One call from slurmctld.
struct call {
	const struct sfit_policy *policy;
	uid_t uid;		  // of the job's owner
	struct sfit_owner *owner; // see owner_of()
	uint32_t job_id;	  // 0 for a submission
	char **err_msg;
	struct sfit_pool pool;
};

void sfit_enforce_start(void)
{
	const char *slurm_conf_path = slurm_conf.slurm_conf ? slurm_conf.slurm_conf : "";
	const char *slash = strrchr(slurm_conf_path, '/');
	struct sfit_pool pool = {0};
	const char *state = sfit_pool_printf(&pool, "%s/sfit", slurm_conf.state_save_location);

	if (mkdir(state, 0700) != 0 && errno != EEXIST)
		slurm_error("sfit: cannot create %s: %m", state);
	sfit_log_start();
	sfit_owners_start(sfit_pool_printf(&pool, "%s/owners", state));
	sfit_reload_start(sfit_pool_printf(&pool, "%.*s" SFIT_CONFIG_NAME,
					   slash ? (int)(slash + 1 - slurm_conf_path) : 0,
					   slurm_conf_path),
			  sfit_pool_printf(&pool, "%s/policy.yaml", state));
	sfit_pool_free(&pool);
}

void sfit_enforce_stop(void)
{
	sfit_reload_stop();
	sfit_owners_stop();
	sfit_log_stop();
}

void sfit_enforce_status(const char *question __attribute__((unused)), struct sfit_text *out)
{
	static const char *const states[] = {
		[SFIT_FILE_MISSING] = "missing",
		[SFIT_FILE_OK] = "ok",
		[SFIT_FILE_REJECTED] = "rejected",
	};
	enum sfit_file_state state;
	struct sfit_loaded *loaded = sfit_policy_hold(&state);

	sfit_text_printf(out, "policy=%s file=%s", loaded ? loaded->digest.text : "none",
			 states[state]);
	sfit_policy_release(loaded);
}

// The tasks of an array share one message, and each would say the same.
static void tell(const struct call *call, const char *line)
{
	char **message = call->err_msg;

	if (!message || (call->job_id && *message && strstr(*message, line)))
		return;
	if (*message && **message)
		slurm_xstrcat(message, "\n");
	slurm_xstrcat(message, line);
}

static const struct sfit_owner *owner_of(struct call *call)
{
	if (!call->owner)
		call->owner = sfit_owner_find(call->uid);
	return call->owner;
}

static void log_line(struct call *call, const char *what)
{
	struct sfit_text line = {0};

	if (call->job_id)
		sfit_text_printf(&line, "update of job %u of ", call->job_id);
	else
		sfit_text_add(&line, "job of ");
	if (owner_of(call)) {
		sfit_text_add(&line, "user ");
		sfit_text_add_escaped(&line, call->owner->name);
	} else {
		sfit_text_printf(&line, "uid %u", call->uid);
	}
	sfit_text_add(&line, " ");
	sfit_text_add(&line, what);
	sfit_log_later(sfit_text_str(&line));
	sfit_text_free(&line);
}

// Slurm 22.05 shows only this code for an update, and so does the REST API for a submission.
static int error_code(enum sfit_field field)
{
	static const struct {
		uint64_t fields;
		int code;
	} codes[] = {
		{SFIT_BIT(SFIT_TIME) | SFIT_BIT(SFIT_TIME_MIN), ESLURM_INVALID_TIME_LIMIT},
		{SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_MAX_NODES), ESLURM_INVALID_NODE_COUNT},
		{SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) | SFIT_BIT(SFIT_CPUS_PER_TASK) |
			 SFIT_BIT(SFIT_CPUS_PER_GPU),
		 ESLURM_INVALID_CPU_COUNT},
		{SFIT_TASK_FAMILY, ESLURM_BAD_TASK_COUNT},
		{SFIT_MEMORY_FAMILY | SFIT_BIT(SFIT_ALL_MEMORY), ESLURM_INVALID_TASK_MEMORY},
		{SFIT_GPU_FAMILY | SFIT_BIT(SFIT_GPU_TYPE) | SFIT_BIT(SFIT_GRES),
		 ESLURM_INVALID_GRES},
		{SFIT_BIT(SFIT_ARRAY_SIZE), ESLURM_INVALID_ARRAY},
		{SFIT_BIT(SFIT_QOS), ESLURM_INVALID_QOS},
		{SFIT_BIT(SFIT_ACCOUNT), ESLURM_INVALID_ACCOUNT},
	};

	for (size_t i = 0; i < SFIT_COUNT(codes); i++)
		if (codes[i].fields & SFIT_BIT(field))
			return codes[i].code;
	return ESLURM_ACCESS_DENIED;
}

// Tells the user and the log, and returns Slurm's code for the verdict.
static int announce(struct call *call, const struct sfit_verdict *verdict)
{
	enum sfit_field refused = SFIT_NO_FIELD;

	for (const struct sfit_message *message = verdict->messages; message;
	     message = message->next) {
		tell(call, message->text);
		if (message->severity == SFIT_REFUSAL && refused == SFIT_NO_FIELD)
			refused = message->field;
	}
	if (sfit_verdict_is_notable(verdict)) {
		struct sfit_text summary = {0};

		sfit_verdict_summarize(verdict, &summary);
		log_line(call, sfit_text_str(&summary));
		sfit_text_free(&summary);
	}
	return verdict->accepted ? SLURM_SUCCESS : error_code(refused);
}

// For a request that the engine cannot be given. Frees `why`.
static int refuse_unjudged(struct call *call, struct sfit_text *why)
{
	bool only_warns = sfit_policy_only_warns(call->policy);
	const char *reason = sfit_pool_take(&call->pool, why);
	const char *line = sfit_pool_printf(&call->pool, "%s: %s",
					    only_warns ? "would be refused" : "refused", reason);

	tell(call, only_warns ? line : reason);
	log_line(call, line);
	return only_warns ? SLURM_SUCCESS : ESLURM_ACCESS_DENIED;
}

static bool read_request(struct call *call, const job_desc_msg_t *desc,
			 struct sfit_request *request, struct sfit_text *why)
{
	bool tests_owner = sfit_policy_tested_fields(call->policy) &
			   (SFIT_BIT(SFIT_USER) | SFIT_BIT(SFIT_GROUP));

	*request = (struct sfit_request){0};
	if (!sfit_job_from_desc(desc, &request->job, &call->pool, why))
		return false;
	sfit_add_facts(request, call->policy, call->uid, tests_owner ? owner_of(call) : NULL,
		       &call->pool);
	return !call->pool.failed || sfit_fail(why, "out of memory");
}

static int judge_submission(struct call *call, job_desc_msg_t *desc)
{
	struct sfit_request request;
	struct sfit_verdict verdict;
	struct sfit_text why = {0};

	// Slurm is about to drop it, so it must not pass for the --exclusive that it implies.
	if (!(slurm_conf.conf_flags & SFIT_CORE_SPEC_ALLOWED))
		desc->core_spec = NO_VAL16;
	if (!read_request(call, desc, &request, &why))
		return refuse_unjudged(call, &why);
	sfit_decide(call->policy, &request, &verdict);

	int code = announce(call, &verdict);

	if (code == SLURM_SUCCESS && !verdict.warn_only && (verdict.changed || verdict.env))
		sfit_rewrite(desc, &verdict);
	sfit_verdict_free(&verdict);
	return code;
}

static int judge_update(struct call *call, struct sfit_update *update)
{
	struct sfit_request before, after;
	struct sfit_verdict verdict;
	struct sfit_text why = {0};
	int code = SLURM_SUCCESS;

	call->uid = update->copy->user_id;
	call->job_id = SFIT_JOB_ID(update->copy);
	if (!read_request(call, &update->before, &before, &why) ||
	    !sfit_update_is_traceable(update, &why))
		return refuse_unjudged(call, &why);
	while (code == SLURM_SUCCESS && sfit_update_advance(update)) {
		if (!read_request(call, &update->after, &after, &why))
			return refuse_unjudged(call, &why);
		sfit_decide_update(call->policy, &before, &after, &verdict);
		if (!verdict.accepted || sfit_update_is_complete(update))
			code = announce(call, &verdict);
		sfit_verdict_free(&verdict);
	}
	if (!sfit_update_is_complete(update))
		tell(call,
		     "Slurm may apply only part of this update, so each part must be allowed; "
		     "try changing one thing at a time");
	return code;
}

static void end_call(struct call *call, struct sfit_loaded *loaded)
{
	free(call->owner);
	sfit_pool_free(&call->pool);
	sfit_policy_release(loaded);
}

int sfit_enforce_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	// A request without an owner gets the sender's uid from Slurm, or is refused.
	struct call call = {.uid = desc->user_id == NO_VAL ? submit_uid : desc->user_id,
			    .err_msg = err_msg};
	enum sfit_file_state state;
	struct sfit_loaded *loaded = sfit_policy_hold(&state);
	int code = SLURM_SUCCESS;

	if (loaded) {
		call.policy = loaded->policy;
		code = judge_submission(&call, desc);
	} else if (state == SFIT_FILE_REJECTED) {
		tell(&call, "the cluster's job policy cannot be loaded, so no job is accepted; "
			    "ask an administrator to run \"sfit check\"");
		log_line(&call, "refused: there is no usable policy");
		code = ESLURM_ACCESS_DENIED;
	}
	end_call(&call, loaded);
	return code;
}

int sfit_enforce_update(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg)
{
	if (!sfit_update_is_policed(desc) || validate_operator(submit_uid))
		return SLURM_SUCCESS;

	struct call call = {.err_msg = err_msg};
	enum sfit_file_state state;
	struct sfit_loaded *loaded = sfit_policy_hold(&state);
	struct sfit_update update;

	if (!loaded)
		return SLURM_SUCCESS;
	call.policy = loaded->policy;
	sfit_update_begin(&update, desc, job_record);

	int code = judge_update(&call, &update);

	sfit_update_end(&update);
	end_call(&call, loaded);
	return code;
}
