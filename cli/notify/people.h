// SPDX-License-Identifier: GPL-2.0-or-later
// Who may get mail, and about which jobs.
#pragma once

#include "client/attempt.h"
#include "common/policy/notify.h"

// The name of the job's owner, for an address or a file. NULL if they are exempt, or if the name
// service does not know them. That includes a job whose uid now belongs to someone else.
const char *sfit_recipient_of(const struct sfit_notify_exempt *exempt,
			      const struct sfit_attempt *job);

// By its account or partition.
bool sfit_job_is_exempt(const struct sfit_notify_exempt *exempt, const struct sfit_attempt *job);
