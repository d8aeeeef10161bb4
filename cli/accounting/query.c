// SPDX-License-Identifier: GPL-2.0-or-later
// A period is read as the jobs that had not ended by its end, and then, from the end backwards,
// windows of those that had. A job ends once, so the windows neither overlap nor read a long job
// again and again, and slurmdbd finds each through its index of end times.
#include "cli/accounting/query.h"

#include "cli/accounting/fetch.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS_PER_WINDOW 4000
// From 200 values in a list, MySQL and MariaDB guess what an index would find, and with most jobs
// in no array, the guess makes them read the whole table.
#define IDS_PER_QUERY 190
#define HOUR 3600
#define DAY (24 * HOUR)
#define MOST_GROWTH 4
#define ROWS_PER_SEARCH_WINDOW 250
#define FIRST_SEARCH_WINDOW 300

struct walk {
	struct sfit_accounting *accounting;
	const struct sfit_filter *filter;
	enum sfit_steps_wanted steps;
	const struct sfit_visitor *visitor;
	struct sfit_text *why;
	time_t start, end;
};

// Jobs that wait for their steps.
struct batch {
	size_t count;
	struct sfit_attempt jobs[IDS_PER_QUERY];
};

// Valid until the next call.
static const char *user_name(uint32_t uid)
{
	static struct known_user {
		uint32_t uid;
		char name[40];
	} cache[256];
	struct known_user *slot = &cache[uid % SFIT_COUNT(cache)];

	if (slot->uid != uid || !slot->name[0]) {
		const struct passwd *entry = getpwuid(uid);

		slot->uid = uid;
		if (entry)
			snprintf(slot->name, sizeof(slot->name), "%s", entry->pw_name);
		else
			snprintf(slot->name, sizeof(slot->name), "%u", uid);
	}
	return slot->name;
}

static bool visit(const struct sfit_visitor *visitor, struct sfit_attempt *job,
		  struct sfit_text *why)
{
	if (!*job->user)
		job->user = user_name(job->uid);
	return visitor->visit(job, visitor->context) || sfit_fail(why, "out of memory");
}

static void tell_progress(const struct sfit_visitor *visitor, double share)
{
	if (visitor->progress)
		visitor->progress(share);
}

static bool wants_steps(enum sfit_steps_wanted wanted, const struct sfit_run *run)
{
	if (wanted == SFIT_STEPS_NONE || run->outcome == SFIT_NOT_STARTED)
		return false;
	return wanted == SFIT_STEPS_ALL || !sfit_run_was_measured(run) ||
	       (wanted == SFIT_STEPS_UNRECORDED_OR_GPU && run->gpus);
}

static bool is_row_of(const slurmdb_job_rec_t *row, const struct sfit_attempt *job)
{
	return row->jobid == job->raw_id && row->submit == job->submit &&
	       strcmp(row->cluster, job->cluster) == 0;
}

static struct sfit_jobid id_of(const struct sfit_attempt *job)
{
	// The raw ID of an array's last task would name all of its tasks.
	return (struct sfit_jobid){
		.id = job->raw_id,
		.array_task = job->raw_id == job->array_id ? job->array_task : SFIT_NO_INDEX,
		.het_offset = SFIT_NO_INDEX,
	};
}

// For at most IDS_PER_QUERY jobs.
static bool add_steps(struct sfit_accounting *accounting, struct sfit_attempt *const *jobs,
		      size_t count, struct sfit_text *why)
{
	struct sfit_jobid ids[IDS_PER_QUERY];
	struct sfit_filter filter = {0};
	struct sfit_fetched rows;
	size_t at = 0;

	for (size_t i = 0; i < count; i++) {
		ids[i] = id_of(jobs[i]);
		filter.all_clusters |= strcmp(jobs[i]->cluster, slurm_conf.cluster_name) != 0;
	}

	bool ok = sfit_fetch_ids(accounting, &filter, ids, count, &rows, why);
	for (size_t i = 0; ok && i < count; i++) {
		// Both mostly come in order of ID, so the search ends at once.
		for (size_t tried = 0; tried < rows.count; tried++, at = (at + 1) % rows.count) {
			if (is_row_of(rows.row[at], jobs[i])) {
				sfit_row_read_steps(rows.row[at], &accounting->gpu_tres, jobs[i]);
				break;
			}
		}
	}
	sfit_fetched_free(&rows);
	return ok;
}

