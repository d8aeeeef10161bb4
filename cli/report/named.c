// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/named.h"

#include "cli/commands.h"
#include "cli/output/columns.h"
#include "cli/output/progress.h"

#include <argz.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool refuse(const char *word, struct sfit_text *why)
{
	const char *command = sfit_nearest_command(word);

	sfit_text_printf(why, "\"%s", sfit_escaped(word));
	if (command)
		return sfit_fail(why, "\" is not a command or a job; did you mean \"%s\"?",
				 command);
	return sfit_fail(why,
			 "\" is not a command, a job ID such as 123, 123_7 or 123+1, or a file "
			 "such as slurm-123.out; --name and --kind find jobs by name");
}

bool sfit_named_read(struct sfit_named *named, const struct sfit_strings *words,
		     struct sfit_text *why)
{
	named->id = sfit_alloc(argz_count(words->argz, words->length) + 1, sizeof(*named->id));
	for (char *word = NULL; (word = argz_next(words->argz, words->length, word));) {
		if (strcmp(word, "last") == 0)
			named->last = named->last ? named->last : &named->id[named->count++];
		else if (*word && !sfit_jobid_parse(word, &named->id[named->count++]))
			return refuse(word, why);
	}
	return true;
}

struct latest {
	struct sfit_jobid *id;
	time_t end;
};

static bool take_if_later(const struct sfit_attempt *job, void *context)
{
	struct latest *latest = context;
	uint32_t id = job->array_id ? job->array_id : job->het_id ? job->het_id : job->raw_id;

	if (sfit_run_ended(&job->run) &&
	    (job->end > latest->end || (job->end == latest->end && id > latest->id->id))) {
		latest->id->id = id;
		latest->end = job->end;
	}
	return true;
}

static bool has_found_one(time_t reached __attribute__((unused)), void *context)
{
	return ((const struct latest *)context)->end;
}

static bool find_last(struct sfit_jobid *id, struct sfit_accounting *accounting,
		      struct sfit_filter filter, struct sfit_text *why)
{
	struct latest latest = {.id = id};
	const struct sfit_visitor visitor = {take_if_later, &latest, NULL, has_found_one, 0};
	char uid[16];

	*id = (struct sfit_jobid){.array_task = SFIT_NO_INDEX, .het_offset = SFIT_NO_INDEX};
	if (!filter.uids.length)
		filter.uids = (struct sfit_strings){uid, sprintf(uid, "%u", getuid()) + 1U};
	if (!filter.start)
		filter.start = sfit_filter_end(&filter) - SFIT_KIND_SECONDS;
	filter.only_ended = true;
	return sfit_accounting_walk(accounting, &filter, SFIT_STEPS_NONE, &visitor, why);
}

// Of an array, only the one task that has the array's ID as its own.
static bool holds(const struct sfit_attempt *job, const struct sfit_jobid *id)
{
	if (id->array_task == SFIT_NO_INDEX && id->het_offset == SFIT_NO_INDEX)
		return job->raw_id == id->id;
	return sfit_jobid_matches(id, job);
}

// The last job with the ID that was submitted before that time, or NULL.
static const struct sfit_attempt *holder_before(const struct sfit_jobs *jobs,
						const struct sfit_jobid *id, time_t time)
{
	const struct sfit_attempt *latest = NULL;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sfit_attempt *job = jobs->job[i];

		if (holds(job, id) && job->submit < time &&
		    (!latest || job->submit > latest->submit))
			latest = job;
	}
	return latest;
}

// Job IDs wrap around. An ID on the command line means the latest job that had it.
static void drop_earlier_holders(struct sfit_named *named, struct sfit_jobs *jobs,
				 const struct sfit_jobid *id)
{
	const struct sfit_attempt *first = holder_before(jobs, id, INT64_MAX);
	const struct sfit_attempt *earlier = NULL;
	size_t kept = 0;

	while (first && (earlier = holder_before(jobs, id, first->submit)) &&
	       sfit_attempt_same_job(earlier, first))
		first = earlier;
	if (!earlier)
		return;
	if (earlier->uid == first->uid)
		named->reused_id =
			sfit_string("an earlier job had the ID %u too; -E %s shows that one\n",
				    id->id, sfit_say_date(first->submit).text);

	// The components of one job may be submitted a moment apart.
	time_t until = earlier->submit + (first->submit - earlier->submit) / 2;
	for (size_t i = 0; i < jobs->count; i++) {
		if (jobs->job[i]->submit > until || !sfit_jobid_matches(id, jobs->job[i]))
			jobs->job[kept++] = jobs->job[i];
	}
	jobs->count = kept;
}

bool sfit_named_select(struct sfit_named *named, struct sfit_jobs *jobs,
		       struct sfit_accounting *accounting, const struct sfit_filter *filter,
		       struct sfit_text *why)
{
	const struct sfit_visitor visitor = {
		.visit = sfit_jobs_add_copy, .context = jobs, .progress = sfit_progress_set};

	if (named->last && !find_last(named->last, accounting, *filter, why))
		return false;
	named->has_no_last = named->last && !named->last->id;
	if (named->has_no_last)
		*named->last = named->id[--named->count];

	sfit_progress_start();
	bool ok = sfit_accounting_find(accounting, filter, named->id, named->count, &visitor, why);
	sfit_progress_stop();
	sfit_jobs_sort(jobs, sfit_attempt_compare);
	for (size_t i = 0; i < named->count; i++)
		drop_earlier_holders(named, jobs, &named->id[i]);
	return ok;
}

static bool was_found(const struct sfit_jobid *id, const struct sfit_jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++) {
		if (sfit_jobid_matches(id, jobs->job[i]))
			return true;
	}
	return false;
}

bool sfit_named_check(const struct sfit_named *named, const struct sfit_jobs *jobs,
		      struct sfit_text *lines)
{
	struct sfit_text missing = {0};
	bool ok = !named->has_no_last;

	if (!ok)
		sfit_text_add(lines, "there is no last job: none has ended recently\n");
	for (const struct sfit_jobid *id = named->id; id < named->id + named->count; id++) {
		const char *job = sfit_jobid_format(id);

		if (was_found(id, jobs))
			continue;
		if (id->file)
			ok = sfit_fail(lines,
				       "cannot tell which job wrote \"%s\"; if it was job %s, run "
				       "\"sfit %s\"\n",
				       sfit_escaped(id->file), job, job);
		else
			ok = sfit_fail(&missing, "%s%s%s%s",
				       missing.length ? ", "
				       : id->step     ? "step "
						      : "job ",
				       job, id->step ? "." : "", id->step ? id->step : "");
	}
	if (named->reused_id)
		sfit_text_add(lines, named->reused_id);
	if (missing.length)
		sfit_text_printf(lines, "%s not found in accounting, or not recorded yet\n",
				 sfit_keep(&missing));
	return ok;
}
