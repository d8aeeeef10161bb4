// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/replay.h"

#include "cli/output/memory.h"
#include "cli/output/progress.h"
#include "common/policy/messages.h"
#include "common/policy/job/quantity.h"
#include "common/policy/model.h"
#include "common/policy/request/owner.h"
#include "common/sizing/lenders.h"
#include "common/sizing/planning.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#define NO_ORIGIN "the request itself"

struct state {
	struct sfit_replay *replay;
	struct sfit_history history;
	const struct sfit_logged_job **ending; // the next to join the history; NULL after the last

	// Of the current job.
	struct sfit_logged_job *job;
	struct sfit_request request;
	struct sfit_verdict verdict;
};

bool sfit_replay_lowers(const struct sfit_replay *replay)
{
	if (replay->options->sizing != SFIT_SIZING_COUNT)
		return replay->options->sizing == SFIT_SIZING_AUTO;
	for (size_t i = 0; i < sfit_section_count(replay->policy); i++) {
		const struct sfit_setting *sizing = sfit_section_find(
			sfit_policy_section(replay->policy, i), SFIT_SIZING, SFIT_NO_FIELD);

		if (sizing && sizing->amount == SFIT_SIZING_AUTO)
			return true;
	}
	return false;
}

static struct sfit_owner *find_owner(struct sfit_replay *replay,
				     const struct sfit_logged_user *user)
{
	const bool tests_groups = sfit_policy_tested_fields(replay->policy) & SFIT_BIT(SFIT_GROUP);
	const struct passwd *entry = tests_groups ? getpwnam(user->name) : NULL;
	char *names = entry ? sfit_names_of(entry->pw_uid, true) : NULL;
	struct sfit_owner *owner = sfit_owner_parse(
		sfit_pool_printf(&replay->pool, "%s%s%s", names ? names : user->name,
				 *user->group ? ":" : "", user->group));

	replay->unknown_users += tests_groups && !names;
	free(names);
	return owner;
}

static struct sfit_origin_count *count_for(struct sfit_replay *replay, const char *origin)
{
	for (size_t i = 0; i < replay->origin_count; i++)
		if (strcmp(replay->origins[i]->origin, origin) == 0)
			return replay->origins[i];

	struct sfit_origin_count *count = sfit_pool_array(&replay->pool, 1, sizeof(*count));

	if (count) {
		count->origin = sfit_pool_copy(&replay->pool, origin, strlen(origin));
		SFIT_APPEND(&replay->pool, replay->origins, replay->origin_count, count);
	}
	return count;
}

// Under `mode: log` and `mode: warn`, a block or rule is replayed as if it were enforced.
static void blame(struct state *state, const char *origin, bool has_refused, const char *message)
{
	struct sfit_origin_count *count = count_for(state->replay, origin ? origin : NO_ORIGIN);

	if (!count)
		return;

	const struct sfit_logged_job **last =
		has_refused ? &count->last_refused : &count->last_changed;

	if (*last == state->job)
		return;
	if (!*last && !count->refused) {
		count->example = state->job;
		count->message = sfit_pool_copy(&state->replay->pool, message, strlen(message));
	}
	*last = state->job;
	*(has_refused ? &count->refused : &count->changed) += state->job->copies;
	if (!state->job->origin)
		state->job->origin = count->origin;
	state->job->is_refused = has_refused;
}

static void find_refusals(struct state *state)
{
	const struct sfit_verdict *verdict = &state->verdict;

	for (const struct sfit_message *said = verdict->unsaid ? verdict->unsaid
							       : verdict->messages;
	     said; said = said->next) {
		const char *warning = sfit_after(said->text, "would be refused: ");

		if ((said->severity == SFIT_REFUSAL || warning) && !sfit_is_aside(said))
			blame(state, said->origin, true, warning ? warning : said->text);
	}
	for (size_t i = 0; i < verdict->match_count; i++)
		if (verdict->matches[i].outcome && verdict->matches[i].effects[SFIT_REFUSED])
			blame(state, verdict->matches[i].origin, true, verdict->matches[i].outcome);
	if (!verdict->accepted && !state->job->is_refused)
		blame(state, NULL, true, "");
}

