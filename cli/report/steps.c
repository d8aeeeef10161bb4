// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/steps.h"

#include "cli/output/terminal.h"

#include <stdio.h>
#include <stdlib.h>

static int order_steps(const void *left, const void *right)
{
	const struct sfit_job_step *a = left, *b = right;
	const int by_start = (a->use.start > b->use.start) - (a->use.start < b->use.start);
	const int by_kind = !!isdigit(*a->use.id) - !!isdigit(*b->use.id);

	return by_kind ? by_kind : by_start ? by_start : strverscmp(a->use.id, b->use.id);
}

static bool is_step(const char *text, uint32_t step)
{
	uint32_t id;

	return text && sfit_step_id_read(text, &id) && id == step;
}

// Whether the command line names that step of the job.
static bool is_named(const struct sfit_named *named, const struct sfit_attempt *job,
		     const char *text)
{
	uint32_t step;

	for (size_t i = 0; i < named->count && sfit_step_id_read(text, &step); i++)
		if (sfit_jobid_matches(&named->id[i], job) && is_step(named->id[i].step, step))
			return true;
	return false;
}

static bool take_names(const struct sfit_attempt *found, void *context)
{
	struct sfit_attempt *job = context;

	if (sfit_attempt_compare(found, job) == 0) {
		job->step_names = found->step_names;
		job->step_name_count = found->step_name_count;
	}
	return true;
}

// For a job that was found by other means than its ID.
static bool fetch_names(struct sfit_attempt *job, struct sfit_accounting *accounting,
			struct sfit_text *why)
{
	const struct sfit_filter filter = {.all_clusters = !sfit_ran_here(job)};
	struct sfit_jobid id;

	return job->step_names || !sfit_jobid_read(job->id, &id) ||
	       sfit_accounting_find(accounting, &filter, &id, 1,
				    &(struct sfit_visitor){.visit = take_names, .context = job},
				    why);
}

bool sfit_job_steps_read(struct sfit_job_steps *steps, const struct sfit_steps *list,
			 const struct sfit_attempt *job, const struct sfit_named *named,
			 struct sfit_accounting *accounting, struct sfit_text *why)
{
	struct sfit_attempt with_names = *job;

	if (list->count && !fetch_names(&with_names, accounting, why))
		return false;
	steps->in_accounting = with_names.step_name_count;
	for (size_t i = 0; i < list->count; i++)
		steps->were_named |= is_named(named, job, list->step[i].id);
	for (const struct sfit_step_use *use = list->step; use < list->step + list->count; use++) {
		struct sfit_job_step step = {*use, sfit_string("%s.%s", job->id, use->id), ""};

		for (size_t i = 0; i < with_names.step_name_count; i++)
			if (is_step(use->id, with_names.step_names[i].id))
				step.name = with_names.step_names[i].name;
		if (!steps->were_named || is_named(named, job, use->id))
			steps->step[steps->count++] = step;
	}
	qsort(steps->step, steps->count, sizeof(*steps->step), order_steps);
	return true;
}

static double cpus_busy(const struct sfit_step_use *use)
{
	return use->cputime / sfit_positive(use->seconds);
}

void sfit_print_steps(const struct sfit_job_steps *steps, double limit)
{
	static const char *const headings[] = {"Start", "Time", "CPUs", "Busy", "Need"};
	struct sfit_grid grid = {0};

	if (!steps->count)
		return;
	sfit_grid_column(&grid, "Step", 0);
	sfit_grid_column(&grid, "Name", SCOLS_FL_TRUNC);
	for (size_t i = 0; i < SFIT_COUNT(headings); i++)
		sfit_grid_column(&grid, headings[i], SCOLS_FL_RIGHT);
	sfit_grid_column(&grid, "", SCOLS_FL_TRUNC);
	for (size_t i = 0; i < steps->count; i++) {
		const struct sfit_step_use *use = &steps->step[i].use;
		const struct sfit_phrase figures[] = {sfit_say_seconds(use->start),
						      sfit_say_seconds(use->seconds),
						      sfit_say_figure(SFIT_COLUMN_COUNT, use->cpus),
						      sfit_say_number(cpus_busy(use)),
						      sfit_say("%s%s", sfit_say_mib(use->need).text,
							       use->is_floor > 0 ? "+" : "")};

		sfit_grid_cell(&grid, steps->step[i].id, SFIT_PLAIN);
		sfit_grid_cell(&grid, sfit_shortened(steps->step[i].name), SFIT_PLAIN);
		for (size_t which = 0; which < SFIT_COUNT(figures); which++)
			sfit_grid_cell(&grid, figures[which].text, SFIT_PLAIN);
		if (use->oom > 0)
			sfit_grid_cell(&grid, "OOM kill", SFIT_BAD);
		else
			sfit_grid_bar(&grid, use->need / limit, SFIT_PLAIN);
	}
	putchar('\n');
	sfit_grid_print(&grid);
	if (!steps->were_named && steps->in_accounting > steps->count)
		sfit_print_line("These are %zu of %zu steps; the record keeps the largest and the "
				"longest.",
				steps->count, steps->in_accounting);
}

json_t *sfit_steps_json(const struct sfit_job_steps *steps)
{
	json_t *array = json_array();

	for (const struct sfit_job_step *step = steps->step; step < steps->step + steps->count;
	     step++) {
		const struct sfit_step_use *use = &step->use;

		sfit_json_append(
			array,
			json_pack("{s:s, s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o, s:o}", "id",
				  step->id, "name", sfit_json_text(step->name), "need",
				  sfit_json_figure(SFIT_COLUMN_MIB, use->need), "need_is_floor",
				  use->is_floor > 0, "oom",
				  sfit_json_figure(SFIT_COLUMN_COUNT, use->oom), "cpus",
				  sfit_json_figure(SFIT_COLUMN_COUNT, use->cpus), "cputime",
				  sfit_json_figure(SFIT_COLUMN_SECONDS, use->cputime), "cpu",
				  sfit_json_figure(SFIT_COLUMN_SHARE, cpus_busy(use) / use->cpus),
				  "start", sfit_json_figure(SFIT_COLUMN_SECONDS, use->start),
				  "elapsed", sfit_json_figure(SFIT_COLUMN_SECONDS, use->seconds)));
	}
	return array;
}
