// SPDX-License-Identifier: GPL-2.0-or-later
// Tells users whose unused hours pass a threshold, with their worst kinds and what to ask for. The
// hours are those of `sfit top`, and the advice is that of `sfit --kinds`.
#include "cli/notify/topics.h"
#include "cli/output/memory.h"
#include "cli/report/notes.h"
#include "cli/report/site.h"
#include "common/sizing/phrase.h"

#include <search.h>

#define KINDS_LISTED 3
#define LEAST_SHARE 0.02      // of the worst kind's waste, for another to be listed
#define USERS_PER_LOOK_UP 300 // sfit_earlier_learn_tasks() looks up at most 950 kinds

static const char usual_text[] = "Hello " SFIT_USER_PLACEHOLDER ",\n\n" SFIT_JOBS_PLACEHOLDER "\n\n"
				 "Jobs that ask for less start sooner, and leave room for others.\n"
				 "\"sfit --kinds\" has advice on all of your jobs.\n";

struct waste {
	double hours[SFIT_WASTE_COUNT];
	size_t jobs;
};

struct kind {
	struct sfit_jobs runs;
	struct waste waste;
};

struct user {
	uint32_t uid;
	const char *name;
	bool was_told;
	struct waste waste;
	struct sfit_jobs jobs;
	struct kind worst[KINDS_LISTED]; // the worst first
};

struct survey {
	const struct sfit_notifier *notifier;
	time_t start; // of the period whose waste counts
	void *tree;   // of the users, by uid
	struct user **users;
	size_t count;
};

static const char *file_of(const char *user)
{
	return sfit_string("waste.%s", user);
}

// Slurm's own figures are too rough to blame anyone by, so a job needs a record.
static void add_waste(const struct survey *survey, struct waste *waste,
		      const struct sfit_attempt *job)
{
	if (job->end < survey->start || !sfit_run_was_measured(&job->run) ||
	    sfit_job_is_exempt(&survey->notifier->settings->exempt, job))
		return;
	waste->jobs++;
	sfit_add_known(&waste->hours[SFIT_WASTE_GIB], sfit_run_unused_gib_hours(&job->run));
	sfit_add_known(&waste->hours[SFIT_WASTE_CORES], sfit_run_unused_cpu_hours(&job->run));
	sfit_add_known(&waste->hours[SFIT_WASTE_GPUS], sfit_run_unused_gpu_hours(&job->run));
}

// The highest of the hours, each as a share of its threshold.
static double severity(const struct survey *survey, const struct waste *waste)
{
	const int64_t *thresholds = survey->notifier->settings->unused_hours;
	double most = 0;

	for (size_t i = 0; i < SFIT_WASTE_COUNT; i++)
		most = fmax(most, waste->hours[i] / sfit_positive((double)thresholds[i]));
	return most;
}

static bool is_due(const struct survey *survey, const struct user *user)
{
	return !user->was_told && severity(survey, &user->waste) >= 1;
}

static int compare_uids(const void *left, const void *right)
{
	const struct user *a = left, *b = right;

	return (a->uid > b->uid) - (a->uid < b->uid);
}

// NULL if the job's owner gets no mail.
static struct user *user_of(struct survey *survey, const struct sfit_attempt *job)
{
	const struct sfit_notifier *notifier = survey->notifier;
	const char *name = sfit_recipient_of(&notifier->settings->exempt, job);
	struct user **found = tfind(&(struct user){.uid = job->uid}, &survey->tree, compare_uids);

	if (!name || found)
		return name ? *found : NULL;

	struct user *user = sfit_alloc(1, sizeof(*user));

	user->uid = job->uid;
	user->name = name;
	user->was_told = sfit_sent_within(&notifier->sent, file_of(name),
					  sfit_pause_seconds(notifier->settings->every_minutes));
	sfit_check_memory(tsearch(user, &survey->tree, compare_uids));
	SFIT_PUSH(survey->users, survey->count, user);
	return user;
}

