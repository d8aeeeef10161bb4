// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/replay.h"

#include "cli/replay/future.h"
#include "common/policy/messages.h"
#include "common/policy/job/quantity.h"
#include "common/policy/request/owner.h"
#include "common/sizing/planning.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#define NO_ORIGIN "the request itself"

struct turn {
	struct sfit_replay *replay;
	struct sfit_history history;
	struct sfit_future future;
	struct {
		const struct sfit_logged_job *task;
		uint32_t end;
	} failure; // the first of a cut task, among those of its array that were sized with it

	// Of the job at hand.
	const struct sfit_logged_job *job;
	struct sfit_past_run run; // in the partition that the policy gives it
	struct sfit_request request;
	struct sfit_verdict verdict;
	struct sfit_fate decision;
};

static struct sfit_owner *find_owner(struct sfit_replay *replay,
				     const struct sfit_logged_user *user)
{
	const bool tests_groups = sfit_policy_tested_fields(replay->policy) & SFIT_BIT(SFIT_GROUP);
	const struct passwd *entry = tests_groups ? getpwnam(user->name) : NULL;
	char *names = entry ? sfit_names_of(entry->pw_uid) : NULL;
	struct sfit_owner *owner = sfit_owner_parse(
		sfit_pool_printf(&replay->pool, "%s%s%s", names ? names : user->name,
				 *user->group ? ":" : "", user->group));

	replay->unknown_users += tests_groups && !names;
	free(names);
	return owner;
}

static struct sfit_origin_count *count_for(struct sfit_replay *replay, const char *origin)
{
	struct sfit_origin_count **count = &replay->origins;

	while (*count && (*count)->origin != origin && strcmp((*count)->origin, origin) != 0)
		count = &(*count)->next;
	if (!*count && (*count = sfit_pool_array(&replay->pool, 1, sizeof(**count))))
		(*count)->origin = sfit_pool_copy(&replay->pool, origin, strlen(origin));
	return *count;
}

// Under `mode: log` and `mode: warn`, a block or rule is replayed as if it were enforced.
static void blame(struct turn *turn, const char *origin, bool has_refused, const char *message)
{
	struct sfit_origin_count *count = count_for(turn->replay, origin ? origin : NO_ORIGIN);

	if (!count)
		return;

	const struct sfit_logged_job **last =
		has_refused ? &count->last_refused : &count->last_changed;

	if (*last == turn->job)
		return;
	if (!*last && !count->refused) {
		count->example = turn->job;
		count->message = sfit_pool_copy(&turn->replay->pool, message, strlen(message));
	}
	*last = turn->job;
	(*(has_refused ? &count->refused : &count->changed))++;
	if (!turn->decision.origin)
		turn->decision.origin = count->origin;
	turn->decision.is_refused = has_refused;
}

static void find_refusals(struct turn *turn)
{
	static const char softener[] = "would be refused: ";
	const struct sfit_verdict *verdict = &turn->verdict;

	for (const struct sfit_message *said = verdict->unsaid ? verdict->unsaid
							       : verdict->messages;
	     said; said = said->next) {
		bool is_softened = strncmp(said->text, softener, strlen(softener)) == 0;

		if ((said->severity == SFIT_REFUSAL || is_softened) && !sfit_is_aside(said))
			blame(turn, said->origin, true,
			      said->text + (is_softened ? strlen(softener) : 0));
	}
	for (size_t i = 0; i < verdict->match_count; i++)
		if (verdict->matches[i].outcome && verdict->matches[i].effects[SFIT_REFUSED])
			blame(turn, verdict->matches[i].origin, true, verdict->matches[i].outcome);
	if (!verdict->accepted && !turn->decision.is_refused)
		blame(turn, NULL, true, "");
}

static void find_changes(struct turn *turn)
{
	const struct sfit_verdict *verdict = &turn->verdict;
	const struct sfit_job *decided =
		verdict->decided_job ? verdict->decided_job : &verdict->job;
	struct sfit_text text = {0};

	for (uint64_t fields = verdict->decided; fields;) {
		enum sfit_field field = sfit_next_field(&fields);

		// A spelling that gave way to another.
		if (!sfit_job_has(decided, field) && verdict->decided & decided->has)
			continue;
		sfit_text_truncate(&text, 0);
		if (sfit_job_has(decided, field)) {
			sfit_text_add(&text, "given ");
			sfit_job_add_option(&text, decided, field);
		}
		blame(turn, verdict->changed_by[field], false, sfit_text_str(&text));
	}
	sfit_text_free(&text);
	for (size_t i = 0; i < verdict->match_count; i++)
		if (verdict->matches[i].outcome && verdict->matches[i].effects[SFIT_CHANGED])
			blame(turn, verdict->matches[i].origin, false, verdict->matches[i].outcome);
}

