// SPDX-License-Identifier: GPL-2.0-or-later
// The notes that need more than one run.
#include "cli/report/assessment.h"

#include <stdlib.h>
#include <string.h>

#define MOST_NAMED 8
#define NOTABLY_MORE 1.1
#define THRASHED "kept reading the same pages for lack of memory"

struct group {
	struct sfit_notes *notes;
	const struct sfit_jobs *jobs;
	const char *noun;
};

static bool timed_out(const struct sfit_run *run)
{
	return run->outcome == SFIT_TIMED_OUT;
}

static bool was_cut_short(const struct sfit_run *run)
{
	return !sfit_run_is_evidence(run);
}

static bool only_used_its_cache(const struct sfit_run *run)
{
	return sfit_run_used_its_cache(run) && !sfit_run_thrashed(run);
}

static bool has_no_record(const struct sfit_run *run)
{
	return !sfit_run_was_measured(run);
}

static void note_which(const struct group *group, const char *code, const char *what,
		       bool (*applies)(const struct sfit_run *))
{
	struct sfit_text ids = {0};
	size_t count = 0;

	for (size_t i = 0; i < group->jobs->count; i++) {
		if (applies(&group->jobs->job[i]->run) && ++count <= MOST_NAMED)
			sfit_text_printf(&ids, "%s%s", count > 1 ? ", " : "",
					 group->jobs->job[i]->id);
	}
	if (count > MOST_NAMED)
		sfit_text_printf(&ids, " and %zu more", count - MOST_NAMED);
	if (count)
		sfit_notes_add(group->notes, code, "%s %s: %s.",
			       sfit_say_count(count, group->noun).text, what, sfit_keep(&ids));
}

static const char *why_it_ended(const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	const struct sfit_phrase limit = sfit_say_mib(run->limit);

	if (sfit_run_was_evicted(run))
		return "was evicted";
	if (sfit_run_had_node_oom(run))
		return "had an OOM kill when its node ran out of memory";
	if (sfit_run_lacked_memory(run))
		return sfit_string("had an OOM kill at its limit of %s%s", limit.text,
				   sfit_run_was_cut(run) ? ", which sfit had cut" : "");
	if (timed_out(run))
		return "timed out";
	if (strcmp(job->state, "REQUEUED") == 0)
		return "was requeued; accounting does not say by whom";
	return sfit_string("ended as %s, and was requeued", job->state);
}

void sfit_remark_on_attempts(struct sfit_notes *notes, const struct sfit_jobs *attempts)
{
	size_t before = 0; // the number of the latest earlier attempt that ran

	for (size_t i = 0; i + 1 < attempts->count; i++)
		before = sfit_run_ended(&attempts->job[i]->run) ? i + 1 : before;
	if (before)
		sfit_notes_add(notes, "ran-again",
			       "This is attempt %zu of the job, because attempt %zu %s.",
			       attempts->count, before, why_it_ended(attempts->job[before - 1]));
	for (size_t i = 0; i < before; i++)
		sfit_note_eviction(notes, sfit_string("Attempt %zu", i + 1),
				   &attempts->job[i]->run);
}

void sfit_remark_on_runs(struct sfit_assessment *assessment, const struct sfit_jobs *attempts)
{
	const struct group group = {&assessment->notes, &assessment->summary.ended,
				    assessment->summary.noun};

	note_which(&group, "out-of-memory", "ran out of memory", sfit_run_lacked_memory);
	note_which(&group, "timed-out", "ran out of time", timed_out);
	note_which(&group, "unfinished", "did not complete", was_cut_short);
	note_which(&group, "node-out-of-memory", "had an OOM kill on a full node",
		   sfit_run_had_node_oom);
	note_which(&(struct group){group.notes, attempts, group.noun}, "evicted",
		   "had to be evicted from a full node", sfit_run_was_evicted);
	note_which(&group, "lowered", "had a lower reservation, and the full limit",
		   sfit_run_was_lowered);
	note_which(&group, "cut", "had less memory than was asked for", sfit_run_was_cut);
	note_which(&group, "raised", "had more memory than was asked for", sfit_run_was_raised);
	note_which(&group, "thrashed", THRASHED, sfit_run_thrashed);
	note_which(&group, "cache-in-use", "needed the file cache too", only_used_its_cache);
	note_which(&group, "unused-gpus", "left GPUs unused", sfit_run_left_gpus_unused);
	note_which(&group, "serial", "would have fitted on one core", sfit_run_looks_serial);
	note_which(&group, "too-many-threads", "had more threads than CPUs", sfit_run_lacked_cpus);
	if (sfit_any_run(group.jobs, sfit_run_was_measured))
		note_which(&group, "no-record", "left out of CPU and memory for lack of a record",
			   has_no_record);
	else
		sfit_notes_add(group.notes, "no-record",
			       "None has a record. The figures are Slurm's own, which can miss a "
			       "spike in memory or count file cache.");
}

static bool climbs_to_its_limit(const struct sfit_run *run)
{
	return sfit_known(run->seconds_to_limit);
}

static bool has_idle_gpus(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_LIVE && sfit_gpus_are_idle(run);
}

// Jobs in which no GPU works are in the note on idle GPUs instead.
static bool has_unused_gpus(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_LIVE && sfit_run_left_gpus_unused(run) &&
	       !has_idle_gpus(run);
}

void sfit_remark_on_running(struct sfit_notes *notes, const struct sfit_jobs *jobs)
{
	const struct group group = {notes, jobs, "running job"};

	note_which(&group, "near-memory-limit", "near the memory limit",
		   sfit_run_nears_memory_limit);
	note_which(&group, "still-climbing", "with memory climbing towards the limit",
		   climbs_to_its_limit);
	note_which(&group, "near-time-limit", "near the time limit", sfit_run_nears_time_limit);
	note_which(&group, "gpu-stopped", "with idle GPUs", has_idle_gpus);
	note_which(&group, "unused-gpus", "with GPUs that have done no work", has_unused_gpus);
}

