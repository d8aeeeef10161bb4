// SPDX-License-Identifier: GPL-2.0-or-later
// What a submission and an update share: reading the request, and telling the user and the log what
// was decided.
#pragma once

#include "job_submit/cache/current.h"
#include "job_submit/facts.h"
#include "job_submit/slurmctld.h"

// For one callback from slurmctld. Only the first two functions work without a policy.
struct sfit_reply {
	const struct sfit_current *current; // held by the caller
	struct sfit_facts facts;
	uint32_t job_id;      // 0 for a submission
	const char *job_name; // of a submission; may be NULL
	char **err_msg;	      // may be NULL
};

// One line for the user; and one for the log, to which the job and its owner are added.
void sfit_reply_tell(const struct sfit_reply *reply, const char *line);
void sfit_reply_log(struct sfit_reply *reply, const char *what);

bool sfit_read_request(struct sfit_reply *reply, const job_desc_msg_t *desc,
		       struct sfit_request *request, struct sfit_text *why);

// Both tell the user and the log, and return SLURM_SUCCESS or a Slurm error code. The second is for
// a request that the policy cannot judge, and frees `why`.
int sfit_reply_verdict(struct sfit_reply *reply, const struct sfit_request *request,
		       const struct sfit_verdict *verdict);
int sfit_reply_unjudged(struct sfit_reply *reply, struct sfit_text *why);
