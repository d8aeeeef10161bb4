// SPDX-License-Identifier: GPL-2.0-or-later
// What the plugin does with an accepted job under `sizing` and `retry`.
#pragma once

#include "common/sizing/planning.h"
#include "job_submit/slurmctld.h"

struct sfit_sizing_call {
	job_desc_msg_t *desc; // gets the job's plan
	const struct sfit_policy *policy;
	const struct sfit_request *request;
	struct sfit_verdict *verdict; // gets a lower reservation, as one more change
	uid_t owner;
	bool is_from_owner; // nobody else may learn of the owner's jobs

	struct sfit_text for_owner, for_log; // lines; the caller frees them
};

void sfit_size_job(struct sfit_sizing_call *call);

// Only the plugin makes plans. A plan that comes with a request is inherited or forged.
void sfit_drop_plan(job_desc_msg_t *desc);
