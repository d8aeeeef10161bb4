// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/assessment.h"

#include "cli/report/job_columns.h"

#include <stdlib.h>

#define MOST_NAMED 8
#define SLURMS_FIGURES                                                                             \
	"Figures marked ~ are Slurm's own, which can miss a spike in memory or count file cache."

const struct sfit_summary_figure sfit_summary_figures[SFIT_SUMMARY_FIGURES] = {
	{"CPU use", SFIT_COLUMN_SHARE, SFIT_SCALE_SHARE},
	{"Memory need", SFIT_COLUMN_MIB, SFIT_SCALE_MIB},
	{"Run time", SFIT_COLUMN_SECONDS, SFIT_SCALE_SECONDS},
};

static void advise(struct sfit_assessment *assessment, const char *subject,
		   const struct sfit_run *const *runs, size_t count, const struct sfit_site *site)
{
	assessment->advice = site->policy ? sfit_advise_within(site->policy, site->owner, runs,
							       count, SFIT_USUAL_MARGIN)
					  : sfit_advise(runs, count, false, SFIT_USUAL_MARGIN);
	sfit_say_verdict(&assessment->verdict, subject, &assessment->advice);
}

static void note_source(struct sfit_notes *notes, const struct sfit_attempt *job,
			const char *problem)
{
	if (job->run.source == SFIT_SOURCE_JS1)
		sfit_notes_add(notes, "js1",
			       "The figures come from a JS1 record, which does not say whether a "
			       "short spike in memory could have been missed.");
	else if (job->record_status == SFIT_RECORD_OK)
		return;
	else if (job->record_status == SFIT_RECORD_DAMAGED)
		sfit_notes_add(notes, "damaged-record",
			       "The job's record is damaged (%s). " SLURMS_FIGURES, problem);
	else if (job->record_status == SFIT_RECORD_NEWER)
		sfit_notes_add(notes, "newer-record",
			       "The job's record is from a newer sfit: upgrade this one to read "
			       "it. " SLURMS_FIGURES);
	else if (sfit_record_is_due(job))
		sfit_notes_add(notes, "not-recorded-yet",
			       "Not recorded yet: the job has only just ended, so try again in a "
			       "moment. " SLURMS_FIGURES);
	else
		sfit_notes_add(notes, "no-record",
			       "The job has no record; it may be from before sfit was "
			       "installed. " SLURMS_FIGURES);
}

static void assess_unended(struct sfit_assessment *assessment, const struct sfit_attempt *job)
{
	if (job->run.outcome == SFIT_NOT_STARTED) {
		sfit_text_add(
			&assessment->verdict,
			job->end
				? "This job never ran."
				: "Not recorded yet: accounting has this job as waiting to start.");
		return;
	}
	sfit_text_add(&assessment->verdict,
		      "Not recorded yet: accounting has this job as still running.");
	sfit_notes_add(&assessment->notes, "running",
		       "Until it ends there are only Slurm's own figures, marked ~, for the steps "
		       "that have finished. \"sstat -a %u\" shows the others.",
		       job->raw_id);
}

bool sfit_assess_job(struct sfit_assessment *assessment, const struct sfit_attempt *job,
		     const struct sfit_site *site)
{
	const struct sfit_run *run = &job->run;
	struct sfit_text problem = {0};
	struct sfit_text escaped = {0};

	if (!sfit_run_ended(run)) {
		assess_unended(assessment, job);
		return !assessment->verdict.failed;
	}

	bool ok = sfit_job_nodes_read(&assessment->nodes, job, &problem);
	sfit_text_add_escaped(&escaped, sfit_text_str(&problem));
	advise(assessment, "This job", &run, 1, site);
	note_source(&assessment->notes, job, sfit_text_str(&escaped));
	sfit_note_run(&assessment->notes, run, &assessment->nodes.named);
	if (sfit_known(job->steps.gpu_share))
		sfit_notes_add(&assessment->notes, "gpu-peaks",
			       "The GPU figures are the highest that Slurm saw for one task, not "
			       "averages.");
	sfit_note_advice(&assessment->notes, &assessment->advice);
	sfit_text_free(&problem);
	sfit_text_free(&escaped);
	return ok && !assessment->verdict.failed;
}

double sfit_summary_value(const struct sfit_summary *summary, const struct sfit_attempt *job,
			  size_t figure)
{
	if (figure == SFIT_SUMMARY_ELAPSED)
		return job->run.elapsed;
	// Slurm's own figures measure something else, and would stand out for no reason.
	if (summary->any_measured && !sfit_run_was_measured(&job->run))
		return NAN;
	return figure == SFIT_SUMMARY_CPU ? sfit_run_core_share(&job->run) : job->run.most_need;
}

