// SPDX-License-Identifier: GPL-2.0-or-later
// slurmdbd can neither find a kind nor limit its answer. It has an index by owner and end, so the
// owner's jobs are read from the latest back, until there are enough.
#include "cli/report/earlier_runs.h"

#include "cli/output/progress.h"
#include "common/sizing/phrase.h"

#include <argz.h>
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

bool sfit_same_kind(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return sfit_earlier_compare(a, b) == 0;
}

int sfit_compare_ends(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return a->end != b->end ? order_of(a->end, b->end) : sfit_attempt_compare(a, b);
}

static int compare_runs(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	int order = sfit_earlier_compare(a, b);

	return order ? order : sfit_compare_ends(b, a);
}

void sfit_earlier_add(struct sfit_jobs *runs, const struct sfit_jobs *given)
{
	for (size_t i = 0; i < given->count; i++) {
		if (sfit_run_ended(&given->job[i]->run))
			sfit_jobs_add(runs, given->job[i]);
	}
	sfit_jobs_sort(runs, compare_runs);
}

// The index of the first run of the job's kind, or runs->count if there is none.
static size_t find_kind(const struct sfit_jobs *runs, const struct sfit_attempt *job)
{
	size_t low = 0, high = runs->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (sfit_earlier_compare(runs->job[middle], job) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < runs->count && sfit_same_kind(runs->job[low], job) ? low : runs->count;
}

struct sfit_jobs sfit_earlier_kind_at(const struct sfit_jobs *runs, size_t first)
{
	size_t end = first;

	while (end < runs->count && sfit_same_kind(runs->job[first], runs->job[end]))
		end++;
	return (struct sfit_jobs){runs->job + first, end - first, end - first};
}

void sfit_evidence_gather(struct sfit_jobs *evidence, const struct sfit_jobs *jobs,
			  const struct sfit_jobs *runs)
{
	struct sfit_attempt *subject = jobs->job[0];
	size_t next = runs ? find_kind(runs, subject) : 0, counted = 0;

	evidence->count = 0;
	for (size_t i = 0; i < jobs->count; i++) {
		if (sfit_compare_ends(subject, jobs->job[i]) < 0)
			subject = jobs->job[i];
	}
	for (size_t i = 0; i < jobs->count; i++) {
		if (jobs->job[i] != subject)
			sfit_jobs_add(evidence, jobs->job[i]);
	}
	for (; runs && next < runs->count && counted < SFIT_EARLIER_RUNS &&
	       sfit_same_kind(subject, runs->job[next]);
	     next++) {
		// Cancelled tasks are not counted, so that fifty of them do not hide the useful
		// runs.
		counted += sfit_run_is_evidence(&runs->job[next]->run);
		if (sfit_compare_ends(runs->job[next], subject))
			sfit_jobs_add(evidence, runs->job[next]);
	}
	sfit_jobs_sort(evidence, sfit_compare_ends);
	sfit_jobs_add(evidence, subject);
}

struct search {
	const struct sfit_jobs *runs; // of the given jobs
	struct sfit_jobs found;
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
	return sfit_jobs_add_copy(job, &search->found);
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

static void add_once(struct sfit_strings *strings, const char *word, size_t most)
{
	size_t count = 0;

	for (char *had = NULL; (had = argz_next(strings->argz, strings->length, had)); count++) {
		if (strcmp(had, word) == 0)
			return;
	}
	if (count < most)
		sfit_check_memory(argz_add(&strings->argz, &strings->length, word) == 0);
}

static void add_names(struct search *search, const struct sfit_jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++) {
		const struct sfit_attempt *job = jobs->job[i];

		// Such a name would be taken for a glob, which slurmdbd cannot search for.
		if (search->missing[find_kind(search->runs, job)] && !strpbrk(job->name, "*?["))
			add_once(&search->filter.names, job->name, MOST_NAMES);
	}
}

static void choose_kinds(struct search *search)
{
	const struct sfit_jobs *runs = search->runs;
	struct sfit_filter *filter = &search->filter;

	search->missing = sfit_alloc(runs->count, sizeof(*search->missing));
	for (size_t at = 0; at < runs->count; at += sfit_earlier_kind_at(runs, at).count) {
		const struct sfit_attempt *job = runs->job[at];

		if (!*job->kind.name && !job->array_id)
			continue;
		search->missing[at] = SFIT_EARLIER_RUNS;
		search->kinds_left++;
		add_once(&filter->clusters, job->cluster, SIZE_MAX);
		add_once(&filter->uids, sfit_say("%u", job->uid).text, MOST_OWNERS + 1);
	}
	if (argz_count(filter->uids.argz, filter->uids.length) > MOST_OWNERS)
		filter->uids.length = 0;
}

static bool search_back(struct search *search, time_t start, struct sfit_text *why)
{
	const struct sfit_jobs *runs = search->runs;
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
	add_names(search, runs);
	add_names(search, &search->found);
	search->rows = 0;
	// The kinds are rare and the owner has many jobs, so ask by name, in few wide windows.
	return !search->filter.names.length ||
	       read_back_to(search, start, RARE_KIND_REACH * (end - search->reached), why);
}

bool sfit_earlier_find(struct sfit_jobs *runs, struct sfit_accounting *accounting,
		       const struct sfit_jobs *given, const struct sfit_filter *filter,
		       struct sfit_text *why)
{
	struct search search = {
		.runs = runs,
		.accounting = accounting,
		.filter.only_ended = true,
		.reached = sfit_filter_end(filter),
	};

	sfit_earlier_add(runs, given);
	if (!runs->count)
		return true;
	choose_kinds(&search);
	sfit_progress_start();
	bool ok = search_back(&search, filter->start, why);
	sfit_progress_stop();
	// The given jobs come last, so that they are kept in place of copies without steps.
	sfit_earlier_add(&search.found, runs);
	*runs = search.found;
	sfit_filter_free(&search.filter);
	return ok;
}

static bool take_running(const struct sfit_attempt *job, void *context)
{
	struct search *search = context;

	return job->run.outcome != SFIT_RUNNING ||
	       find_kind(search->runs, job) == search->runs->count ||
	       sfit_jobs_add_copy(job, &search->found);
}

// Asks for all jobs that have not ended, since slurmdbd has no index for the state RUNNING.
bool sfit_earlier_find_running(struct sfit_jobs *running, struct sfit_accounting *accounting,
			       const struct sfit_jobs *runs, struct sfit_text *why)
{
	struct search search = {.runs = runs, .filter.only_unended = true};
	const struct sfit_visitor visitor = {.visit = take_running, .context = &search};

	choose_kinds(&search);

	const bool ok = !search.kinds_left ||
			sfit_visit_jobs(accounting, &search.filter, SFIT_STEPS_NONE, visitor, why);

	*running = search.found;
	sfit_jobs_sort(running, sfit_attempt_compare);
	sfit_running_fetch(running);
	sfit_filter_free(&search.filter);
	return ok;
}

// The latest of a kind's runs that seems serial, or NULL. Prefers a run whose steps are known.
static struct sfit_attempt *serial_run(const struct sfit_jobs *runs)
{
	struct sfit_attempt *latest = NULL;

	for (size_t i = 0; i < runs->count; i++) {
		if (!sfit_run_was_measured(&runs->job[i]->run) ||
		    !sfit_run_looks_serial(&runs->job[i]->run))
			continue;
		if (runs->job[i]->has_steps)
			return runs->job[i];
		latest = latest ? latest : runs->job[i];
	}
	return latest;
}

bool sfit_earlier_learn_tasks(const struct sfit_jobs *runs, struct sfit_accounting *accounting,
			      struct sfit_text *why)
{
	struct sfit_jobs wanted = {0}, kind;

	for (size_t at = 0; at < runs->count && wanted.count < MOST_LOOKED_UP; at += kind.count) {
		kind = sfit_earlier_kind_at(runs, at);

		struct sfit_attempt *job = serial_run(&kind);
		if (job && !job->has_steps)
			sfit_jobs_add(&wanted, job);
	}
	if (!sfit_accounting_add_steps(accounting, wanted.job, wanted.count, why))
		return false;
	for (size_t at = 0; at < runs->count; at += kind.count) {
		kind = sfit_earlier_kind_at(runs, at);

		const struct sfit_attempt *job = serial_run(&kind);
		for (size_t i = 0; job && i < kind.count; i++) {
			if (!kind.job[i]->has_steps)
				kind.job[i]->run.single_task = job->run.single_task;
		}
	}
	return true;
}