bool sfit_accounting_add_steps(struct sfit_accounting *accounting, struct sfit_attempt *const *jobs,
			       size_t count, struct sfit_text *why)
{
	bool ok = true;

	for (size_t done = 0; ok && done < count; done += IDS_PER_QUERY)
		ok = add_steps(accounting, jobs + done,
			       count - done < IDS_PER_QUERY ? count - done : IDS_PER_QUERY, why);
	return ok;
}

static bool finish_batch(const struct walk *walk, struct batch *batch)
{
	struct sfit_attempt *jobs[IDS_PER_QUERY];

	for (size_t i = 0; i < batch->count; i++)
		jobs[i] = &batch->jobs[i];

	bool ok = sfit_accounting_add_steps(walk->accounting, jobs, batch->count, walk->why);
	for (size_t i = 0; ok && i < batch->count; i++)
		ok = visit(walk->visitor, jobs[i], walk->why);
	batch->count = 0;
	return ok;
}

// A job that started before the window lacks its earlier steps there, so they are asked for by its
// ID. `served` counts the jobs for which the window's own steps do, or would have done.
static bool visit_rows(const struct walk *walk, const struct sfit_window *window,
		       const struct sfit_fetched *rows, size_t *served)
{
	struct batch *batch = malloc(sizeof(*batch));
	bool ok = true;

	if (!batch)
		return sfit_fail(walk->why, "out of memory");
	batch->count = 0;
	for (size_t i = 0; ok && i < rows->count; i++) {
		struct sfit_attempt *next = &batch->jobs[batch->count];

		sfit_row_read(rows->row[i], &walk->accounting->gpu_tres, next);
		if (!sfit_filter_picks(walk->filter, next))
			continue;

		bool wanted = wants_steps(walk->steps, &next->run);
		bool inside = next->start >= window->from;
		*served += wanted && inside;
		if (wanted && inside && window->with_steps) {
			sfit_row_read_steps(rows->row[i], &walk->accounting->gpu_tres, next);
			wanted = false;
		}
		if (!wanted) {
			ok = visit(walk->visitor, next, walk->why);
			continue;
		}
		if (++batch->count == IDS_PER_QUERY)
			ok = finish_batch(walk, batch);
	}
	ok = ok && finish_batch(walk, batch);
	free(batch);
	return ok;
}

static unsigned states_of_kind(const struct sfit_filter *filter, bool final)
{
	unsigned states = 0;

	for (unsigned i = 0; sfit_state_at(i); i++) {
		if (sfit_state_at(i)->final == final)
			states |= 1U << i;
	}
	return filter->states ? states & filter->states : states;
}

static bool has_state(const slurmdb_job_rec_t *row, unsigned states)
{
	int index = sfit_state_index(row->state);

	return index >= 0 && states & 1U << index;
}

// As sacct, leave out a job that was cancelled while it was held, unless its state is asked for.
static bool is_in_window(const struct walk *walk, const slurmdb_job_rec_t *row, time_t from,
			 time_t to)
{
	bool was_eligible = (row->eligible && row->eligible < walk->end) || row->elapsed;

	return row->end >= from && row->end < to && (was_eligible || walk->filter->states) &&
	       has_state(row, states_of_kind(walk->filter, true));
}

static void keep_rows(const struct walk *walk, struct sfit_fetched *rows, time_t from, time_t to,
		      bool inside)
{
	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++) {
		if (is_in_window(walk, rows->row[i], from, to) == inside)
			rows->row[kept++] = rows->row[i];
	}
	rows->count = kept;
}

static bool walk_unended(const struct walk *walk)
{
	const struct sfit_filter *filter = walk->filter;
	unsigned states = filter->states ? states_of_kind(filter, false) : 0;
	// As in sacct, RUNNING means now, unless a start is given.
	struct sfit_window window = {states, states && filter->start ? walk->start : walk->end - 1,
				     walk->end, false};
	size_t served = 0;
	struct sfit_fetched rows;

	if (filter->only_ended || (filter->states && !states))
		return true;

	bool ok = sfit_fetch_window(walk->accounting, filter, &window, &rows, walk->why);
	keep_rows(walk, &rows, walk->start, walk->end, false);
	ok = ok && visit_rows(walk, &window, &rows, &served);
	sfit_fetched_free(&rows);
	return ok;
}