static void judge(struct turn *turn)
{
	struct sfit_replay *replay = turn->replay;
	const struct sfit_logged_job *job = turn->job;
	struct sfit_logged_user *user = job->words->user;

	sfit_logged_request(job, &turn->request.job);
	sfit_request_set_owner(&turn->request, user->owner);
	sfit_decide(replay->policy, &turn->request, &turn->verdict);
	find_refusals(turn);
	if (!turn->decision.is_refused)
		find_changes(turn);

	const bool is_changed = turn->decision.origin && !turn->decision.is_refused;

	if (!replay->jobs++ || job->submit < replay->first_submit)
		replay->first_submit = job->submit;
	if (job->submit > replay->last_submit)
		replay->last_submit = job->submit;
	user->jobs++;
	replay->refused += turn->decision.is_refused;
	user->refused += turn->decision.is_refused;
	replay->changed += is_changed;
	user->changed += is_changed;
}

static struct sfit_kind_key key_of(const struct sfit_logged_job *job)
{
	return (struct sfit_kind_key){job->kind, job->words->user->number};
}

static enum sfit_sizing sizing_of(const struct turn *turn)
{
	if (turn->job->own_sizing != SFIT_SIZING_COUNT)
		return turn->job->own_sizing;
	return turn->replay->sizing != SFIT_SIZING_COUNT ? turn->replay->sizing
							 : turn->verdict.sizing;
}

static bool has_failed_sibling(const struct turn *turn)
{
	const struct sfit_logged_job *failed = turn->failure.task, *job = turn->job;

	return failed && failed->run.job_id == job->run.job_id &&
	       failed->words->user == job->words->user && failed->sized_at == job->sized_at;
}

// When a cut task fails, those that wait get what they asked for.
static bool is_restored(const struct turn *turn)
{
	return has_failed_sibling(turn) && turn->failure.end <= turn->job->first_start;
}

static void note_failure(struct turn *turn, uint32_t end)
{
	if (turn->job->array_size && (!has_failed_sibling(turn) || end < turn->failure.end)) {
		turn->failure.task = turn->job;
		turn->failure.end = end;
	}
}

// What a node gets once the policy has had its say.
static double mib_before_cut(const struct turn *turn)
{
	struct sfit_layout layout;

	if (!(turn->verdict.changed & SFIT_MEMORY_FAMILY))
		return turn->job->run.mem;
	sfit_lay_out(&turn->verdict.job, turn->job->run.nodes, &layout);
	return layout.job.mem > 0 && layout.job.mem != SFIT_UNLIMITED
		       ? (double)layout.job.mem / turn->job->run.nodes
		       : turn->job->run.mem;
}

static void find_cut(struct turn *turn)
{
	const struct sfit_logged_job *job = turn->job;
	struct sfit_cut cut;

	turn->verdict.sizing = sizing_of(turn);
	turn->verdict.warn_only = false;
	if (turn->verdict.sizing != SFIT_SIZING_AUTO || turn->decision.is_refused ||
	    is_restored(turn))
		return;

	// Accounting keeps no script, and only the hash of the kind's name is kept here.
	const struct sfit_candidate candidate = {
		.accepted = {.policy = turn->replay->policy,
			     .request = &turn->request,
			     .verdict = &turn->verdict,
			     .kind_name = job->kind && !job->is_told_nothing ? "-" : "",
			     .now = job->sized_at},
		.past = sfit_history_find(&turn->history, key_of(job)),
		.is_batch = !job->is_interactive,
		.is_lone = !job->is_component,
		.requeues_by_default = true,
		.has_run = true};

	if (!candidate.past || !sfit_find_reservation(&candidate, &cut) || cut.asked > UINT32_MAX)
		return;
	turn->decision.field = cut.field;
	turn->decision.asked = (uint32_t)cut.asked;
	turn->decision.given = (uint32_t)cut.value;
}

// A cut that would have been too deep is taken to fail at the very end. Where one really failed,
// its times are known.
static bool foresee_cut_run(struct turn *turn, double mib)
{
	const struct sfit_logged_job *job = turn->job;
	const bool is_killed =
		job->used > mib || job->was_raised || job->run.flags & SFIT_PAST_LACKED_MEM;
	const bool fails_again = job->cut_failed && turn->decision.given <= job->really_given;
	struct sfit_past_run cut = turn->run, again = turn->run;

	turn->decision.runs_again = is_killed || fails_again || job->run.flags & SFIT_PAST_FAILED;
	cut.mem = (uint32_t)ceil(mib);
	cut.flags |= SFIT_PAST_WAS_CUT;
	if (!turn->decision.runs_again)
		return sfit_future_add(&turn->future, key_of(job), &cut);
	if (is_killed || fails_again)
		cut.flags = SFIT_PAST_WAS_CUT | SFIT_PAST_FAILED |
			    (is_killed ? SFIT_PAST_LACKED_MEM : 0);
	cut.need = cut.need < cut.mem ? cut.need : cut.mem;
	if (job->cut_failed) {
		cut.end = job->cut_end;
	} else {
		again.submit = cut.end;
		again.end = (uint32_t)fmin(cut.end + fmax(cut.seconds, 1), UINT32_MAX);
	}
	note_failure(turn, cut.end);
	return sfit_future_add(&turn->future, key_of(job), &cut) &&
	       sfit_future_add(&turn->future, key_of(job), &again);
}

