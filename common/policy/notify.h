// SPDX-License-Identifier: GPL-2.0-or-later
// The settings of `sfit notify`, from the key `notify` of sfit.yaml. The plugin does not use them.
#pragma once

#include "common/policy/job/pattern.h"

#define SFIT_USER_PLACEHOLDER "${user}"
#define SFIT_JOBS_PLACEHOLDER "${jobs}"

enum sfit_waste { SFIT_WASTE_GIB, SFIT_WASTE_CORES, SFIT_WASTE_GPUS, SFIT_WASTE_COUNT };

// Either is NULL unless the site gives its own.
struct sfit_mail_template {
	const char *subject, *text;
};

struct sfit_notify_settings {
	int line;				// 0 if the policy has no `notify`
	int64_t unused_hours[SFIT_WASTE_COUNT]; // the thresholds; 0 if not set
	int64_t gpu_idle_minutes;		// likewise
	int64_t every_minutes;
	const char *to, *from; // `from` may be NULL
	struct sfit_mail_template waste_mail, gpu_mail;
	struct sfit_notify_exempt {
		struct sfit_patterns users, groups, accounts, partitions;
	} exempt;
};