static void collect_ended(struct sfit_summary *summary, const struct sfit_attempt *const *jobs,
			  size_t count)
{
	bool one_array = jobs[0]->array_id && jobs[0]->array_id == jobs[count - 1]->array_id;

	summary->noun = one_array ? "task" : "run";
	summary->count = 0;
	for (size_t i = 0; i < count; i++) {
		bool was_started_over = jobs[i]->run.outcome == SFIT_CUT_SHORT && i + 1 < count &&
					sfit_attempt_same_job(jobs[i], jobs[i + 1]);

		if (!sfit_run_ended(&jobs[i]->run) || was_started_over)
			continue;
		summary->ended[summary->count++] = jobs[i];
		summary->any_measured |= sfit_run_was_measured(&jobs[i]->run);
	}
}

static bool timed_out(const struct sfit_run *run)
{
	return run->outcome == SFIT_TIMED_OUT;
}

static bool was_cut_short(const struct sfit_run *run)
{
	return run->outcome == SFIT_CUT_SHORT && !sfit_run_lacked_memory(run);
}

static bool has_no_record(const struct sfit_run *run)
{
	return !sfit_run_was_measured(run);
}

static void note_which(struct sfit_assessment *assessment, const char *code, const char *what,
		       bool (*applies)(const struct sfit_run *))
{
	const struct sfit_summary *summary = &assessment->summary;
	struct sfit_text ids = {0};
	size_t count = 0;

	for (size_t i = 0; i < summary->count; i++) {
		if (applies(&summary->ended[i]->run) && ++count <= MOST_NAMED)
			sfit_text_printf(&ids, "%s%s", count > 1 ? ", " : "",
					 summary->ended[i]->id);
	}
	if (count > MOST_NAMED)
		sfit_text_printf(&ids, " and %zu more", count - MOST_NAMED);
	if (count)
		sfit_notes_add(&assessment->notes, code, "%s %s: %s.",
			       sfit_say_count(count, summary->noun).text, what,
			       sfit_text_str(&ids));
	sfit_text_free(&ids);
}

static void note_runs(struct sfit_assessment *assessment)
{
	note_which(assessment, "out-of-memory", "ran out of memory", sfit_run_lacked_memory);
	note_which(assessment, "timed-out", "ran out of time", timed_out);
	note_which(assessment, "unfinished", "did not complete", was_cut_short);
	note_which(assessment, "cache-in-use", "needed the file cache too",
		   sfit_run_used_its_cache);
	note_which(assessment, "serial", "would have fitted on one core", sfit_run_looks_serial);
	note_which(assessment, "too-many-threads", "had more threads than CPUs",
		   sfit_run_lacked_cpus);
	if (assessment->summary.any_measured)
		note_which(assessment, "no-record",
			   "left out of CPU and memory for lack of a record", has_no_record);
	else
		sfit_notes_add(&assessment->notes, "no-record",
			       "None has a record. The figures are Slurm's own, which can miss a "
			       "spike in memory or count file cache.");
	sfit_note_advice(&assessment->notes, &assessment->advice);
}

static bool summarise(struct sfit_assessment *assessment, const struct sfit_site *site)
{
	struct sfit_summary *summary = &assessment->summary;
	const struct sfit_run **runs = calloc(summary->count, sizeof(struct sfit_run *));
	double *values = calloc(summary->count, sizeof(*values));
	bool ok = runs && values;

	for (size_t i = 0; ok && i < summary->count; i++)
		runs[i] = &summary->ended[i]->run;
	for (size_t figure = 0; ok && figure < SFIT_SUMMARY_FIGURES; figure++) {
		for (size_t i = 0; i < summary->count; i++)
			values[i] = sfit_summary_value(summary, summary->ended[i], figure);
		summary->of[figure] = sfit_distribution_of(values, summary->count,
							   sfit_summary_figures[figure].scale);
	}
	if (ok) {
		advise(assessment, *summary->noun == 't' ? "This array" : "These runs", runs,
		       summary->count, site);
		note_runs(assessment);
	}
	free(runs);
	free(values);
	return ok;
}

bool sfit_assess_runs(struct sfit_assessment *assessment, const struct sfit_attempt *const *jobs,
		      size_t count, const struct sfit_site *site)
{
	struct sfit_summary *summary = &assessment->summary;

	summary->ended = calloc(count, sizeof(struct sfit_attempt *));
	if (!summary->ended)
		return false;
	collect_ended(summary, jobs, count);
	return !summary->count || summarise(assessment, site);
}

void sfit_assessment_free(struct sfit_assessment *assessment)
{
	sfit_text_free(&assessment->verdict);
	sfit_notes_free(&assessment->notes);
	sfit_job_nodes_free(&assessment->nodes);
	free(assessment->summary.ended);
}