static void count_sizing(const struct turn *turn, double mib_before, double mib_after)
{
	const struct sfit_logged_job *job = turn->job;
	const bool runs_again = turn->decision.runs_again;
	const double core_hours = (double)job->run.cpus * job->hours;
	const double gib_hours_per_mib = (double)job->run.nodes * job->hours / 1024;
	struct sfit_sizing_count *count = &turn->replay->sized;
	struct sfit_logged_user *user = job->words->user;

	if (!(job->run.flags & SFIT_PAST_COMPLETED)) {
		count->failed_twice += runs_again;
		count->core_hours_failed_twice += runs_again ? core_hours : 0;
		return;
	}
	if (!job->has_record && !job->used)
		return;
	mib_after += runs_again ? mib_before : 0;
	count->jobs++;
	count->unrecorded += !job->has_record;
	count->cut += turn->decision.given > 0;
	user->cut += turn->decision.given > 0;
	count->retried += runs_again;
	user->retried += runs_again;
	count->gib_hours_before += mib_before * gib_hours_per_mib;
	count->gib_hours_after += mib_after * gib_hours_per_mib;
	user->gib_hours_saved += (mib_before - mib_after) * gib_hours_per_mib;
	count->core_hours += core_hours;
	count->core_hours_lost += runs_again ? core_hours : 0;
}

static bool foresee_as_it_was(struct turn *turn)
{
	const struct sfit_logged_job *job = turn->job;

	return !job->kind || !job->has_ended || turn->replay->skips_sizing ||
	       sfit_future_add(&turn->future, key_of(job), &turn->run);
}

static bool size(struct turn *turn)
{
	const struct sfit_fate *decision = &turn->decision;
	const double before = mib_before_cut(turn);

	if (turn->verdict.changed & SFIT_BIT(SFIT_PARTITION) && turn->verdict.partition)
		turn->run.setup = sfit_setup_of(turn->verdict.partition, turn->job->gpus);
	find_cut(turn);
	if (!turn->job->has_ended)
		return true;

	const double after = decision->given ? before * decision->given / decision->asked : before;
	bool ok = decision->given ? foresee_cut_run(turn, fmin(after, UINT32_MAX))
				  : foresee_as_it_was(turn);

	count_sizing(turn, before, after);
	return ok;
}

static bool take_turn(struct turn *turn, const struct sfit_logged_job *job)
{
	struct sfit_replay *replay = turn->replay;
	struct sfit_logged_user *user = job->words->user;

	turn->job = job;
	turn->run = job->run;
	if (job->is_earlier)
		return foresee_as_it_was(turn);
	if ((!user->owner && !(user->owner = find_owner(replay, user))) ||
	    !sfit_future_pass(&turn->future, job->sized_at, &turn->history))
		return false;
	turn->decision = (struct sfit_fate){.job = job, .field = SFIT_NO_FIELD};
	judge(turn);

	bool ok = (replay->skips_sizing || size(turn)) && !turn->verdict.pool.failed;

	sfit_verdict_free(&turn->verdict);
	if (replay->keeps_decisions && (turn->decision.origin || turn->decision.given))
		sfit_text_add_bytes(&replay->decisions, &turn->decision, sizeof(turn->decision));
	return ok;
}

bool sfit_replay_run(struct sfit_replay *replay)
{
	// The jobs ran, so the nodes and partitions of today must not rule them out.
	struct turn turn = {.replay = replay,
			    .request = {.cluster = replay->cluster,
					.cluster_is_stale = true,
					.accounts = replay->accounts}};
	bool ok = true;

	for (size_t i = 0; ok && i < replay->joblog->count; i++)
		ok = take_turn(&turn, &replay->joblog->jobs[i]);
	sfit_future_free(&turn.future);
	sfit_history_free(&turn.history);
	return ok && !replay->pool.failed && !replay->decisions.failed;
}

void sfit_replay_free(struct sfit_replay *replay)
{
	sfit_text_free(&replay->decisions);
	sfit_pool_free(&replay->pool);
}