static void find_changes(struct state *state)
{
	const struct sfit_verdict *verdict = &state->verdict;
	const struct sfit_job *decided =
		verdict->decided_job ? verdict->decided_job : &verdict->job;
	sfit_auto_text text = {0};

	for (uint64_t fields = verdict->decided; fields;) {
		enum sfit_field field = sfit_next_field(&fields);

		// The policy replaced this option with another, such as --mem with --mem-per-cpu.
		if (!sfit_job_has(decided, field) && verdict->decided & decided->has)
			continue;
		sfit_text_truncate(&text, 0);
		if (sfit_job_has(decided, field)) {
			sfit_text_add(&text, "given ");
			sfit_job_add_option(&text, decided, field);
		}
		blame(state, verdict->changed_by[field], false, sfit_text_str(&text));
	}
	for (size_t i = 0; i < verdict->match_count; i++)
		if (verdict->matches[i].outcome && verdict->matches[i].effects[SFIT_CHANGED])
			blame(state, verdict->matches[i].origin, false,
			      verdict->matches[i].outcome);
}

static struct sfit_kind_key key_of(const struct sfit_logged_job *job)
{
	return (struct sfit_kind_key){job->kind, job->words->user->number};
}

static enum sfit_sizing sizing_of(const struct state *state)
{
	if (state->job->own_sizing != SFIT_SIZING_COUNT)
		return state->job->own_sizing;
	return state->replay->options->sizing != SFIT_SIZING_COUNT ? state->replay->options->sizing
								   : state->verdict.sizing;
}

// The MiB on each node after the policy's changes.
static double mib_requested(const struct state *state)
{
	struct sfit_layout layout;

	if (!(state->verdict.changed & SFIT_MEMORY_FAMILY))
		return state->job->run.mem;
	sfit_lay_out(&state->verdict.job, state->job->run.nodes, &layout);
	return layout.job.mem > 0 && layout.job.mem != SFIT_UNLIMITED
		       ? (double)layout.job.mem / state->job->run.nodes
		       : state->job->run.mem;
}

static void find_reservation(struct state *state, const char *partition)
{
	const struct sfit_logged_job *job = state->job;
	const struct sfit_live_partition *live =
		sfit_cluster_partition(state->replay->cluster, partition);
	// Only the hash of the kind's name is kept here.
	const struct sfit_candidate candidate = {
		.accepted = {state->replay->policy, &state->request, &state->verdict,
			     job->kind && !job->is_told_nothing ? "-" : "", job->submit},
		.past = sfit_history_find(&state->history, key_of(job)),
		.why_site_cannot_lend = live ? sfit_why_partition_cannot_lend(live) : NULL,
		.is_batch = !job->is_interactive,
		.is_lone = !job->is_component,
		.requeues_by_default = true,
		.has_run = true};
	struct sfit_lowered reservation;

	if (!candidate.past || sfit_find_reservation(&candidate, &reservation) ||
	    reservation.asked > UINT32_MAX)
		return;
	state->job->lowered_field = reservation.field;
	state->job->asked = (uint32_t)reservation.asked;
	state->job->given = (uint32_t)reservation.value;
}

static void size_and_admit(struct state *state)
{
	const struct sfit_verdict *verdict = &state->verdict;
	struct sfit_logged_job *job = state->job;
	const bool has_moved = verdict->changed & SFIT_BIT(SFIT_PARTITION) && verdict->partition;
	const char *partition =
		has_moved ? verdict->partition : sfit_logged_word(job, SFIT_PARTITION);

	if (has_moved)
		job->run.setup = sfit_setup_of(partition, job->gpus);
	job->mib_asked = job->mib_reserved = sfit_whole(mib_requested(state));
	if (job->is_refused)
		return;
	if (sizing_of(state) == SFIT_SIZING_AUTO)
		find_reservation(state, partition);
	if (job->given)
		job->mib_reserved = sfit_whole((double)job->mib_asked * job->given / job->asked);
	sfit_queue_admit(&state->replay->queue, job, partition);
}

