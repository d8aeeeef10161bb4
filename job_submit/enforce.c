// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/enforce.h"

#include "common/policy/config/config.h"
#include "common/sizing/history_file.h"
#include "common/policy/request/desc.h"
#include "common/sizing/planning.h"
#include "job_submit/facts.h"
#include "job_submit/cache/history.h"
#include "job_submit/log.h"
#include "job_submit/cache/policy.h"
#include "job_submit/rewrite.h"
#include "job_submit/sizing.h"
#include "job_submit/cache/cluster.h"
#include "job_submit/update.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// One call from slurmctld.
struct call {
	struct sfit_loaded *loaded; // NULL without a policy
	enum sfit_file_state file_state;
	struct sfit_snapshot *snapshot;
	enum sfit_snapshot_state snapshot_state;
	struct sfit_facts facts;
	uint32_t job_id; // 0 for a submission
	bool is_from_owner;
	char **err_msg;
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
	sfit_history_start(sfit_pool_printf(&pool, "%s/" SFIT_HISTORY_NAME, state));
	sfit_snapshot_start(slurm_conf.state_save_location, slurm_conf.slurm_conf);
	sfit_reload_start(sfit_pool_printf(&pool, "%.*s" SFIT_CONFIG_NAME,
					   slash ? (int)(slash + 1 - slurm_conf_path) : 0,
					   slurm_conf_path),
			  sfit_pool_printf(&pool, "%s/policy.yaml", state));
	sfit_pool_free(&pool);
}

void sfit_enforce_stop(void)
{
	sfit_reload_stop();
	sfit_snapshot_stop();
	sfit_history_stop();
	sfit_owners_stop();
	sfit_log_stop();
}

// The tasks of an array share one message, and each would say the same.
SFIT_SELDOM static void tell(const struct call *call, const char *line)
{
	char **message = call->err_msg;

	if (!message || (call->job_id && *message && strstr(*message, line)))
		return;
	if (*message && **message)
		slurm_xstrcat(message, "\n");
	slurm_xstrcat(message, line);
}

// Starts a line with whose job it is.
static void start_line(struct call *call, struct sfit_text *line)
{
	const char *name = sfit_owner_name(&call->facts);

	if (call->job_id)
		sfit_text_printf(line, "update of job %u of ", call->job_id);
	else
		sfit_text_add(line, "job of ");
	if (name) {
		sfit_text_add(line, "user ");
		sfit_text_add_escaped(line, name);
	} else {
		sfit_text_printf(line, "uid %u", call->facts.uid);
	}
	sfit_text_add(line, " ");
}

static void end_line(struct sfit_text *line)
{
	sfit_log_later(sfit_text_str(line), NULL, 0);
	sfit_text_free(line);
}

static void log_line(struct call *call, const char *what)
{
	struct sfit_text line = {0};

	start_line(call, &line);
	sfit_text_add(&line, what);
	end_line(&line);
}

static void add_account(struct call *call, const struct sfit_request *request,
			const struct sfit_verdict *verdict, struct sfit_text *line)
{
	const char *account = sfit_charged_account(&call->facts, request, &verdict->job);

	sfit_text_add(line, account ? "; account " : "; no account");
	sfit_add_users_text(line, account ? account : "");
}

// One line for what is enforced, and one for each block or rule that is only tried.
static void log_verdict(struct call *call, const struct sfit_request *request,
			const struct sfit_verdict *verdict)
{
	enum { TRIALS_LOGGED = 40 };
	struct sfit_text line = {0};

	if (sfit_verdict_is_notable(verdict)) {
		struct sfit_amounts amounts;

		start_line(call, &line);
		sfit_verdict_summarize(verdict, &line);
		size_t offset = line.length;

		add_account(call, request, verdict, &line);
		sfit_verdict_amounts(verdict, &request->job, &amounts);
		sfit_log_later(sfit_text_str(&line), &amounts, offset);
		sfit_text_free(&line);
	}
	for (size_t i = 0, logged = 0; i < verdict->match_count && logged < TRIALS_LOGGED; i++) {
		const struct sfit_match *match = &verdict->matches[i];

		if (!match->outcome)
			continue;
		start_line(call, &line);
		sfit_text_printf(&line, "under %s (mode %s) %s", match->origin,
				 sfit_mode_names[match->mode], match->outcome);
		add_account(call, request, verdict, &line);
		end_line(&line);
		logged++;
	}
}

