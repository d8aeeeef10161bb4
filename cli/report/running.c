// SPDX-License-Identifier: GPL-2.0-or-later
// Jobs that are still running, with the figures that the controller has of them.
#include "cli/report/notes.h"
#include "cli/report/selection.h"
#include "client/controller.h"
#include "client/job.h"
#include "common/measure/live.h"

#include <stdlib.h>
#include <string.h>

// A node report is parsed only when its job is filled in, since there may be very many.
struct line {
	uint32_t job_id;
	struct sfit_span text;
};

static int order_jobs(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return (a->raw_id > b->raw_id) - (a->raw_id < b->raw_id);
}

static int order_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return (a->job_id > b->job_id) - (a->job_id < b->job_id);
}

// By job ID, and ending with a line that has no text.
static const struct line *lines_of(const struct sfit_text *answer)
{
	const struct sfit_span whole = {answer->data, answer->length};
	size_t most = 1, count = 0;

	for (struct sfit_span rest = whole; rest.length; sfit_span_cut(&rest, '\n'))
		most++;

	struct line *lines = sfit_alloc(most, sizeof(*lines));
	for (struct sfit_span rest = whole; rest.length;) {
		const struct sfit_span text = sfit_span_cut(&rest, '\n');
		const char *id = memmem(text.start, text.length, " job=", strlen(" job="));

		if (id)
			lines[count++] = (struct line){
				(uint32_t)strtoul(id + strlen(" job="), NULL, 10), text};
	}
	qsort(lines, count, sizeof(*lines), order_lines);
	return lines;
}

static void take_record(struct sfit_attempt *job, const struct sfit_record *record, double sampled)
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
	job->record_so_far = sfit_keep(&line);
}

static void take_lines(struct sfit_attempt *job, const struct line *lines, size_t line_count)
{
	struct sfit_allocation allocation = {.cpus = job->run.cpus,
					     .memory = job->run.mem_allocated,
					     .suspended = job->suspended,
					     .start = (double)job->start};
	char **names = sfit_node_names(job->nodelist, &allocation.node_count);
	struct sfit_record record;
	size_t count = 0;
	double sampled;

	if (!names)
		return;
	allocation.node_names = (const char *const *)names;

	struct sfit_node_report *reports = calloc(line_count, sizeof(*reports));
	sfit_check_memory(reports);
	for (size_t i = 0; i < line_count; i++)
		count += sfit_node_report_parse(lines[i].text.start, lines[i].text.length,
						&reports[count], NULL) == SFIT_LINE_OK;
	sfit_check_memory(sfit_record_so_far(allocation, reports, count, &record, &sampled));
	if (record.node_count)
		take_record(job, &record, sampled);
	sfit_record_free(&record);
	sfit_node_names_free(names);
	free(reports);
}

void sfit_running_fetch(const struct sfit_jobs *jobs)
{
	struct sfit_jobs running = {0};
	sfit_auto_text answer = {0};

	for (size_t i = 0; i < jobs->count; i++) {
		if (jobs->job[i]->run.outcome == SFIT_RUNNING && sfit_ran_here(jobs->job[i]))
			sfit_jobs_add(&running, jobs->job[i]);
	}
	if (!running.count || !sfit_controller_answers())
		return;
	sfit_jobs_sort(&running, order_jobs);

	const struct sfit_attempt *first = running.job[0], *last = running.job[running.count - 1];
	const uint32_t owner =
		sfit_jobs_share(&running, sfit_same_user) ? first->uid : SFIT_NO_OWNER;

	// Of an answer that breaks off, the parts that came are whole.
	sfit_controller_call(SFIT_CALL_running,
			     sfit_string("%u %u %u", first->raw_id, last->raw_id, owner), &answer);
	sfit_check_memory(!answer.failed);

	const struct line *line = lines_of(&answer);
	for (size_t i = 0; i < running.count; i++) {
		size_t count = 0;

		while (line->text.start && line->job_id < running.job[i]->raw_id)
			line++;
		while (line[count].job_id == running.job[i]->raw_id)
			count++;
		if (count)
			take_lines(running.job[i], line, count);
	}
}
