// SPDX-License-Identifier: GPL-2.0-or-later
// A period is read in two parts: the jobs that had not ended by its end, and then windows of end
// times, from the latest back. A job ends once, so no job is read twice, however long it ran.
// slurmdbd finds each window through its index of end times.
#include "client/accounting.h"

#include "client/session.h"
#include "common/util/clock.h"

#include <argz.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOUR 3600.0
#define DAY (24 * HOUR)
#define MOST_GROWTH 4 // from one window to the next
#define NO_MEMORY_FOR_ANSWER "out of memory for slurmdbd's answer; ask for fewer jobs"
#define EXIT_TROUBLE 2 // as the command has it

static volatile sig_atomic_t real_stderr;

// libslurm aborts if some of its allocations fail, and its message would be captured and lost.
static void explain_abort(int number __attribute__((unused)))
{
	static const char line[] = "sfit: " NO_MEMORY_FOR_ANSWER "\n";

	// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): POSIX lets a handler read errno
	if (errno == ENOMEM && write(real_stderr, line, sizeof(line) - 1) > 0)
		_exit(EXIT_TROUBLE);
}

// After a failure, `error` is Slurm's error code.
static SFIT_LIST *ask(struct sfit_database *database, slurmdb_job_cond_t *condition, int *error,
		      struct sfit_text *why)
{
	struct sfit_capture capture;
	sfit_auto_text said = {0};

	sfit_capture_begin(&capture);
	real_stderr = capture.real_stderr;
	signal(SIGABRT, explain_abort);
	SFIT_LIST *rows = sfit_database_jobs(database, condition);
	*error = errno;
	signal(SIGABRT, SIG_DFL);
	sfit_capture_end(&capture, &said);

	// When libslurm drops the connection it also opens another, which clears errno.
	if (!rows && (*error == ENOMEM || strstr(sfit_text_str(&said), "Unable to allocate")))
		sfit_fail(why, NO_MEMORY_FOR_ANSWER);
	else if (!rows)
		sfit_fail(why, "slurmdbd did not answer the query: %s",
			  *error ? slurm_strerror(*error) : "the connection was lost; see its log");
	return rows;
}

// The list borrows the strings.
static SFIT_LIST *list_of(const struct sfit_strings *strings)
{
	SFIT_LIST *list = slurm_list_create(NULL);

	for (char *word = NULL; (word = argz_next(strings->argz, strings->length, word));)
		slurm_list_append(list, word);
	return list;
}

bool sfit_add_sub_accounts(struct sfit_accounting *accounting, struct sfit_filter *filter,
			   struct sfit_text *why)
{
	slurmdb_assoc_cond_t condition = {.acct_list = list_of(&filter->accounts),
					  SFIT_WITH_SUB_ACCOUNTS};
	SFIT_LIST *found = sfit_database_associations(&accounting->database, &condition);
	SFIT_LIST_ITERATOR *each = NULL;
	bool ok = found || sfit_fail(why, "slurmdbd did not list the sub-accounts: %s",
				     slurm_strerror(errno));
	const char *last = "";

	sfit_list_free(condition.acct_list);
	// Users' associations count too: with PrivateData=users, a user sees no others.
	for (const slurmdb_assoc_rec_t *assoc; (assoc = sfit_list_next(found, &each));) {
		if (ok && assoc->acct && strcmp(assoc->acct, last) != 0)
			ok = sfit_strings_add(&filter->accounts, last = assoc->acct, why);
	}
	sfit_list_free(found);
	return ok;
}