static void count_matches(struct sfit_loaded *loaded, const struct sfit_verdict *verdict)
{
	for (size_t i = 0; i < verdict->match_count; i++) {
		struct sfit_counts *counts = &loaded->counts[verdict->matches[i].section];

		counts->matched++;
		for (size_t effect = 0; effect < SFIT_EFFECT_COUNT; effect++)
			if (verdict->matches[i].effects[effect])
				counts->effects[effect]++;
	}
}

// Slurm 22.05 shows only this code for an update, and so does the REST API for a submission.
static int error_code(enum sfit_field field)
{
	static const struct {
		uint64_t fields;
		int code;
	} codes[] = {
		{SFIT_BIT(SFIT_TIME) | SFIT_BIT(SFIT_TIME_MIN) | SFIT_HOURS_FIELDS,
		 ESLURM_INVALID_TIME_LIMIT},
		{SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_MAX_NODES), ESLURM_INVALID_NODE_COUNT},
		{SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) | SFIT_BIT(SFIT_CPUS_PER_TASK) |
			 SFIT_BIT(SFIT_CPUS_PER_GPU),
		 ESLURM_INVALID_CPU_COUNT},
		{SFIT_TASK_FAMILY, ESLURM_BAD_TASK_COUNT},
		{SFIT_MEMORY_FAMILY | SFIT_BIT(SFIT_ALL_MEMORY), ESLURM_INVALID_TASK_MEMORY},
		{SFIT_GPU_FAMILY | SFIT_BIT(SFIT_GPU_TYPE) | SFIT_BIT(SFIT_GRES),
		 ESLURM_INVALID_GRES},
		{SFIT_BIT(SFIT_ARRAY_SIZE) | SFIT_BIT(SFIT_ARRAY_THROTTLE), ESLURM_INVALID_ARRAY},
		{SFIT_BIT(SFIT_QOS), ESLURM_INVALID_QOS},
		{SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_ACCOUNT_TREE), ESLURM_INVALID_ACCOUNT},
	};

	for (size_t i = 0; i < SFIT_COUNT(codes); i++)
		if (codes[i].fields & SFIT_BIT(field))
			return codes[i].code;
	return ESLURM_ACCESS_DENIED;
}

// Tells the user and the log, and returns Slurm's code for the verdict.
static int announce(struct call *call, const struct sfit_request *request,
		    const struct sfit_verdict *verdict)
{
	enum sfit_field refused = SFIT_NO_FIELD;

	for (const struct sfit_message *message = verdict->messages; message;
	     message = message->next) {
		tell(call, message->text);
		if (message->severity == SFIT_REFUSAL && refused == SFIT_NO_FIELD)
			refused = message->field;
	}
	log_verdict(call, request, verdict);
	count_matches(call->loaded, verdict);
	return verdict->accepted ? SLURM_SUCCESS : error_code(refused);
}

// For a request that the engine cannot be given. Frees `why`.
SFIT_SELDOM static int refuse_unjudged(struct call *call, struct sfit_text *why)
{
	enum sfit_mode mode = sfit_policy_mode(call->loaded->policy);
	const char *reason = sfit_pool_take(&call->facts.pool, why);
	const char *line =
		sfit_pool_printf(&call->facts.pool, "%s: %s",
				 mode == SFIT_ENFORCE ? "refused" : "would be refused", reason);

	if (mode != SFIT_LOG_ONLY)
		tell(call, mode == SFIT_ENFORCE ? reason : line);
	log_line(call, line);
	return mode == SFIT_ENFORCE ? ESLURM_ACCESS_DENIED : SLURM_SUCCESS;
}

static bool read_request(struct call *call, const job_desc_msg_t *desc,
			 struct sfit_request *request, struct sfit_text *why)
{
	*request = (struct sfit_request){.cluster = call->snapshot ? call->snapshot->cluster : NULL,
					 .cluster_is_stale =
						 call->snapshot_state != SFIT_SNAPSHOT_FRESH};
	if (!sfit_job_from_desc(desc, &request->job, &call->facts.pool, why))
		return false;
	sfit_add_facts(&call->facts, request, call->loaded->policy);
	return !call->facts.pool.failed || sfit_fail(why, "out of memory");
}

