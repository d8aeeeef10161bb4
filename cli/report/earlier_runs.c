// SPDX-License-Identifier: GPL-2.0-or-later
// slurmdbd can neither find a kind nor limit its answer. It has an index by owner and end, so the
// owner's jobs are read from the latest back, until there are enough.
#include "cli/report/earlier_runs.h"

#include "cli/output/progress.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>

// About 25 ms of reading. After that, ask only for the job names seen in these kinds.
#define ROWS_PER_STAGE 800
#define RARE_KIND_REACH 32
#define MOST_NAMES 50
#define MOST_OWNERS 50
#define MOST_LOOKED_UP 950

static int order_of(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int64_t group_without_kind(const struct sfit_attempt *job)
{
	return *job->kind.name ? 0 : job->array_id ? job->array_id : job->raw_id;
}

// The components of a heterogeneous job share a name, but not a request.
static int64_t component_of(const struct sfit_attempt *job)
{
	return job->het_id ? (int64_t)job->het_offset : -1;
}

int sfit_earlier_compare(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	int order = order_of(a->uid, b->uid);

	order = order ? order : strcmp(a->kind.name, b->kind.name);
	order = order ? order : order_of(group_without_kind(a), group_without_kind(b));
	order = order ? order : order_of(component_of(a), component_of(b));
	return order ? order : strcmp(a->cluster, b->cluster);
}

int sfit_compare_ends(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return a->end != b->end ? order_of(a->end, b->end) : sfit_attempt_compare(a, b);
}

static int compare_jobs(const void *left, const void *right)
{
	const struct sfit_attempt *a = *(struct sfit_attempt *const *)left;
	const struct sfit_attempt *b = *(struct sfit_attempt *const *)right;
	int order = sfit_earlier_compare(a, b);

	order = order ? order : sfit_compare_ends(b, a);
	// Of two copies of one attempt, put the one with steps first: only the first is kept.
	return order ? order : b->has_steps - a->has_steps;
}

bool sfit_earlier_among(struct sfit_earlier *runs, const struct sfit_selection *given)
{
	const struct sfit_selection *parts[] = {given, &runs->found};
	size_t count = 0;

	free(runs->job);
	runs->count = 0;
	runs->job = calloc(given->count + runs->found.count + 1, sizeof(struct sfit_attempt *));
	if (!runs->job)
		return false;
	for (size_t part = 0; part < SFIT_COUNT(parts); part++) {
		for (size_t i = 0; i < parts[part]->count; i++) {
			if (sfit_run_ended(&parts[part]->job[i]->run))
				runs->job[count++] = parts[part]->job[i];
		}
	}
	qsort(runs->job, count, sizeof(struct sfit_attempt *), compare_jobs);
	for (size_t i = 0; i < count; i++) {
		if (!runs->count || sfit_compare_ends(runs->job[runs->count - 1], runs->job[i]))
			runs->job[runs->count++] = runs->job[i];
	}
	return true;
}

// The index of the first run of the job's kind, or runs->count if there is none.
static size_t find_kind(const struct sfit_earlier *runs, const struct sfit_attempt *job)
{
	size_t low = 0, high = runs->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (sfit_earlier_compare(runs->job[middle], job) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < runs->count && sfit_earlier_compare(runs->job[low], job) == 0 ? low
										   : runs->count;
}

size_t sfit_earlier_span(const struct sfit_earlier *runs, size_t first)
{
	size_t end = first;

	while (end < runs->count && sfit_earlier_compare(runs->job[first], runs->job[end]) == 0)
		end++;
	return end - first;
}

// Cancelled tasks are not counted, so that fifty of them do not hide the useful runs.
size_t sfit_earlier_latest(const struct sfit_earlier *runs, const struct sfit_attempt *job,
			   size_t *first)
{
	size_t end = *first = find_kind(runs, job);

	for (size_t counted = 0; counted < SFIT_EARLIER_RUNS && end < runs->count &&
				 sfit_earlier_compare(job, runs->job[end]) == 0;
	     end++)
		counted += sfit_run_is_evidence(&runs->job[end]->run);
	return end - *first;
}

struct search {
	struct sfit_earlier *runs; // of the given jobs
	struct sfit_accounting *accounting;
	struct sfit_filter filter;
	size_t *missing; // how many more runs are wanted, for the kind that starts at each index
	size_t kinds_left;
	size_t rows;
	time_t reached;
};

static bool take(const struct sfit_attempt *job, void *context)
{
	struct search *search = context;
	size_t kind = find_kind(search->runs, job);

	search->rows++;
	if (kind == search->runs->count || !sfit_run_ended(&job->run))
		return true;
	if (search->missing[kind] && sfit_run_is_evidence(&job->run) && !--search->missing[kind])
		search->kinds_left--;
	return sfit_selection_add(&search->runs->found, job);
}

static bool has_enough(time_t reached, void *context)
{
	struct search *search = context;

	search->reached = reached;
	return !search->kinds_left || search->rows >= ROWS_PER_STAGE;
}

static bool read_back_to(struct search *search, time_t start, time_t first_window,
			 struct sfit_text *why)
{
	const struct sfit_visitor visitor = {take, search, NULL, has_enough, first_window};

	if (start >= search->reached || has_enough(search->reached, search))
		return true;
	search->filter.start = start;
	search->filter.end = search->reached;
	return sfit_accounting_walk(search->accounting, &search->filter, SFIT_STEPS_NONE, &visitor,
				    why);
}

// False only if memory ran out.
static bool add_once(struct sfit_strings *strings, const char *word, size_t most)
{
	size_t count = 0;

	for (char *had = NULL; (had = argz_next(strings->argz, strings->length, had)); count++) {
		if (strcmp(had, word) == 0)
			return true;
	}
	return count >= most || argz_add(&strings->argz, &strings->length, word) == 0;
}

static bool add_names(struct search *search, struct sfit_attempt *const *jobs, size_t count)
{
	bool ok = true;

	for (size_t i = 0; ok && i < count; i++) {
		// Such a name would be taken for a glob, which slurmdbd cannot search for.
		if (search->missing[find_kind(search->runs, jobs[i])] &&
		    !strpbrk(jobs[i]->name, "*?["))
			ok = add_once(&search->filter.names, jobs[i]->name, MOST_NAMES);
	}
	return ok;
}

static bool choose_kinds(struct search *search)
{
	const struct sfit_earlier *runs = search->runs;
	struct sfit_filter *filter = &search->filter;
	const struct sfit_attempt *previous = NULL;
	size_t owners = 0;
	bool ok = (search->missing = calloc(runs->count, sizeof(*search->missing)));

	for (size_t at = 0; ok && at < runs->count; at += sfit_earlier_span(runs, at)) {
		const struct sfit_attempt *job = runs->job[at];

		if (!*job->kind.name && !job->array_id)
			continue;
		search->missing[at] = SFIT_EARLIER_RUNS;
		search->kinds_left++;
		ok = add_once(&filter->clusters, job->cluster, SIZE_MAX);
		if (ok && (!previous || previous->uid != job->uid) && ++owners <= MOST_OWNERS)
			ok = sfit_filter_add_uid(filter, job->uid, NULL);
		previous = job;
	}
	if (owners > MOST_OWNERS)
		filter->uids.length = 0;
	return ok;
}

static bool search_back(struct search *search, time_t start, struct sfit_text *why)
{
	const struct sfit_earlier *runs = search->runs;
	time_t end = search->reached, latest = 0;

	for (size_t i = 0; i < runs->count; i++)
		latest = runs->job[i]->end > latest ? runs->job[i]->end : latest;
	if (!start)
		start = latest > SFIT_KIND_SECONDS ? latest - SFIT_KIND_SECONDS : 1;

	// Many jobs may have ended just before these, so the windows start small there again.
	if (!read_back_to(search, latest < start ? start : latest + 1, 0, why) ||
	    !read_back_to(search, start, 0, why))
		return false;
	if (!search->kinds_left || search->reached <= start)
		return true;
	if (!add_names(search, runs->job, runs->count) ||
	    !add_names(search, runs->found.job, runs->found.count))
		return sfit_fail(why, "out of memory");
	search->rows = 0;
	// The kinds are rare and the owner has many jobs, so ask by name, in few wide windows.
	return !search->filter.names.length ||
	       read_back_to(search, start, RARE_KIND_REACH * (end - search->reached), why);
}

bool sfit_earlier_find(struct sfit_earlier *runs, struct sfit_accounting *accounting,
		       const struct sfit_selection *given, const struct sfit_filter *filter,
		       struct sfit_text *why)
{
	struct search search = {
		.runs = runs,
		.accounting = accounting,
		.filter.only_ended = true,
		.reached = sfit_filter_end(filter),
	};

	if (!sfit_earlier_among(runs, given))
		return sfit_fail(why, "out of memory");
	if (!runs->count)
		return true;

	sfit_progress_start();
	bool ok = (choose_kinds(&search) || sfit_fail(why, "out of memory")) &&
		  search_back(&search, filter->start, why) &&
		  (sfit_earlier_among(runs, given) || sfit_fail(why, "out of memory"));
	sfit_progress_stop();
	free(search.missing);
	sfit_filter_free(&search.filter);
	return ok;
}

// The latest of a kind's runs that seems serial, or NULL. Prefers a run whose steps are known.
static struct sfit_attempt *serial_run(struct sfit_attempt *const *jobs, size_t count)
{
	struct sfit_attempt *latest = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!sfit_run_was_measured(&jobs[i]->run) || !sfit_run_looks_serial(&jobs[i]->run))
			continue;
		if (jobs[i]->has_steps)
			return jobs[i];
		latest = latest ? latest : jobs[i];
	}
	return latest;
}

bool sfit_earlier_learn_tasks(struct sfit_earlier *runs, struct sfit_accounting *accounting,
			      struct sfit_text *why)
{
	struct sfit_attempt *wanted[MOST_LOOKED_UP];
	size_t count = 0;

	for (size_t at = 0, span; at < runs->count && count < MOST_LOOKED_UP; at += span) {
		struct sfit_attempt *job =
			serial_run(runs->job + at, span = sfit_earlier_span(runs, at));

		if (job && !job->has_steps)
			wanted[count++] = job;
	}
	if (!sfit_accounting_add_steps(accounting, wanted, count, why))
		return false;
	for (size_t at = 0, span; at < runs->count; at += span) {
		struct sfit_attempt *job =
			serial_run(runs->job + at, span = sfit_earlier_span(runs, at));

		for (size_t i = at; job && i < at + span; i++) {
			if (!runs->job[i]->has_steps)
				runs->job[i]->run.single_task = job->run.single_task;
		}
	}
	return true;
}

void sfit_earlier_free(struct sfit_earlier *runs)
{
	sfit_selection_free(&runs->found);
	free(runs->job);
}