// Adds the filter to the condition, asks slurmdbd, and frees all the lists of the condition.
static SFIT_LIST *fetch(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			slurmdb_job_cond_t *condition, int *error, struct sfit_text *why)
{
	condition->flags |= JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC;
	condition->db_flags = SLURMDB_JOB_FLAG_NOTSET;
	condition->userid_list = list_of(&filter->uids);
	condition->acct_list = list_of(&filter->accounts);
	condition->partition_list = list_of(&filter->partitions);
	if (!sfit_filter_has_globs(filter))
		condition->jobname_list = list_of(&filter->names);
	if (!filter->all_clusters) {
		condition->cluster_list = list_of(&filter->clusters);
		if (!filter->clusters.length)
			slurm_list_append(condition->cluster_list, slurm_conf.cluster_name);
	}

	SFIT_LIST *rows = ask(&accounting->database, condition, error, why);
	SFIT_LIST *lists[] = {condition->userid_list,	 condition->acct_list,
			      condition->partition_list, condition->jobname_list,
			      condition->cluster_list,	 condition->state_list,
			      condition->step_list};
	for (size_t i = 0; i < SFIT_COUNT(lists); i++)
		sfit_list_free(lists[i]);

	// Asking for the IDs of the GPUs' TRES is another query, so do it only if a row needs them.
	SFIT_LIST_ITERATOR *each = NULL;
	bool has_site_tres = false;
	for (const slurmdb_job_rec_t *row; (row = sfit_accounting_next(rows, &each));)
		has_site_tres = has_site_tres || sfit_row_has_site_tres(row);
	if (!has_site_tres || sfit_gpu_tres_learn(&accounting->gpu_tres, &accounting->database))
		return rows;
	sfit_fail(why, "slurmdbd did not list its TRES: %s", slurm_strerror(errno));
	slurm_list_destroy(rows);
	return NULL;
}

const slurmdb_job_rec_t *sfit_accounting_next(SFIT_LIST *rows, SFIT_LIST_ITERATOR **each)
{
	for (const slurmdb_job_rec_t *row; (row = sfit_list_next(rows, each));) {
		// slurmdbd makes an empty row when it hears of a step before it hears of the job.
		bool is_empty = !(row->tres_req_str && *row->tres_req_str) &&
				!(row->partition && *row->partition);

		// Each change of a job's nodes leaves a row. The last row covers the whole attempt.
		if (!is_empty && row->state != JOB_RESIZING)
			return row;
	}
	return NULL;
}

SFIT_LIST *sfit_accounting_by_id(struct sfit_accounting *accounting,
				 const struct sfit_filter *filter, slurm_selected_step_t *ids,
				 size_t count, struct sfit_text *why)
{
	slurmdb_job_cond_t condition = {.step_list = slurm_list_create(NULL)};

	for (size_t i = 0; i < count; i++)
		slurm_list_append(condition.step_list, &ids[i]);
	return fetch(accounting, filter, &condition, &(int){0}, why);
}

bool sfit_accounting_add_steps(struct sfit_accounting *accounting, struct sfit_attempt *const *jobs,
			       size_t count, struct sfit_text *why)
{
	for (size_t asked; count; count -= asked, jobs += asked) {
		slurm_selected_step_t ids[SFIT_IDS_PER_QUERY];
		struct sfit_filter filter = {0};
		SFIT_LIST_ITERATOR *each = NULL;

		for (asked = 0; asked < count && asked < SFIT_IDS_PER_QUERY; asked++) {
			const struct sfit_attempt *job = jobs[asked];

			// The raw ID of an array's last task would name all of the array's tasks.
			ids[asked] = sfit_selected_job(
				job->raw_id,
				job->raw_id == job->array_id ? job->array_task : NO_VAL, NO_VAL);
			filter.all_clusters |= strcmp(job->cluster, slurm_conf.cluster_name) != 0;
		}

		SFIT_LIST *rows = sfit_accounting_by_id(accounting, &filter, ids, asked, why);
		if (!rows)
			return false;
		for (const slurmdb_job_rec_t *row; (row = sfit_accounting_next(rows, &each));)
			for (size_t i = 0; i < asked; i++)
				if (row->jobid == jobs[i]->raw_id &&
				    row->submit == jobs[i]->submit &&
				    strcmp(row->cluster, jobs[i]->cluster) == 0)
					sfit_row_read_steps(row, &accounting->gpu_tres, jobs[i]);
		slurm_list_destroy(rows);
	}
	return true;
}