static bool take(const struct sfit_attempt *job, void *context)
{
	struct survey *survey = context;
	struct user *user = sfit_run_ended(&job->run) ? user_of(survey, job) : NULL;

	// The period is read first, so the sums are complete before an earlier job comes.
	if (!user || user->was_told || (job->end < survey->start && !is_due(survey, user)))
		return true;
	add_waste(survey, &user->waste, job);
	return sfit_jobs_add_copy(job, &user->jobs);
}

static void keep_due_users(struct survey *survey)
{
	size_t kept = 0;

	for (size_t i = 0; i < survey->count; i++)
		if (is_due(survey, survey->users[i]))
			survey->users[kept++] = survey->users[i];
	survey->count = kept;
}

// Advice also needs the runs before the period: one of them may have needed more.
static bool read_jobs(struct survey *survey, struct sfit_text *why)
{
	const time_t now = time(NULL);
	const struct sfit_visitor visitor = {.visit = take, .context = survey};
	struct sfit_accounting *accounting = survey->notifier->accounting;
	struct sfit_filter filter = {.only_ended = true};

	filter.start = survey->start = now - survey->notifier->settings->every_minutes * 60;
	if (!sfit_visit_jobs(accounting, &filter, SFIT_STEPS_UNRECORDED, visitor, why))
		return false;
	keep_due_users(survey);
	for (size_t i = 0; survey->count <= SFIT_IDS_PER_QUERY && i < survey->count; i++)
		sfit_check_memory(sfit_filter_add_uid(&filter, survey->users[i]->uid, NULL));
	filter.start = now - SFIT_KIND_SECONDS;
	filter.end = survey->start;

	const bool ok = !survey->count ||
			sfit_visit_jobs(accounting, &filter, SFIT_STEPS_UNRECORDED, visitor, why);

	keep_due_users(survey);
	sfit_filter_free(&filter);
	return ok;
}

static void find_worst_kinds(const struct survey *survey, struct user *user)
{
	struct sfit_jobs runs = {0};

	sfit_earlier_add(&runs, &user->jobs);
	for (size_t at = 0; at < runs.count;) {
		struct kind kind = {.runs = sfit_earlier_kind_at(&runs, at)};

		at += kind.runs.count;
		for (size_t i = 0; i < kind.runs.count; i++)
			add_waste(survey, &kind.waste, kind.runs.job[i]);
		for (struct kind *place = user->worst; place < user->worst + KINDS_LISTED;
		     place++) {
			if (severity(survey, &kind.waste) > severity(survey, &place->waste)) {
				const struct kind displaced = *place;

				*place = kind;
				kind = displaced;
			}
		}
	}
}

// Learns what else the advice on the worst kinds needs.
static bool look_up_kinds(const struct survey *survey, struct sfit_site *site,
			  struct sfit_text *why)
{
	struct sfit_jobs all = {0};
	size_t looked_up = 0;

	for (size_t i = 0; i < survey->count; i++) {
		struct user *user = survey->users[i];

		find_worst_kinds(survey, user);
		for (size_t rank = 0; rank < KINDS_LISTED; rank++)
			for (size_t run = 0; run < user->worst[rank].runs.count; run++)
				sfit_jobs_add(&all, user->worst[rank].runs.job[run]);
		if ((i + 1) % USERS_PER_LOOK_UP && i + 1 < survey->count)
			continue;

		const struct sfit_jobs batch = {all.job + looked_up, all.count - looked_up, 0};

		if (!sfit_earlier_learn_tasks(&batch, site->accounting, why))
			return false;
		looked_up = all.count;
	}

	struct sfit_jobs runs = {0};

	sfit_earlier_add(&runs, &all);
	return sfit_earlier_find_running(&site->running, site->accounting, &runs, why);
}

// "5120 GiB-hours and 300 core-hours": those that have a threshold.
static const char *say_waste(const struct survey *survey, const struct waste *waste)
{
	static const char *const units[SFIT_WASTE_COUNT] = {"GiB", "core", "GPU"};
	const char *earlier = "", *last = "";

	for (size_t i = 0; i < SFIT_WASTE_COUNT; i++) {
		if (!survey->notifier->settings->unused_hours[i] || !(waste->hours[i] > 0))
			continue;
		earlier = sfit_string("%s%s%s", earlier, *earlier ? ", " : "", last);
		last = sfit_string("%s %s-hours", sfit_say_number(waste->hours[i]).text, units[i]);
	}
	return sfit_string("%s%s%s", earlier, *earlier ? " and " : "", last);
}

