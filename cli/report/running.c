// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/running.h"

#include "cli/report/notes.h"
#include "client/compat.h"
#include "client/controller.h"
#include "client/job.h"
#include "common/measure/live.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A node report is parsed only when its job is filled in, since there may be very many.
struct line {
	uint32_t job_id;
	struct sfit_span text;
};

struct answer {
	struct sfit_text text;
	struct line *line; // by job
	size_t count;
};

static bool runs_here(const struct sfit_attempt *job)
{
	return job->run.outcome == SFIT_RUNNING &&
	       strcmp(job->cluster, slurm_conf.cluster_name) == 0;
}

// With no jobs, the first comes after the last.
static struct sfit_search search_for(const struct sfit_selection *selection)
{
	struct sfit_search search = {.first_job = UINT32_MAX};

	for (size_t i = 0; i < selection->count; i++) {
		const struct sfit_attempt *job = selection->job[i];

		if (!runs_here(job))
			continue;
		search.owner =
			!search.last_job || search.owner == job->uid ? job->uid : SFIT_NO_OWNER;
		if (job->raw_id < search.first_job)
			search.first_job = job->raw_id;
		if (job->raw_id > search.last_job)
			search.last_job = job->raw_id;
	}
	return search;
}

static int by_job(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->job_id > b->job_id) - (a->job_id < b->job_id);
}

static bool index_lines(struct answer *answer)
{
	const struct sfit_span whole = {answer->text.data, answer->text.length};
	size_t count = 0;

	for (struct sfit_span rest = whole; rest.length; sfit_span_cut(&rest, '\n'))
		count++;
	if (!(answer->line = calloc(count + 1, sizeof(*answer->line))))
		return false;
	for (struct sfit_span rest = whole; rest.length;) {
		const struct sfit_span text = sfit_span_cut(&rest, '\n');
		const char *id = memmem(text.start, text.length, " job=", strlen(" job="));

		if (id)
			answer->line[answer->count++] = (struct line){
				(uint32_t)strtoul(id + strlen(" job="), NULL, 10), text};
	}
	qsort(answer->line, answer->count, sizeof(*answer->line), by_job);
	return true;
}

static bool take_record(struct sfit_attempt *job, const struct sfit_record *record, double sampled)
{
	struct sfit_run *run = &job->run;
	struct sfit_text line = {0};

	sfit_run_take_record(run, record);
	run->source = SFIT_SOURCE_LIVE;
	run->elapsed = job->elapsed;
	run->age = fmax(round((double)time(NULL) - sampled), 0);
	run->seconds_to_limit = sfit_seconds_to_limit(run, &record->curves);
	job->accuracy = record->accuracy;
	sfit_record_format(record, &line);
	return (job->record_so_far = sfit_text_take(&line));
}

static bool take_reports(struct sfit_attempt *job, const struct sfit_node_report *reports,
			 size_t count)
{
	struct sfit_allocation allocation = {.cpus = job->run.cpus,
					     .memory = job->run.mem_allocated,
					     .suspended = job->suspended,
					     .start = (double)job->start};
	char **names = sfit_node_names(job->nodelist, &allocation.node_count);
	struct sfit_record record;
	double sampled;

	if (!names)
		return true;
	allocation.node_names = (const char *const *)names;

	const bool ok = sfit_record_so_far(allocation, reports, count, &record, &sampled) &&
			(!record.node_count || take_record(job, &record, sampled));
	sfit_record_free(&record);
	sfit_node_names_free(names);
	return ok;
}

static bool fill_in(struct sfit_attempt *job, const struct answer *answer)
{
	const struct line *first = bsearch(&(struct line){.job_id = job->raw_id}, answer->line,
					   answer->count, sizeof(*first), by_job);
	const struct line *end = first;
	size_t count = 0;

	if (!first)
		return true;
	while (first > answer->line && first[-1].job_id == job->raw_id)
		first--;
	while (end < answer->line + answer->count && end->job_id == job->raw_id)
		end++;

	struct sfit_node_report *reports = calloc((size_t)(end - first) + 1, sizeof(*reports));
	for (; reports && first < end; first++)
		count += sfit_node_report_parse(first->text.start, first->text.length,
						&reports[count], NULL) == SFIT_LINE_OK;

	const bool ok = reports && take_reports(job, reports, count);
	free(reports);
	return ok;
}

bool sfit_running_fetch(struct sfit_selection *selection)
{
	const struct sfit_search search = search_for(selection);
	char question[64];
	struct answer answer = {0};

	if (search.first_job > search.last_job || !sfit_controller_answers())
		return true;
	snprintf(question, sizeof(question), "%u %u %u", search.first_job, search.last_job,
		 search.owner);
	// Of an answer that breaks off, the parts that came are whole.
	sfit_controller_call(SFIT_CALL_running, question, &answer.text);

	bool ok = !answer.text.failed && index_lines(&answer);
	for (size_t i = 0; ok && i < selection->count; i++)
		ok = !runs_here(selection->job[i]) || fill_in(selection->job[i], &answer);
	sfit_text_free(&answer.text);
	free(answer.line);
	return ok;
}