static time_t first_width(const struct walk *walk)
{
	if (walk->visitor->has_enough)
		return (time_t)fmax(FIRST_SEARCH_WINDOW, (double)walk->visitor->first_window);
	return walk->filter->uids.length ? 2 * DAY : HOUR;
}

static time_t next_width(const struct walk *walk, time_t width, size_t rows, time_t widest)
{
	double aim = walk->visitor->has_enough ? ROWS_PER_SEARCH_WINDOW : ROWS_PER_WINDOW;
	double growth = fmin(aim / (rows + 1.0), MOST_GROWTH);

	return (time_t)fmax(1, fmin((double)width * growth, (double)widest));
}

// Windows widen over a quiet stretch, and the first busy one is then as wide as they have become.
// So they stay at a few days, unless that would take hundreds of queries.
static time_t widest_window(const struct walk *walk)
{
	return (time_t)fmax(4 * DAY, (double)(walk->end - walk->start) / 256);
}

static bool walk_ended(const struct walk *walk)
{
	struct sfit_window window = {.states = states_of_kind(walk->filter, true), .to = walk->end};
	bool (*has_enough)(time_t, void *) = walk->visitor->has_enough;
	time_t widest = has_enough ? SFIT_KIND_SECONDS : widest_window(walk);
	time_t width = first_width(walk);
	size_t reason_at = walk->why->length;
	bool ok = true;

	while (ok && window.states && window.to > walk->start) {
		struct sfit_fetched rows;
		size_t served = 0;

		window.from = window.to - width > walk->start ? window.to - width : walk->start;
		ok = sfit_fetch_window(walk->accounting, walk->filter, &window, &rows, walk->why);
		if (rows.too_wide && window.to - window.from > HOUR) {
			sfit_text_truncate(walk->why, reason_at);
			widest = width = (window.to - window.from) / 2;
			ok = true;
			continue;
		}
		keep_rows(walk, &rows, window.from, window.to, true);
		ok = ok && visit_rows(walk, &window, &rows, &served);

		// The next window is likely to be much like this one.
		window.to = window.from;
		window.with_steps = served > rows.count * 3 / 4;
		width = next_width(walk, width, rows.count, widest);
		sfit_fetched_free(&rows);
		tell_progress(walk->visitor,
			      (double)(walk->end - window.to) / (walk->end - walk->start));
		if (has_enough && has_enough(window.to, walk->visitor->context))
			break;
	}
	return ok;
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
	};

	// In this order, a job that ends meanwhile is not missed.
	return walk.start >= walk.end || (walk_unended(&walk) && walk_ended(&walk));
}

static bool is_wanted(const struct sfit_filter *filter, const slurmdb_job_rec_t *row)
{
	return (!filter->states || has_state(row, filter->states)) &&
	       (!row->end || row->end >= filter->start) &&
	       (!filter->end || row->submit < filter->end);
}

static bool is_named(const slurmdb_job_rec_t *row, const struct sfit_attempt *job,
		     const struct sfit_jobid *ids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (sfit_jobid_matches(&ids[i], job) && sfit_jobid_is_borne_out(&ids[i], row))
			return true;
	}
	return false;
}

bool sfit_accounting_find(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			  const struct sfit_jobid *ids, size_t count,
			  const struct sfit_visitor *visitor, struct sfit_text *why)
{
	bool ok = true;

	for (size_t done = 0; ok && done < count; done += IDS_PER_QUERY) {
		size_t asked = count - done < IDS_PER_QUERY ? count - done : IDS_PER_QUERY;
		struct sfit_fetched rows;

		tell_progress(visitor, (double)done / count);
		ok = sfit_fetch_ids(accounting, filter, ids + done, asked, &rows, why);
		for (size_t i = 0; ok && i < rows.count; i++) {
			struct sfit_attempt found;

			sfit_row_read(rows.row[i], &accounting->gpu_tres, &found);
			sfit_row_read_steps(rows.row[i], &accounting->gpu_tres, &found);
			// For 1+0 and 5+1, slurmdbd also sends 1+1 and 5+0.
			if (is_wanted(filter, rows.row[i]) && sfit_filter_picks(filter, &found) &&
			    is_named(rows.row[i], &found, ids + done, asked))
				ok = visit(visitor, &found, why);
		}
		sfit_fetched_free(&rows);
	}
	return ok;
}