static int compare(const void *a, const void *b)
{
	return sfit_attempt_compare(*(const struct sfit_attempt *const *)a,
				    *(const struct sfit_attempt *const *)b);
}

static bool is_attempt_of(const struct sfit_attempt *attempt, const struct sfit_jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (attempt->raw_id == jobs->job[i]->raw_id)
			return true;
	return false;
}

// Names runs that the report does not show, but that explain its advice.
static void note_others(struct sfit_notes *notes, const struct sfit_jobs *evidence,
			const struct sfit_jobs *shown)
{
	struct sfit_jobs others = {0}, attempts = {0};
	const struct group group = {notes, &others, "other run"};
	const struct group of_attempts = {notes, &attempts, "other attempt"};

	for (size_t i = evidence->count; i-- > 0;) {
		if (bsearch(&evidence->job[i], shown->job, shown->count,
			    sizeof(struct sfit_attempt *), compare))
			continue;
		sfit_jobs_add(is_attempt_of(evidence->job[i], shown) ? &attempts : &others,
			      evidence->job[i]);
	}
	note_which(&of_attempts, "attempts-out-of-memory", "ran out of memory",
		   sfit_run_lacked_memory);
	note_which(&of_attempts, "attempts-timed-out", "ran out of time", timed_out);
	note_which(&group, "others-out-of-memory", "ran out of memory", sfit_run_lacked_memory);
	note_which(&group, "others-timed-out", "ran out of time", timed_out);
	note_which(&group, "others-thrashed", THRASHED, sfit_run_thrashed);
	note_which(&group, "others-cache-in-use", "needed the file cache too", only_used_its_cache);
}

static const char *say_range(struct sfit_phrase least, struct sfit_phrase most)
{
	return strcmp(least.text, most.text) == 0 ? sfit_string("%s", most.text)
						  : sfit_string("%s to %s", least.text, most.text);
}

static void add_use(struct sfit_text *text, const struct sfit_jobs *evidence)
{
	double least = NAN, most = NAN, required = NAN, shortest = NAN, longest = NAN;
	bool all_completed = true;

	for (size_t i = 0; i < evidence->count; i++) {
		const struct sfit_run *run = &evidence->job[i]->run;

		if (run->outcome != SFIT_COMPLETED || sfit_run_lacked_memory(run)) {
			all_completed &= was_cut_short(run);
			continue;
		}
		shortest = fmin(shortest, run->elapsed);
		longest = fmax(longest, run->elapsed);
		if (sfit_run_was_measured(run)) {
			least = fmin(least, run->most_need);
			most = fmax(most, run->most_need);
			required = fmax(required, run->most_need + run->recorded.mapped);
		}
	}
	if (isnan(longest))
		return;
	sfit_text_add(text, all_completed ? ", which " : "; those that completed ");
	if (!isnan(most))
		sfit_text_printf(text, "needed %s ",
				 say_range(sfit_say_mib(least), sfit_say_mib(most)));
	// This is the figure that sbatch prints.
	if (required > most * NOTABLY_MORE)
		sfit_text_printf(text, "(%s with mapped files) ", sfit_say_mib(required).text);
	sfit_text_printf(text, "%stook %s", isnan(most) ? "" : "and ",
			 say_range(sfit_say_seconds(shortest), sfit_say_seconds(longest)));
}

static void add_unrecorded(struct sfit_text *text, const struct sfit_jobs *evidence)
{
	size_t count = 0;

	for (size_t i = 0; i < evidence->count; i++)
		count += has_no_record(&evidence->job[i]->run) &&
			 !was_cut_short(&evidence->job[i]->run);
	if (count)
		sfit_text_printf(text, ". For lack of a record, %zu of them count%s only for time",
				 count, count == 1 ? "s" : "");
}

void sfit_remark_on_evidence(struct sfit_assessment *assessment, const struct sfit_jobs *shown)
{
	const struct sfit_jobs *evidence = &assessment->evidence;
	const struct sfit_advice *advice = &assessment->advice;
	const char *kind = evidence->job[0]->kind.name;
	struct sfit_notes *notes = &assessment->notes;
	struct sfit_text text = {0};

	if (evidence->count == 1 || !advice->runs) {
		if (advice->runs && *sfit_say_options(advice))
			sfit_notes_add(notes, "runs",
				       "The advice is based on 1 run; the next may differ.");
		return;
	}
	note_others(notes, evidence, shown);
	sfit_text_printf(&text, "The advice is based on %s",
			 sfit_say_count(advice->runs, "run").text);
	if (*kind && sfit_jobs_share(evidence, sfit_same_kind))
		sfit_text_printf(&text, " of \"%s\"", sfit_escaped(kind));
	add_use(&text, evidence);
	add_unrecorded(&text, evidence);
	sfit_notes_add(notes, "runs", "%s.", sfit_keep(&text));
}

static bool is_running(const struct sfit_run *run)
{
	return run->outcome == SFIT_RUNNING;
}

void sfit_remark_on_unended(struct sfit_assessment *assessment, const struct sfit_jobs *running)
{
	const struct sfit_jobs *evidence = &assessment->evidence;
	struct sfit_jobs of_kind = {0};

	for (size_t i = 0; i < running->count; i++)
		if (sfit_same_kind(running->job[i], evidence->job[evidence->count - 1]))
			sfit_jobs_add(&of_kind, running->job[i]);
	note_which(&(struct group){&assessment->notes, &of_kind, "running job"}, "others-running",
		   "of this kind also counted for the advice, by the use so far", is_running);
}
