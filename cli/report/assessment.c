// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/assessment.h"

#include "cli/report/job_columns.h"
#include "cli/report/remarks.h"

#include <stdlib.h>

#define SLURMS_FIGURES                                                                             \
	"Figures marked ~ are Slurm's own, which can miss a spike in memory or count file cache."

const struct sfit_summary_figure sfit_summary_figures[SFIT_SUMMARY_FIGURES] = {
	{"CPU use", SFIT_COLUMN_SHARE, SFIT_SCALE_SHARE},
	{"Memory need", SFIT_COLUMN_MIB, SFIT_SCALE_MIB},
	{"Run time", SFIT_COLUMN_SECONDS, SFIT_SCALE_SECONDS},
};

static bool same_fits(const struct sfit_advice *a, const struct sfit_advice *b)
{
	return a->cpus.fit == b->cpus.fit && a->mem.fit == b->mem.fit &&
	       a->time.fit == b->time.fit && a->gpus.fit == b->gpus.fit && a->tmp.fit == b->tmp.fit;
}

// The verdict begins with `subject`, unless it is true only of the jobs and their earlier runs
// together.
static bool advise(struct sfit_assessment *assessment, const char *subject,
		   const struct sfit_attempt *const *jobs, size_t count,
		   const struct sfit_earlier *earlier, struct sfit_site *site)
{
	struct sfit_evidence *evidence = &assessment->evidence;
	struct sfit_advice *advice = &assessment->advice;

	if (!sfit_evidence_gather(evidence, jobs, count, NULL))
		return false;

	struct sfit_advice alone = sfit_evidence_advise(evidence, site);
	if (!sfit_evidence_gather(evidence, jobs, count, earlier))
		return false;
	*advice = sfit_evidence_advise(evidence, site);
	sfit_say_verdict(&assessment->verdict,
			 same_fits(&alone, advice) ? subject : "Runs of this kind", advice);
	assessment->charge =
		advice->cpus.amount || advice->mem.amount
			? sfit_site_charge(site, sfit_evidence_subject(evidence), advice)
			: (struct sfit_charge){NAN, NAN};
	return true;
}

static void note_advice(struct sfit_assessment *assessment, const struct sfit_attempt *const *jobs,
			size_t count)
{
	const struct sfit_charge charge = assessment->charge;

	sfit_remark_on_evidence(&assessment->notes, &assessment->evidence, &assessment->advice,
				jobs, count);
	sfit_note_advice(&assessment->notes, &assessment->advice);
	if (charge.after < charge.before)
		sfit_notes_add(
			&assessment->notes, "billing",
			"The advised request would be charged %s less: %.0f billing units an "
			"hour, not %.0f.",
			sfit_say_share(1 - charge.after / charge.before).text, charge.after,
			charge.before);
}

