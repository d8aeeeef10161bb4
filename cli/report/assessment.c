// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/assessment.h"

#include "cli/report/job_columns.h"

#define SLURMS_FIGURES                                                                             \
	"Figures marked ~ are Slurm's own, which can miss a spike in memory or count file cache."

static bool same_fits(const struct sfit_advice *a, const struct sfit_advice *b)
{
	return a->cpus.fit == b->cpus.fit && a->mem.fit == b->mem.fit &&
	       a->time.fit == b->time.fit && a->gpus.fit == b->gpus.fit && a->tmp.fit == b->tmp.fit;
}

// Says what else to change, if srun's own options stand in the way of the advice.
static void note_named(struct sfit_assessment *assessment)
{
	const struct sfit_jobs *evidence = &assessment->evidence;
	double mib = NAN, need = NAN, cpus = NAN;

	for (size_t i = 0; i < evidence->count; i++) {
		mib = fmax(mib, evidence->job[i]->run.recorded.step_mem);
		need = fmax(need, evidence->job[i]->run.most_need);
		cpus = fmax(cpus, evidence->job[i]->run.recorded.step_cpus);
	}
	if (assessment->advice.mem.fit == SFIT_TOO_MUCH && mib > need)
		sfit_notes_add(
			&assessment->notes, "step-memory",
			"Steps named %s of memory on srun's command line, and would not start "
			"in a job with less. To go lower, change srun's option too.",
			sfit_say_mib(mib).text);
	if (assessment->advice.mem.fit == SFIT_TOO_LITTLE && mib > 0)
		sfit_notes_add(&assessment->notes, "step-memory",
			       "Steps named memory on srun's command line. That is their limit, "
			       "whatever the job has, so raise srun's option too.");
	if (assessment->advice.cpus.fit == SFIT_TOO_MUCH && !assessment->advice.cpus.amount &&
	    cpus > 1)
		sfit_notes_add(&assessment->notes, "step-cpus",
			       "A step named %.0f CPUs on srun's command line. To ask for fewer, "
			       "change srun's --cpus-per-task too.",
			       cpus);
}

// The verdict begins with `subject`, unless it is true only of the jobs and their earlier runs
// together.
static void advise(struct sfit_assessment *assessment, const char *subject,
		   const struct sfit_jobs *jobs, const struct sfit_jobs *shown,
		   const struct sfit_jobs *runs, const struct sfit_site *site)
{
	struct sfit_jobs *evidence = &assessment->evidence;
	struct sfit_advice *advice = &assessment->advice;
	const struct sfit_saving *saving = &assessment->saving;

	sfit_evidence_gather(evidence, jobs, NULL);

	const struct sfit_advice alone = sfit_site_advise(
		&(struct sfit_site){.accounting = site->accounting, .margin = site->margin},
		evidence);
	sfit_evidence_gather(evidence, jobs, runs);
	*advice = sfit_site_advise(site, evidence);
	sfit_say_verdict(&assessment->verdict,
			 same_fits(&alone, advice) ? subject : "Runs of this kind", advice);
	sfit_remark_on_evidence(assessment, shown);
	sfit_remark_on_unended(assessment, &site->running);
	sfit_note_advice(&assessment->notes, advice);
	note_named(assessment);
	if (advice->cpus.amount || advice->mem.amount)
		assessment->saving =
			sfit_saving_of(site, evidence->job[evidence->count - 1], advice);
	if (saving->after.billing < saving->before.billing)
		sfit_notes_add(
			&assessment->notes, "billing",
			"The advised request would be charged %s less: %.0f billing units an "
			"hour, not %.0f.",
			sfit_say_share(1 - saving->after.billing / saving->before.billing).text,
			saving->after.billing, saving->before.billing);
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
	sfit_note_loan(notes, run);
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

void sfit_assess_job(struct sfit_assessment *assessment, const struct sfit_jobs *attempts,
		     const struct sfit_jobs *runs, const struct sfit_site *site)
{
	struct sfit_attempt *job = attempts->job[attempts->count - 1];
	const struct sfit_run *run = &job->run;
	struct sfit_notes *notes = &assessment->notes;

	sfit_remark_on_attempts(notes, attempts);
	if (run->outcome == SFIT_NOT_STARTED) {
		sfit_text_add(
			&assessment->verdict,
			job->end
				? "This job never ran."
				: "Not recorded yet: accounting has this job as waiting to start.");
		return;
	}
	sfit_job_nodes_read(&assessment->nodes, job);
	if (!sfit_run_ended(run)) {
		assess_running(assessment, job);
		return;
	}
	note_source(notes, job, assessment->nodes.problem);
	sfit_note_run(notes, run, &assessment->nodes.named);
	sfit_note_trends(notes, run, &assessment->nodes.record.curves);
	if (sfit_known(job->steps.gpu_share) &&
	    !sfit_known(fmax(run->recorded.gpu, run->recorded.gpu_held)))
		sfit_notes_add(notes, "gpu-peaks",
			       "The GPU figures are the highest that Slurm saw for one task, not "
			       "averages.");
	advise(assessment, "This job", &(struct sfit_jobs){&job, 1, 1}, attempts, runs, site);
}

static bool is_to_come(const struct sfit_run *run)
{
	return !sfit_run_ended(run);
}

void sfit_assess_runs(struct sfit_assessment *assessment, const struct sfit_jobs *jobs,
		      const struct sfit_jobs *runs, const struct sfit_site *site)
{
	struct sfit_summary *summary = &assessment->summary;

	sfit_summarise(summary, jobs);
	if (!summary->ended.count)
		return;
	sfit_remark_on_runs(assessment, jobs);
	advise(assessment, summary->is_array ? "This array" : "These runs", &summary->ended,
	       &summary->ended, runs, site);
	if (!summary->is_array)
		return;
	sfit_find_reruns(summary, &assessment->advice, site);
	if (!sfit_any_run(jobs, is_to_come))
		sfit_find_split(summary, &assessment->advice, runs, site);
}