static void add_advice(struct sfit_text *text, const struct sfit_attempt *last, const char *options)
{
	sfit_text_add(text, " Next time, ask for:\n");
	if (last->kind.workflow && !last->kind.is_label)
		sfit_text_printf(
			text, "\n%s\n\n  \"sfit --kinds --as %s\" prints that as settings.",
			options, last->kind.workflow == SFIT_SNAKEMAKE ? "snakemake" : "nextflow");
	else if (last->run.is_interactive)
		sfit_text_printf(text, "\n%s %s", last->submitted_by, options);
	else // sbatch ignores such a line if it is indented
		for (char *rest = strdupa(options); rest;)
			sfit_text_printf(text, "\n#SBATCH %s", strsep(&rest, " "));
}

static void add_kind(struct sfit_text *text, const struct survey *survey,
		     const struct sfit_site *site, const struct kind *kind)
{
	static struct sfit_jobs evidence;
	const struct sfit_attempt *last = kind->runs.job[0];

	sfit_evidence_gather(&evidence, &kind->runs, NULL);

	const struct sfit_advice advice = sfit_site_advise(site, &evidence);
	const char *options = sfit_say_options(&advice);

	// The name does not start the line, so that it cannot pass for a line to paste.
	if (*last->kind.name)
		sfit_text_printf(text, "\n\n* %s", sfit_printable(last->kind.name));
	else
		sfit_text_printf(text, "\n\n* Job %s", last->id);
	sfit_text_printf(text, "\n  %s left %s unused.\n  \"sfit %s\" shows the last one.",
			 sfit_say_count(kind->waste.jobs, "job").text,
			 say_waste(survey, &kind->waste), last->id);
	if (*options)
		add_advice(text, last, options);
}

static struct sfit_notice notice_for(const struct survey *survey, const struct sfit_site *site,
				     const struct user *user)
{
	const struct sfit_notify_settings *settings = survey->notifier->settings;
	const double least = LEAST_SHARE * severity(survey, &user->worst[0].waste);
	struct sfit_text text = {0};
	struct sfit_notice notice = {
		.user = user->name,
		.own = settings->waste_mail,
		.usual = {sfit_string("Your jobs on %s ask for more than they use",
				      slurm_conf.cluster_name),
			  usual_text}};

	sfit_text_printf(
		&text,
		"In the last %s, your jobs on %s left this much unused:\n%s. The most was in:",
		sfit_format_duration(settings->every_minutes).text, slurm_conf.cluster_name,
		say_waste(survey, &user->waste));
	for (size_t i = 0; i < KINDS_LISTED && severity(survey, &user->worst[i].waste) > least; i++)
		add_kind(&text, survey, site, &user->worst[i]);
	notice.jobs = sfit_keep(&text);
	sfit_check_memory(sfit_strings_add(&notice.files, file_of(user->name), NULL));
	return notice;
}

bool sfit_notice_waste(struct sfit_notifier *notifier, struct sfit_text *why)
{
	const int64_t *thresholds = notifier->settings->unused_hours;
	struct sfit_site site = {.accounting = notifier->accounting, .margin = SFIT_USUAL_MARGIN};
	struct survey survey = {.notifier = notifier};

	if (!thresholds[SFIT_WASTE_GIB] && !thresholds[SFIT_WASTE_CORES] &&
	    !thresholds[SFIT_WASTE_GPUS])
		return true;

	const bool ok = read_jobs(&survey, why) && look_up_kinds(&survey, &site, why);

	for (size_t i = 0; ok && i < survey.count; i++) {
		const struct sfit_notice notice = notice_for(&survey, &site, survey.users[i]);

		SFIT_PUSH(notifier->notices, notifier->count, notice);
	}
	return ok;
}