static void size_job(struct call *call, job_desc_msg_t *desc, const struct sfit_request *request,
		     const struct sfit_verdict *verdict)
{
	struct sfit_sizing_call sizing = {.desc = desc,
					  .policy = call->loaded->policy,
					  .request = request,
					  .verdict = verdict,
					  .owner = call->facts.uid,
					  .is_from_owner = call->is_from_owner};

	sfit_size_job(&sizing);
	for (char *rest = sizing.for_owner.data; rest && *rest;)
		tell(call, strsep(&rest, "\n"));
	sfit_text_free(&sizing.for_owner);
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
	sfit_decide(call->loaded->policy, &request, &verdict);

	bool must_write = verdict.changed || verdict.env;
	bool can_write = !must_write || sfit_can_rewrite(desc, &verdict, &why);
	int code = can_write ? announce(call, &request, &verdict) : refuse_unjudged(call, &why);

	if (code == SLURM_SUCCESS && (sfit_sizing_of(&verdict) || sfit_retries_of(&verdict)))
		size_job(call, desc, &request, &verdict);
	if (code == SLURM_SUCCESS && (verdict.changed || verdict.env))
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

	call->facts.uid = update->copy->user_id;
	call->job_id = SFIT_JOB_ID(update->copy);
	if (!read_request(call, &update->before, &before, &why) ||
	    !sfit_update_is_traceable(update, &why))
		return refuse_unjudged(call, &why);
	while (code == SLURM_SUCCESS && sfit_update_advance(update)) {
		if (!read_request(call, &update->after, &after, &why))
			return refuse_unjudged(call, &why);
		sfit_job_unset(&after.job, SFIT_ARRAY_SIZE);
		sfit_decide_update(call->loaded->policy, &before, &after, &verdict);
		if (!verdict.accepted || sfit_update_is_complete(update))
			code = announce(call, &after, &verdict);
		sfit_verdict_free(&verdict);
	}
	if (!sfit_update_is_complete(update))
		tell(call,
		     "Slurm may apply only part of this update, so each part must be allowed; "
		     "try changing one thing at a time");
	return code;
}

SFIT_SELDOM static bool asks_for_sizing(const job_desc_msg_t *desc)
{
	struct sfit_verdict verdict = {0};
	bool asks = desc->spank_job_env_size &&
		    sfit_job_from_desc(desc, &verdict.job, &verdict.pool, NULL) &&
		    (sfit_sizing_of(&verdict) || sfit_retries_of(&verdict));

	sfit_verdict_free(&verdict);
	return asks;
}

static void begin_call(struct call *call)
{
	call->loaded = sfit_policy_hold(&call->file_state);
	if (call->loaded)
		call->snapshot = sfit_snapshot_hold(&call->snapshot_state);
}

static void end_call(struct call *call)
{
	sfit_facts_free(&call->facts);
	sfit_snapshot_release(call->snapshot);
	sfit_policy_release(call->loaded);
}

int sfit_enforce_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	// A request without an owner gets the sender's uid from Slurm, or is refused.
	struct call call = {.facts.uid = desc->user_id == NO_VAL ? submit_uid : desc->user_id,
			    .err_msg = err_msg};
	int code = SLURM_SUCCESS;

	call.is_from_owner = call.facts.uid == submit_uid;
	sfit_drop_plan(desc);
	begin_call(&call);
	if (call.loaded) {
		code = judge_submission(&call, desc);
	} else if (call.file_state != SFIT_FILE_MISSING) {
		tell(&call, "the cluster's job policy cannot be loaded, so no job is accepted; "
			    "ask an administrator to run \"sfit check\"");
		log_line(&call, "refused: there is no usable policy");
		code = ESLURM_ACCESS_DENIED;
	} else if (asks_for_sizing(desc)) {
		tell(&call, "--sfit-retry and --sfit-sizing have no effect: this cluster has "
			    "no " SFIT_CONFIG_NAME);
	}
	end_call(&call);
	return code;
}

int sfit_enforce_update(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg)
{
	uint64_t fields = sfit_update_fields(desc);
	struct call call = {.err_msg = err_msg};
	int code = SLURM_SUCCESS;

	// From 26.05, the update would take memory from a task that has started meanwhile.
	if (desc->submit_line && strcmp(desc->submit_line, SFIT_FOR_WAITING_TASKS) == 0 &&
	    test_job_nodes_ready(job_record))
		return ESLURM_JOB_NOT_PENDING;
	if (!fields || validate_operator(submit_uid))
		return SLURM_SUCCESS;
	begin_call(&call);
	// Slurm reads the job's script from disk to copy it, under the write lock.
	if (call.loaded && sfit_policy_can_judge(call.loaded->policy, fields)) {
		struct sfit_update update;

		sfit_update_begin(&update, desc, job_record);
		code = judge_update(&call, &update);
		sfit_update_end(&update);
	}
	end_call(&call);
	return code;
}
