// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/calls.h"

#include "common/policy/model.h"
#include "common/protocol/protocol.h"
#include "common/record/node_report.h"
#include "common/sizing/history_file.h"
#include "job_submit/advice.h"
#include "job_submit/cache/current.h"
#include "job_submit/cache/history.h"
#include "job_submit/cache/nodes.h"
#include "job_submit/endings.h"
#include "job_submit/journal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMPLAINT_PAUSE_MS 60000

// slurmctld holds its locks while a part of an answer is made.
#define PART_BYTES (16 << 10)
#define LIVE_PART_BYTES (128 << 10) // an operator's table of running jobs needs many parts

// One call. Its handler returns an SFIT_ANSWER_*, and may set `answer` and `next`.
struct exchange {
	const char *payload;
	uint32_t uid;	  // of the caller
	const char *host; // that the call came from
	size_t from, next;
	struct sfit_text answer;
};

int64_t sfit_loaded_at;

// Limits a message to one a minute, since many nodes may each repeat a refused call.
static bool may_complain(atomic_llong *quiet_until)
{
	long long now = sfit_clock_ms(), until = *quiet_until;

	return now >= until &&
	       atomic_compare_exchange_strong(quiet_until, &until, now + COMPLAINT_PAUSE_MS);
}

static int answer_report(struct exchange *call)
{
	static atomic_llong quiet;
	const size_t length = strcspn(call->payload, "\n");
	struct sfit_node_report report;
	enum sfit_line_status status = sfit_node_report_parse(call->payload, length, &report, NULL);

	if (status == SFIT_LINE_OK)
		return sfit_journal_offer(call->payload, length);
	if (may_complain(&quiet))
		slurm_error("sfit: refused a report from %s: %s", call->host,
			    status == SFIT_LINE_NEWER
				    ? "it is of a later version; upgrade sfit here"
				    : "it is damaged");
	return SFIT_ANSWER_UNREADABLE;
}

static int answer_update(struct exchange *call)
{
	static atomic_llong quiet;
	const struct sfit_span update = {call->payload,
					 strnlen(call->payload, SFIT_UPDATE_MAX_LENGTH + 1)};
	struct sfit_send_slot slot;
	const enum sfit_posting posting = sfit_live_table_post(
		&sfit_live_table, update, (size_t)SFIT_NODE_COUNT, sfit_clock_ms(), &slot);

	if (posting != SFIT_UPDATE_TAKEN && may_complain(&quiet))
		slurm_error("sfit: some running jobs on %s will show no figures: %s", call->host,
			    posting == SFIT_UPDATE_CUT ? "the memory for them is full"
						       : "its update cannot be read");
	if (posting == SFIT_UPDATE_REFUSED)
		return SFIT_ANSWER_UNREADABLE;
	sfit_send_slot_format(slot, &call->answer);
	return SFIT_ANSWER_STORED;
}

static int answer_ending(struct exchange *call)
{
	return sfit_judge_ending(call->payload, &call->answer);
}

static int answer_loan(struct exchange *call)
{
	return sfit_judge_loan(call->payload, &call->answer);
}

static int answer_advice(struct exchange *call)
{
	return sfit_advise_ending_job(call->payload, &call->answer);
}

static int answer_status(struct exchange *call)
{
	static const char *const files[] = {
		[SFIT_FILE_MISSING] = "missing",
		[SFIT_FILE_OK] = "ok",
		[SFIT_FILE_UNREADABLE] = "rejected cause=unreadable",
		[SFIT_FILE_UNSAFE] = "rejected cause=unsafe",
		[SFIT_FILE_MISTAKEN] = "rejected cause=mistakes",
		[SFIT_FILE_LOST] = "rejected cause=lost",
	};
	static const char *const clusters[] = {"missing", "ok", "stale", "damaged"};
	const size_t node_count = (size_t)SFIT_NODE_COUNT;
	const int64_t now = sfit_clock_ms();
	struct sfit_text *words = &call->answer;

	sfit_text_add(words, "version=" PACKAGE_VERSION);
	sfit_journal_status(words);
	sfit_text_printf(words, " round=%d nodes=%zu silent_after=%d uptime=%d",
			 (int)(sfit_live_table_round_ms(node_count) / 1000),
			 sfit_live_table_census(&sfit_live_table, now).nodes,
			 (int)(sfit_live_table_silence_ms(node_count) / 1000),
			 (int)((now - sfit_loaded_at) / 1000));

	const struct sfit_current *current = sfit_current_hold();
	const struct sfit_loaded *loaded = current->loaded;

	sfit_text_printf(words, " policy=%s file=%s cluster=%s",
			 loaded ? loaded->digest.text : "none", files[current->file_state],
			 clusters[current->cluster_state]);
	if (loaded)
		sfit_text_printf(words, " mode=%s since=%lld",
				 sfit_mode_names[loaded->policy->mode], (long long)loaded->since);
	sfit_current_release();
	sfit_history_status(words);
	return SFIT_ANSWER_STORED;
}

static int answer_policy(struct exchange *call)
{
	const struct sfit_loaded *loaded = sfit_current_hold()->loaded;
	const bool is_shown =
		loaded && !loaded->content.failed && call->from < loaded->content.length;

	if (is_shown) {
		const size_t left = loaded->content.length - call->from;

		call->next = left > PART_BYTES ? call->from + PART_BYTES : 0;
		sfit_text_add_bytes(&call->answer, loaded->content.data + call->from,
				    call->next ? PART_BYTES : left);
	}
	sfit_current_release();
	return is_shown ? SFIT_ANSWER_STORED : SFIT_ANSWER_UNTRUSTED;
}