static uint32_t end_of(const struct sfit_logged_job *job)
{
	return job->run.end > job->submit ? job->run.end : job->submit;
}

static int compare_ends(const void *left, const void *right)
{
	const struct sfit_logged_job *a = *(void *const *)left, *b = *(void *const *)right;

	return end_of(a) != end_of(b) ? (end_of(a) < end_of(b) ? -1 : 1) : (a > b) - (a < b);
}

static void replay_job(struct state *state, struct sfit_logged_job *job)
{
	struct sfit_replay *replay = state->replay;
	struct sfit_logged_user *user = job->words->user;

	// The history gets the runs that had ended when this job was submitted.
	for (const struct sfit_logged_job *ended;
	     (ended = *state->ending) && ended < job && end_of(ended) <= job->submit;
	     state->ending++)
		sfit_check_memory(sfit_history_add(&state->history, key_of(ended), &ended->run));
	if (!user->owner)
		sfit_check_memory((user->owner = find_owner(replay, user)));
	state->job = job;
	sfit_logged_request(job, &state->request.job);
	sfit_request_set_owner(&state->request, user->owner);
	sfit_decide(replay->policy, &state->request, &state->verdict);
	find_refusals(state);
	if (!job->is_refused)
		find_changes(state);
	if (!replay->skips_sizing)
		size_and_admit(state);
	if (!replay->first_submit)
		replay->first_submit = job->submit;
	replay->last_submit = job->submit;
	if (replay->options->lists_jobs && (job->origin || job->given))
		SFIT_APPEND(&replay->pool, replay->listed, replay->listed_count, job);
	sfit_check_memory(!state->verdict.pool.failed && !replay->pool.failed);
	sfit_verdict_free(&state->verdict);
}

static void judge_all(struct sfit_replay *replay)
{
	struct sfit_logged_job *jobs = replay->joblog.jobs;
	const struct sfit_logged_job **by_end = calloc(replay->joblog.count + 1, sizeof(void *));
	// The jobs ran, so the nodes and partitions of today must not rule them out.
	struct state state = {.replay = replay,
			      .ending = by_end,
			      .request = {.cluster = replay->cluster,
					  .cluster_is_stale = true,
					  .accounts = replay->accounts}};
	size_t ended = 0;

	sfit_check_memory(by_end);
	for (size_t i = 0; i < replay->joblog.count && !replay->skips_sizing; i++)
		if (jobs[i].kind && jobs[i].has_ended)
			by_end[ended++] = &jobs[i];
	qsort(by_end, ended, sizeof(void *), compare_ends);
	for (size_t i = 0; i < replay->joblog.count; i++) {
		sfit_progress_set((double)i / (double)replay->joblog.count);
		if (!jobs[i].is_earlier)
			replay_job(&state, &jobs[i]);
	}
	free(by_end);
	sfit_history_free(&state.history);
}

void sfit_replay_run(struct sfit_replay *replay)
{
	replay->queue.nodes.policy = replay->policy;
	replay->queue.nodes.cluster = replay->cluster;
	replay->queue.is_full = replay->options->full_queue;
	sfit_progress_stage("Judging jobs");
	sfit_joblog_settle(&replay->joblog);
	judge_all(replay);
	sfit_progress_stage("Placing jobs on nodes");
	sfit_queue_simulate(&replay->queue);
	for (size_t i = 0; i < replay->joblog.count; i++)
		if (!replay->joblog.jobs[i].is_earlier)
			sfit_add_to_totals(&replay->all, &replay->joblog.jobs[i]);
}

void sfit_replay_free(struct sfit_replay *replay)
{
	sfit_joblog_free(&replay->joblog);
	sfit_pool_free(&replay->queue.nodes.pool);
	sfit_text_free(&replay->notes);
	sfit_pool_free(&replay->pool);
}
