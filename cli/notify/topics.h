// SPDX-License-Identifier: GPL-2.0-or-later
// The two things that `sfit notify` writes about. Each reads jobs, and adds the notices that are
// due.
#pragma once

#include "cli/notify/people.h"
#include "cli/notify/sent.h"
#include "cli/report/selection.h"
#include "common/util/units.h"

// What one mail is to say.
struct sfit_notice {
	const char *user;
	struct sfit_mail_template own, usual; // the site's words, and sfit's
	const char *jobs;		      // for ${jobs}; without a last newline
	struct sfit_strings files;	      // to date in the sfit_sent once the mail has gone
};

struct sfit_notifier {
	const struct sfit_notify_settings *settings;
	struct sfit_sent sent;
	struct sfit_accounting *accounting;
	struct sfit_notice *notices;
	size_t count;
};

// The files for jobs start so. The others are one for each user and topic.
#define SFIT_SENT_JOB "idle-job."

// cron starts a run a little early or late, and by an hour at a change of summer time. That must
// not cost a whole period.
static inline time_t sfit_pause_seconds(int64_t minutes)
{
	return (time_t)(minutes * 60 - sfit_smaller(minutes * 6, 90L * 60));
}

bool sfit_notice_waste(struct sfit_notifier *notifier, struct sfit_text *why);
bool sfit_notice_idle_gpus(struct sfit_notifier *notifier, struct sfit_text *why);