static int answer_counts(struct exchange *call)
{
	struct sfit_loaded *loaded = sfit_current_hold()->loaded;
	const size_t sections = loaded ? sfit_section_count(loaded->policy) : 0;
	struct sfit_text *lines = &call->answer;
	size_t at = call->from;

	for (; at < sections && lines->length < PART_BYTES; at++) {
		const struct sfit_section *section = sfit_policy_section(loaded->policy, at);

		sfit_text_printf(lines, "%lu\t", atomic_load(&loaded->counts[at].matched));
		for (size_t i = 0; i < SFIT_EFFECT_COUNT; i++)
			sfit_text_printf(lines, "%lu\t",
					 atomic_load(&loaded->counts[at].effects[i]));
		sfit_text_printf(lines, "%s\t%.200s\n",
				 sfit_mode_names[sfit_larger(section->mode, loaded->policy->mode)],
				 section->origin);
	}
	sfit_current_release();
	call->next = at < sections ? at : 0;
	return SFIT_ANSWER_STORED;
}

static int list_live_table(struct exchange *call, const struct sfit_search *search)
{
	call->next = sfit_live_table_list(&sfit_live_table, search, sfit_clock_ms(), call->from,
					  LIVE_PART_BYTES, &call->answer);
	return SFIT_ANSWER_STORED;
}

static int answer_running(struct exchange *call)
{
	struct sfit_search search = {.or_unowned = validate_operator(call->uid)};
	char numbers[64], *rest = numbers;

	snprintf(numbers, sizeof(numbers), "%.63s", call->payload);
	search.first_job = (uint32_t)strtoul(rest, &rest, 10);
	search.last_job = (uint32_t)strtoul(rest, &rest, 10);
	search.owner = search.or_unowned ? (uint32_t)strtoul(rest, NULL, 10) : call->uid;
	if (!search.or_unowned && call->uid == SFIT_NO_OWNER)
		return SFIT_ANSWER_UNTRUSTED;
	return list_live_table(call, &search);
}

static int answer_nodes(struct exchange *call)
{
	if (slurm_conf.private_data & PRIVATE_DATA_NODES && !validate_operator(call->uid))
		return SFIT_ANSWER_UNTRUSTED;
	return list_live_table(call, NULL);
}

static int answer_runs(struct exchange *call)
{
	struct sfit_kind kind = {0};

	snprintf(kind.name, sizeof(kind.name), "%.*s", SFIT_KIND_SIZE - 1, call->payload);

	struct sfit_past_kind *past = sfit_history_hold(call->uid, &kind);

	for (size_t i = 0; past && i < past->count; i++)
		sfit_history_add_line(&call->answer, sfit_kind_key(call->uid, &kind),
				      &past->runs[i]);
	sfit_history_release(past);
	return SFIT_ANSWER_STORED;
}

#define HANDLER(name, ...) answer_##name,
static int (*const handlers[SFIT_CALL_COUNT])(struct exchange *call) = {SFIT_CALLS(HANDLER)};

// Whether the request is the call of that row. If so, sets the payload and `from`.
static bool is_call(const job_desc_msg_t *desc, const struct sfit_call_row *row,
		    struct exchange *call)
{
	const char *text = row->payload == SFIT_IN_NAME ? desc->comment : desc->admin_comment;
	const size_t length = strlen(row->word);

	if (!text || strncmp(text, row->word, length) != 0)
		return false;
	if (row->payload == SFIT_IN_ADMIN_COMMENT) {
		call->payload = text;
		return true;
	}
	call->payload = desc->name ? desc->name : "";
	call->from = strtoul(text + length, NULL, 10);
	return !text[length] || text[length] == ' ';
}

static bool is_trusted(uint32_t uid)
{
	return uid == 0 || uid == slurm_conf.slurmd_user_id;
}

static bool may_call(const struct sfit_call_row *row, uint32_t submit_uid, uint32_t user_id)
{
	static atomic_llong quiet;

	if (row->caller == SFIT_FROM_ANYONE || (is_trusted(submit_uid) && is_trusted(user_id)))
		return true;
	// Slurm lets only administrators set admin_comment, so that attempt is worth a line.
	if (row->payload == SFIT_IN_ADMIN_COMMENT && may_complain(&quiet))
		slurm_error("sfit: refused a report from uid %u in the name of uid %u: "
			    "only root and SlurmdUser may send one",
			    submit_uid, user_id);
	return false;
}

int sfit_answer_call(const job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	struct exchange call = {.uid = submit_uid, .host = desc->alloc_node};
	struct sfit_text message = {0};
	enum sfit_call id = 0;

	if (desc->script || !desc->array_inx)
		return SLURM_SUCCESS;
	while (id < SFIT_CALL_COUNT && !is_call(desc, &sfit_calls[id], &call))
		id++;
	if (id == SFIT_CALL_COUNT)
		return SLURM_SUCCESS;
	if (!may_call(&sfit_calls[id], submit_uid, desc->user_id))
		return SFIT_ANSWER_UNTRUSTED;

	const int code = handlers[id](&call);

	// The error code is the whole answer to a report.
	if (code == SFIT_ANSWER_STORED && id != SFIT_CALL_report && !call.answer.failed)
		sfit_answer_wrap(id, call.next, &call.answer, &message);
	if (err_msg && message.length && !message.failed)
		slurm_xstrfmtcat(err_msg, "%s%s", *err_msg ? "\n" : "", message.data);
	sfit_text_free(&call.answer);
	sfit_text_free(&message);
	return code;
}