bool sfit_visit(const struct sfit_visitor *visitor, struct sfit_attempt *job, struct sfit_text *why)
{
	static struct known_user {
		uint32_t uid;
		char name[40];
	} cache[256];
	struct known_user *user = &cache[job->uid % SFIT_COUNT(cache)];

	if (!*job->user && (user->uid != job->uid || !*user->name)) {
		const struct passwd *entry = getpwuid(user->uid = job->uid);

		if (entry)
			snprintf(user->name, sizeof(user->name), "%s", entry->pw_name);
		else
			snprintf(user->name, sizeof(user->name), "%u", job->uid);
	}
	if (!*job->user)
		job->user = user->name;
	return visitor->visit(job, visitor->context) || sfit_fail(why, "out of memory");
}

struct walk {
	struct sfit_accounting *accounting;
	const struct sfit_filter *filter;
	enum sfit_steps_wanted steps;
	const struct sfit_visitor *visitor;
	struct sfit_text *why;
	time_t start, end;
	unsigned final_states; // that the filter allows

	size_t waiting; // jobs that still need their steps
	struct sfit_attempt jobs[SFIT_IDS_PER_QUERY];
};

// The jobs that were in one of the states between the two times, or for a final state, that ended
// in that state between them. With no states, the jobs that were eligible or running.
struct window {
	unsigned states;
	time_t from, to;
	bool with_steps; // slurmdbd sends only the steps that ran between the two times

	int error;
	size_t rows;
	size_t rows_for_steps; // that need steps, and have all of them within the window
};

static bool wants_steps(enum sfit_steps_wanted wanted, const struct sfit_run *run)
{
	if (wanted == SFIT_STEPS_NONE || run->outcome == SFIT_NOT_STARTED)
		return false;
	return wanted == SFIT_STEPS_ALL || !sfit_run_was_measured(run) ||
	       (wanted == SFIT_STEPS_UNRECORDED_OR_GPU && run->gpus);
}

static bool visit_waiting(struct walk *walk)
{
	struct sfit_attempt *jobs[SFIT_IDS_PER_QUERY] = {0};
	const size_t count = walk->waiting;

	for (size_t i = 0; i < count; i++)
		jobs[i] = &walk->jobs[i];

	bool ok = sfit_accounting_add_steps(walk->accounting, jobs, count, walk->why);
	for (size_t i = 0; ok && i < count; i++)
		ok = sfit_visit(walk->visitor, jobs[i], walk->why);
	walk->waiting = 0;
	return ok;
}

static bool visit_row(struct walk *walk, struct window *window, const slurmdb_job_rec_t *row)
{
	struct sfit_attempt *job = &walk->jobs[walk->waiting];

	window->rows++;
	sfit_row_read(row, &walk->accounting->gpu_tres, job);
	if (!sfit_filter_picks(walk->filter, job))
		return true;
	if (wants_steps(walk->steps, &job->run)) {
		// If the job started before the window, its steps must be fetched by its ID.
		window->rows_for_steps += job->start >= window->from;
		if (job->start < window->from || !window->with_steps)
			return ++walk->waiting < SFIT_IDS_PER_QUERY || visit_waiting(walk);
		sfit_row_read_steps(row, &walk->accounting->gpu_tres, job);
	}
	return sfit_visit(walk->visitor, job, walk->why);
}

// Like sacct, leave out a job that was cancelled while it was held, unless its state is asked for.
static bool ended_between(const struct walk *walk, const slurmdb_job_rec_t *row, time_t from,
			  time_t to)
{
	bool was_eligible = (row->eligible && row->eligible < walk->end) || row->elapsed;

	return row->end >= from && row->end < to && (was_eligible || walk->filter->states) &&
	       walk->final_states & sfit_state_bit(row->state);
}

static bool read_window(struct walk *walk, struct window *window)
{
	char numbers[32][12];
	slurmdb_job_cond_t condition = {
		.flags = window->with_steps ? 0 : JOBCOND_FLAG_NO_STEP,
		.usage_start = window->from,
		.usage_end = window->to,
		.state_list = slurm_list_create(NULL),
	};

	for (unsigned i = 0; sfit_states[i].name; i++) {
		if (window->states & 1U << i) {
			snprintf(numbers[i], sizeof(numbers[i]), "%u", sfit_states[i].number);
			slurm_list_append(condition.state_list, numbers[i]);
		}
	}

	SFIT_LIST *rows =
		fetch(walk->accounting, walk->filter, &condition, &window->error, walk->why);
	SFIT_LIST_ITERATOR *each = NULL;
	bool ok = rows;

	for (const slurmdb_job_rec_t *row; (row = sfit_accounting_next(rows, &each));)
		if (window->states & walk->final_states
			    ? ended_between(walk, row, window->from, window->to)
			    : !ended_between(walk, row, walk->start, walk->end))
			ok = ok && visit_row(walk, window, row);
	ok = ok && visit_waiting(walk);
	sfit_list_free(rows);
	return ok;
}

