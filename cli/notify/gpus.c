// SPDX-License-Identifier: GPL-2.0-or-later
// Warns the owners of running jobs whose GPUs are idle.
#include "cli/notify/topics.h"
#include "cli/output/memory.h"
#include "client/controller.h"
#include "common/sizing/phrase.h"

#define JOBS_LISTED 10
#define NAME_BYTES 200	    // so that a line of the mail is short enough, also when escaped
#define OLDEST_FIGURES 1200 // seconds; the GPUs may be busy again by now

static const char usual_text[] =
	"Hello " SFIT_USER_PLACEHOLDER ",\n\n"
	"These jobs of yours hold GPUs that are doing no work:\n\n" SFIT_JOBS_PLACEHOLDER "\n\n"
	"\"sfit JOBID\" shows a job's use over time. If you no longer need a job, please\n"
	"end it with \"scancel JOBID\", so that others can use its GPUs.\n"
	"Nothing has been cancelled.\n";

struct search {
	const struct sfit_notifier *notifier;
	struct sfit_jobs jobs;
};

// The tasks of an array share a file, so that each new task does not bring a mail.
static const char *file_of(const struct sfit_attempt *job)
{
	return sfit_string(SFIT_SENT_JOB "%u", job->array_id ? job->array_id : job->raw_id);
}

static bool take(const struct sfit_attempt *job, void *context)
{
	struct search *search = context;
	const struct sfit_notify_settings *settings = search->notifier->settings;

	if (job->run.outcome != SFIT_RUNNING || job->elapsed < settings->gpu_idle_minutes * 60 ||
	    sfit_job_is_exempt(&settings->exempt, job) ||
	    !sfit_recipient_of(&settings->exempt, job))
		return true;
	return sfit_jobs_add_copy(job, &search->jobs);
}

// NULL if the job's GPUs are not idle, or not measured.
static const char *say_idle(const struct sfit_run *run, double least_seconds)
{
	if (run->source != SFIT_SOURCE_LIVE || run->age > OLDEST_FIGURES)
		return NULL;

	const double measured = run->recorded.gpus_measured;

	if (run->gpu_idle_for >= least_seconds)
		return sfit_string("%s idle for %s",
				   sfit_say_count((size_t)fmax(measured, 1), "GPU").text,
				   sfit_say_seconds(run->gpu_idle_for).text);
	if (sfit_run_left_gpus_unused(run) && run->recorded.runtime >= least_seconds)
		return sfit_string("%.0f of %.0f GPUs unused since it started, %s ago",
				   run->recorded.gpus_unused, fmax(run->gpus, measured),
				   sfit_say_seconds(run->elapsed).text);
	return NULL;
}

static void notice_user(struct sfit_notifier *notifier, struct sfit_attempt *const *jobs,
			size_t count)
{
	const struct sfit_notify_settings *settings = notifier->settings;
	struct sfit_notice notice = {
		.user = sfit_recipient_of(&settings->exempt, jobs[0]),
		.own = settings->gpu_mail,
		.usual = {sfit_string("Your GPUs on %s are idle", jobs[0]->cluster), usual_text}};
	const char *users_file = sfit_string("gpus.%s", notice.user);
	struct sfit_text lines = {0};
	size_t idle = 0;

	if (sfit_sent_within(&notifier->sent, users_file,
			     sfit_pause_seconds(settings->gpu_idle_minutes)))
		return;
	for (size_t i = 0; i < count; i++) {
		const struct sfit_attempt *job = jobs[i];
		const char *state = say_idle(&job->run, (double)settings->gpu_idle_minutes * 60);

		if (!state ||
		    sfit_sent_within(&notifier->sent, file_of(job), settings->every_minutes * 60))
			continue;
		if (idle++ < JOBS_LISTED)
			sfit_text_printf(
				&lines, "%s  Job %s (%s): %s", lines.length ? "\n" : "", job->id,
				sfit_printable(sfit_string("%.*s", NAME_BYTES, job->name)), state);
		sfit_check_memory(sfit_strings_add(&notice.files, file_of(job), NULL));
	}
	if (!idle)
		return;
	if (idle > JOBS_LISTED)
		sfit_text_printf(&lines, "\n  and %zu more", idle - JOBS_LISTED);
	notice.jobs = sfit_keep(&lines);
	sfit_check_memory(sfit_strings_add(&notice.files, users_file, NULL));
	SFIT_PUSH(notifier->notices, notifier->count, notice);
}

static int compare_owners(const struct sfit_attempt *a, const struct sfit_attempt *b)
{
	return a->uid != b->uid ? (a->uid > b->uid) - (a->uid < b->uid)
				: sfit_attempt_compare(a, b);
}

bool sfit_notice_idle_gpus(struct sfit_notifier *notifier, struct sfit_text *why)
{
	struct search search = {.notifier = notifier};
	const struct sfit_visitor visitor = {.visit = take, .context = &search};
	const struct sfit_jobs *jobs = &search.jobs;

	if (!notifier->settings->gpu_idle_minutes)
		return true;
	if (!sfit_controller_answers() ||
	    sfit_controller_call(SFIT_CALL_status, NULL, NULL) != SFIT_ANSWER_STORED)
		return sfit_fail(why,
				 "cannot look for idle GPUs: sfit's plugin in slurmctld does not "
				 "answer");
	if (!sfit_visit_jobs(notifier->accounting, &(struct sfit_filter){.only_unended = true},
			     SFIT_STEPS_NONE, visitor, why))
		return false;
	sfit_jobs_sort(&search.jobs, compare_owners);
	sfit_running_fetch(jobs);
	for (size_t first = 0, end = 0; first < jobs->count; first = end) {
		while (end < jobs->count && sfit_same_user(jobs->job[first], jobs->job[end]))
			end++;
		notice_user(notifier, jobs->job + first, end - first);
	}
	return true;
}
