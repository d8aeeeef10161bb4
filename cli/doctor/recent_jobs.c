// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/accounting/query.h"

enum { PERIOD_SECONDS = 24 * 3600, MINUTES = PERIOD_SECONDS / 60, GOOD_PERCENT = 95 };

// Jobs are counted by the minute of their start, the first also taking all earlier ones, so that
// those from before the first record, and so before sfit, can be left out.
struct census {
	time_t now;
	unsigned recorded[MINUTES + 1];
	unsigned unrecorded[MINUTES + 1];
	unsigned foreign;
	struct sfit_text foreign_example;
};

static bool count_job(const struct sfit_attempt *job, void *context)
{
	struct census *census = context;
	const char *comment = job->admin_comment ? job->admin_comment : "";
	time_t since = job->start - (census->now - PERIOD_SECONDS);
	size_t minute = since < 0 ? 0 : since > PERIOD_SECONDS ? MINUTES : since / 60;

	// A job that was cancelled while it waited has nothing to record.
	if (!sfit_run_ended(&job->run))
		return true;
	if (*comment && sfit_comment_find(comment) != comment && !census->foreign++)
		sfit_text_printf(&census->foreign_example, "job %s: \"%.40s\"", job->id, comment);
	if (job->record_status == SFIT_RECORD_OK)
		census->recorded[minute]++;
	else if (census->now - job->end >= SFIT_BACKLOG_SECONDS)
		census->unrecorded[minute]++;
	return true;
}

static void check_share(struct sfit_diagnosis *diagnosis, const struct census *census)
{
	static const char cure[] = "Run \"sfit doctor --test-job\", and \"sfit doctor\" on a node "
				   "that ran such a job; slurmd's log there names the cause.";
	unsigned long recorded = 0, total = 0, before = 0;

	for (size_t minute = 0; minute <= MINUTES; minute++) {
		recorded += census->recorded[minute];
		total += census->recorded[minute];
		*(recorded ? &total : &before) += census->unrecorded[minute];
	}
	if (!recorded && before)
		sfit_problem(diagnosis, cure, "None of the last day's %lu job(s) has a record.",
			     before);
	else if (recorded * 100 < total * GOOD_PERCENT)
		sfit_problem(diagnosis, cure, "Only %lu of %lu recent jobs have a record (%lu%%).",
			     recorded, total, recorded * 100 / total);
	else if (total)
		sfit_passed(diagnosis, "%lu of %lu recent jobs have a record.", recorded, total);
	else
		sfit_not_checked(diagnosis, "No job has ended in the last day.");
}

static void check_foreign(struct sfit_diagnosis *diagnosis, const struct census *census)
{
	if (census->foreign)
		sfit_warning(
			diagnosis,
			"If a tool does that, set \"record: {field: system_comment}\" in "
			"sfit.yaml, or it may overwrite records.",
			"Something else wrote the AdminComment of %u recent job(s), such as %s.",
			census->foreign, sfit_text_str(&census->foreign_example));
	else
		sfit_passed(diagnosis, "Nothing else writes AdminComment.");
}

void sfit_doctor_check_jobs(struct sfit_diagnosis *diagnosis, struct sfit_record_settings settings)
{
	struct census census = {.now = time(NULL)};
	struct sfit_filter filter = {.only_ended = true, .start = census.now - PERIOD_SECONDS};
	struct sfit_visitor visitor = {.visit = count_job, .context = &census};
	struct sfit_text why = {0};
	struct sfit_accounting *accounting = sfit_accounting_open(&why);

	if (accounting &&
	    sfit_accounting_walk(accounting, &filter, SFIT_STEPS_NONE, &visitor, &why)) {
		check_share(diagnosis, &census);
		if (!settings.in_system_comment)
			check_foreign(diagnosis, &census);
	} else {
		sfit_problem(diagnosis, "See slurmdbd's log.", "%s", sfit_text_str(&why));
	}
	sfit_accounting_close(accounting);
	sfit_text_free(&census.foreign_example);
	sfit_text_free(&why);
}