static void note_source(struct sfit_notes *notes, const struct sfit_attempt *job,
			const char *problem)
{
	if (job->run.source == SFIT_SOURCE_JS1)
		sfit_notes_add(notes, "js1",
			       "The figures come from a JS1 record, which does not say whether a "
			       "short spike in memory could have been missed.");
	else if (job->record_status == SFIT_LINE_OK)
		return;
	else if (job->record_status == SFIT_LINE_DAMAGED)
		sfit_notes_add(notes, "damaged-record",
			       "The job's record is damaged (%s). " SLURMS_FIGURES, problem);
	else if (job->record_status == SFIT_LINE_NEWER)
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

static void note_limits(struct sfit_notes *notes, const struct sfit_run *run)
{
	if (sfit_run_lacked_memory(run))
		sfit_notes_add(notes, "out-of-memory",
			       "A process of the job has been killed for lack of memory.");
	else if (sfit_run_nears_memory_limit(run))
		sfit_notes_add(notes, "near-memory-limit",
			       "The job has needed %s of its %s. If it needs more than that, it "
			       "may be killed.",
			       sfit_say_mib(run->need).text, sfit_say_mib(run->limit).text);
	if (sfit_run_nears_time_limit(run))
		sfit_notes_add(notes, "near-time-limit", "The job has %s left of its time limit.",
			       sfit_say_seconds(fmax(run->time_limit - run->elapsed, 0)).text);
}

static void assess_running(struct sfit_assessment *assessment, const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	struct sfit_notes *notes = &assessment->notes;
	const bool memory = sfit_run_nears_memory_limit(run), time = sfit_run_nears_time_limit(run);

	assessment->advice = sfit_running_fits(run);
	sfit_text_add(&assessment->verdict, "This job is still running");
	if (memory || time)
		sfit_text_printf(&assessment->verdict, ", and is near its %s",
				 !time	   ? "memory limit"
				 : !memory ? "time limit"
					   : "limits of memory and time");
	sfit_text_add(&assessment->verdict, ".");
	note_limits(notes, run);
	if (run->source != SFIT_SOURCE_LIVE) {
		sfit_notes_add(notes, "running",
			       "Its use so far is shown to its owner and to operators, on its own "
			       "cluster, once its nodes have sent it: usually within a minute. "
			       "Until then there are only Slurm's own figures, marked ~, for the "
			       "steps that have finished.");
		return;
	}
	sfit_note_gpus(notes, run, &assessment->nodes.named);
	sfit_note_trends(notes, run, &assessment->nodes.record.curves);
	sfit_note_scratch(notes, run);
	if (run->silent_nodes)
		sfit_notes_add(notes, "silent-nodes",
			       "%u of %u nodes have sent no figures: they have run no step, or "
			       "are waiting to send them.",
			       run->silent_nodes, run->nodes);
	sfit_notes_add(notes, "running", "These are its figures so far, as of %s ago.",
		       sfit_say_seconds(run->age).text);
}

static bool assess_unended(struct sfit_assessment *assessment, const struct sfit_attempt *job)
{
	if (job->run.outcome == SFIT_NOT_STARTED) {
		sfit_text_add(
			&assessment->verdict,
			job->end
				? "This job never ran."
				: "Not recorded yet: accounting has this job as waiting to start.");
		return true;
	}
	if (!sfit_job_nodes_read(&assessment->nodes, job, NULL))
		return false;
	assess_running(assessment, job);
	return true;
}

bool sfit_assess_job(struct sfit_assessment *assessment, const struct sfit_attempt *job,
		     const struct sfit_earlier *earlier, struct sfit_site *site)
{
	const struct sfit_run *run = &job->run;
	struct sfit_text problem = {0};
	struct sfit_text escaped = {0};

	if (!sfit_run_ended(run))
		return assess_unended(assessment, job) && !assessment->verdict.failed;

	if (!advise(assessment, "This job", &job, 1, earlier, site))
		return false;

	bool ok = sfit_job_nodes_read(&assessment->nodes, job, &problem);
	sfit_text_add_escaped(&escaped, sfit_text_str(&problem));
	note_source(&assessment->notes, job, sfit_text_str(&escaped));
	sfit_note_run(&assessment->notes, run, &assessment->nodes.named);
	sfit_note_trends(&assessment->notes, run, &assessment->nodes.record.curves);
	if (sfit_known(job->steps.gpu_share) &&
	    !sfit_known(fmax(run->recorded.gpu, run->recorded.gpu_held)))
		sfit_notes_add(&assessment->notes, "gpu-peaks",
			       "The GPU figures are the highest that Slurm saw for one task, not "
			       "averages.");
	note_advice(assessment, &job, 1);
	sfit_text_free(&problem);
	sfit_text_free(&escaped);
	return ok && !assessment->verdict.failed;
}

double sfit_summary_value(const struct sfit_summary *summary, const struct sfit_attempt *job,
			  size_t figure)
{
	// After an OOM kill, memory and time show only a lower bound.
	if (figure != SFIT_SUMMARY_CPU && sfit_run_lacked_memory(&job->run))
		return NAN;
	if (figure == SFIT_SUMMARY_ELAPSED)
		return job->run.outcome == SFIT_TIMED_OUT ? NAN : job->run.elapsed;
	// Slurm's own figures measure something else, and would stand out for no reason.
	if (summary->any_measured && !sfit_run_was_measured(&job->run))
		return NAN;
	return figure == SFIT_SUMMARY_CPU ? sfit_run_core_share(&job->run) : job->run.most_need;
}

static void collect_ended(struct sfit_summary *summary, const struct sfit_attempt *const *jobs,
			  size_t count)
{
	summary->is_array = jobs[0]->array_id && jobs[0]->array_id == jobs[count - 1]->array_id;
	summary->noun = summary->is_array ? "task" : "run";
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

static bool summarise(struct sfit_summary *summary)
{
	double *values = calloc(summary->count, sizeof(*values));

	if (!values)
		return false;
	for (size_t figure = 0; figure < SFIT_SUMMARY_FIGURES; figure++) {
		for (size_t i = 0; i < summary->count; i++)
			values[i] = sfit_summary_value(summary, summary->ended[i], figure);
		summary->of[figure] = sfit_distribution_of(values, summary->count,
							   sfit_summary_figures[figure].scale);
	}
	free(values);
	return true;
}

bool sfit_assess_runs(struct sfit_assessment *assessment, const struct sfit_attempt *const *jobs,
		      size_t count, const struct sfit_earlier *earlier, struct sfit_site *site)
{
	struct sfit_summary *summary = &assessment->summary;

	summary->ended = calloc(count, sizeof(struct sfit_attempt *));
	if (!summary->ended)
		return false;
	collect_ended(summary, jobs, count);
	if (!summary->count)
		return true;
	if (!summarise(summary) ||
	    !advise(assessment, summary->is_array ? "This array" : "These runs", summary->ended,
		    summary->count, earlier, site))
		return false;
	sfit_remark_on_runs(&assessment->notes, summary->ended, summary->count, summary->noun);
	note_advice(assessment, summary->ended, summary->count);
	return !summary->is_array || sfit_reruns_find(&assessment->reruns, summary->ended,
						      summary->count, &assessment->advice, site);
}

void sfit_assessment_free(struct sfit_assessment *assessment)
{
	sfit_text_free(&assessment->verdict);
	sfit_evidence_free(&assessment->evidence);
	sfit_reruns_free(&assessment->reruns);
	sfit_notes_free(&assessment->notes);
	sfit_job_nodes_free(&assessment->nodes);
	free(assessment->summary.ended);
}
