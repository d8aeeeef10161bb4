// SPDX-License-Identifier: GPL-2.0-or-later
// What a kind's earlier runs say about a request that the policy has just accepted.
#pragma once

#include "common/sizing/history.h"
#include "common/policy/policy.h"

struct sfit_accepted_job {
	const struct sfit_policy *policy;
	const struct sfit_request *request;
	const struct sfit_verdict *verdict;
	const char *kind_name;
	time_t now;
};

// What follows `start`, such as "sfit_sfit_retry=", in the job's list of SPANK options; or NULL.
const char *sfit_own_option(const struct sfit_verdict *verdict, const char *start);

// The job's own --sfit-sizing, or else the policy's setting. A policy on trial only advises.
enum sfit_sizing sfit_sizing_of(const struct sfit_verdict *verdict);

// A line from sbatch would upset the program that has submitted the job. The texts may be NULL.
bool sfit_must_be_told_nothing(const struct sfit_kind *kind, const char *comment,
			       const char *submit_line);

// The job's kind; of no name, if that is so.
struct sfit_kind sfit_kind_to_size(const struct sfit_job *job, const char *submit_line);

// Adds a line for the owner, unless there is nothing to say or it has been said too recently. Any
// number of threads may call this at once.
void sfit_hint(const struct sfit_accepted_job *submission, struct sfit_past_kind *kind,
	       struct sfit_text *line);
