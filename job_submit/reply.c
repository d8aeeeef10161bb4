// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/reply.h"

#include "common/policy/request/desc.h"
#include "job_submit/log.h"

#include <string.h>

// The tasks of an array share one message, so a line is added only once.
void sfit_reply_tell(const struct sfit_reply *reply, const char *line)
{
	char **message = reply->err_msg;

	if (!message || (reply->job_id && *message && strstr(*message, line)))
		return;
	if (*message && **message)
		slurm_xstrcat(message, "\n");
	slurm_xstrcat(message, line);
}

// Starts a log line with the job and its owner.
static void start_line(struct sfit_reply *reply, struct sfit_text *line)
{
	const char *name = sfit_owner_name(&reply->facts);

	if (reply->job_id)
		sfit_text_printf(line, "update of job %u of ", reply->job_id);
	else
		sfit_text_add(line, "job of ");
	if (name) {
		sfit_text_add(line, "user ");
		sfit_text_add_escaped(line, name);
	} else {
		sfit_text_printf(line, "uid %u", reply->facts.uid);
	}
	sfit_text_add(line, " ");
}

// A submission has no job ID yet, so its line ends with what sacct knows the job by.
static void end_line(const struct sfit_reply *reply, struct sfit_text *line)
{
	if (!reply->job_id) {
		sfit_text_printf(line, "; uid %u; name ", reply->facts.uid);
		sfit_add_users_text(line, reply->job_name ? reply->job_name : "");
	}
	sfit_log_later(line);
}

void sfit_reply_log(struct sfit_reply *reply, const char *what)
{
	struct sfit_text line = {0};

	start_line(reply, &line);
	sfit_text_add(&line, what);
	end_line(reply, &line);
}

static void add_account(struct sfit_reply *reply, const struct sfit_request *request,
			const struct sfit_verdict *verdict, struct sfit_text *line)
{
	const char *account = sfit_charged_account(&reply->facts, request, &verdict->job);

	sfit_text_add(line, account ? "; account " : "; no account");
	sfit_add_users_text(line, account ? account : "");
}

// One line for what is enforced, and one for each block or rule that is only tried.
static void log_verdict(struct sfit_reply *reply, const struct sfit_request *request,
			const struct sfit_verdict *verdict)
{
	enum { TRIALS_LOGGED = 40 };
	struct sfit_text line = {0};

	if (sfit_verdict_is_notable(verdict)) {
		start_line(reply, &line);
		sfit_verdict_summarize(verdict, &line);
		sfit_verdict_add_amounts(verdict, &request->job, &line);
		add_account(reply, request, verdict, &line);
		end_line(reply, &line);
	}
	for (size_t i = 0, logged = 0; i < verdict->match_count && logged < TRIALS_LOGGED; i++) {
		const struct sfit_match *match = &verdict->matches[i];

		if (!match->outcome)
			continue;
		start_line(reply, &line);
		sfit_text_printf(&line, "under %s (mode %s) %s", match->origin,
				 sfit_mode_names[match->mode], match->outcome);
		add_account(reply, request, verdict, &line);
		end_line(reply, &line);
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

int sfit_reply_verdict(struct sfit_reply *reply, const struct sfit_request *request,
		       const struct sfit_verdict *verdict)
{
	enum sfit_field refused = SFIT_NO_FIELD;

	for (const struct sfit_message *message = verdict->messages; message;
	     message = message->next) {
		sfit_reply_tell(reply, message->text);
		if (message->severity == SFIT_REFUSAL && refused == SFIT_NO_FIELD)
			refused = message->field;
	}
	log_verdict(reply, request, verdict);
	count_matches(reply->current->loaded, verdict);
	return verdict->accepted ? SLURM_SUCCESS : error_code(refused);
}

int sfit_reply_unjudged(struct sfit_reply *reply, struct sfit_text *why)
{
	enum sfit_mode mode = sfit_policy_mode(reply->current->loaded->policy);
	const char *reason = sfit_pool_take(&reply->facts.pool, why);
	const char *line =
		sfit_pool_printf(&reply->facts.pool, "%s: %s",
				 mode == SFIT_ENFORCE ? "refused" : "would be refused", reason);

	if (mode != SFIT_LOG_ONLY)
		sfit_reply_tell(reply, mode == SFIT_ENFORCE ? reason : line);
	sfit_reply_log(reply, line);
	return mode == SFIT_ENFORCE ? ESLURM_ACCESS_DENIED : SLURM_SUCCESS;
}

bool sfit_read_request(struct sfit_reply *reply, const job_desc_msg_t *desc,
		       struct sfit_request *request, struct sfit_text *why)
{
	*request = (struct sfit_request){.cluster = reply->current->cluster,
					 .cluster_is_stale = reply->current->cluster_state !=
							     SFIT_CLUSTER_FRESH};
	if (!sfit_job_from_desc(desc, &request->job, &reply->facts.pool, why))
		return false;
	sfit_add_facts(&reply->facts, request, reply->current->loaded->policy);
	return !reply->facts.pool.failed || sfit_fail(why, "out of memory");
}