static bool walk_unended(struct walk *walk)
{
	const struct sfit_filter *filter = walk->filter;
	struct window window = {.states = filter->states & ~SFIT_FINAL_STATES, .to = walk->end};

	// As in sacct, RUNNING means now, unless a start is given.
	window.from = window.states && filter->start ? walk->start : walk->end - 1;
	return filter->only_ended || (filter->states && !window.states) ||
	       read_window(walk, &window);
}

// Each window is sized by the one before it, to hold about `rows` jobs.
struct pace {
	double seconds, most_seconds, rows;
};

static struct pace first_pace(const struct walk *walk)
{
	if (walk->accounting->is_background)
		return (struct pace){10, 6 * HOUR, 2000};
	if (walk->visitor->has_enough)
		return (struct pace){fmax(300, (double)walk->visitor->first_window),
				     SFIT_KIND_SECONDS, 250};
	// Windows grow during a quiet time, so the first busy window can be very large. Limit them
	// to a few days, unless that would take hundreds of queries.
	return (struct pace){walk->filter->uids.length ? 2 * DAY : HOUR,
			     fmax(4 * DAY, (double)(walk->end - walk->start) / 256), 4000};
}

static bool walk_ended(struct walk *walk)
{
	const struct sfit_visitor *visitor = walk->visitor;
	const size_t why_length = walk->why ? walk->why->length : 0;
	struct pace pace = first_pace(walk);
	bool with_steps = false;

	for (time_t reached = walk->end; walk->final_states && reached > walk->start;) {
		const time_t seconds = (time_t)fmin(pace.seconds, (double)(reached - walk->start));
		const int64_t began = sfit_clock_ms();
		struct window window = {.states = walk->final_states,
					.from = reached - seconds,
					.to = reached,
					.with_steps = with_steps};

		if (!read_window(walk, &window)) {
			if (window.error != ESLURM_DB_QUERY_TOO_WIDE || (double)seconds <= HOUR)
				return false;
			// The window is wider than slurmdbd's MaxQueryTimeRange.
			if (walk->why)
				sfit_text_truncate(walk->why, why_length);
			pace.most_seconds = pace.seconds = (double)seconds / 2;
			continue;
		}
		reached = window.from;
		if (visitor->progress)
			visitor->progress((double)(walk->end - reached) /
					  (double)(walk->end - walk->start));
		if (walk->accounting->is_background && window.rows)
			sfit_clock_pause(sfit_clock_ms() - began);
		if (visitor->has_enough && visitor->has_enough(reached, visitor->context))
			break;

		// The next window is likely to be much like this one.
		with_steps = window.rows_for_steps > window.rows * 3 / 4;
		pace.seconds *= fmin(pace.rows / ((double)window.rows + 1), MOST_GROWTH);
		pace.seconds = fmax(1, floor(fmin(pace.seconds, pace.most_seconds)));
	}
	return true;
}

bool sfit_accounting_walk(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			  enum sfit_steps_wanted steps, const struct sfit_visitor *visitor,
			  struct sfit_text *why)
{
	struct walk walk = {
		.accounting = accounting,
		.filter = filter,
		.steps = steps,
		.visitor = visitor,
		.why = why,
		.start = sfit_filter_start(filter),
		.end = sfit_filter_end(filter),
		.final_states =
			filter->only_unended
				? 0
				: SFIT_FINAL_STATES & (filter->states ? filter->states : ~0U),
	};

	// In this order, a job that ends meanwhile is not missed.
	return walk.start >= walk.end || (walk_unended(&walk) && walk_ended(&walk));
}
