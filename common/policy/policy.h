// SPDX-License-Identifier: GPL-2.0-or-later
// Judges requests by a policy. A policy never changes once read (see config/config.h), so any
// number of threads may use it at once. No function here blocks, and each takes bounded time.
#pragma once

#include "common/policy/job/verdict.h"

struct sfit_policy;

// Judges a new job, and fills in `verdict`; free it with sfit_verdict_free(). If memory runs out,
// the job is refused, perhaps without a message.
void sfit_decide(const struct sfit_policy *policy, const struct sfit_request *request,
		 struct sfit_verdict *verdict);

// Judges an update by the job that it would produce, and changes nothing. Leave out of both jobs
// what Slurm filled in by itself, such as one CPU per task or its default memory, and give a job
// that has started its actual node count. Letting operators pass is up to the caller.
void sfit_decide_update(const struct sfit_policy *policy, const struct sfit_request *before,
			const struct sfit_request *after, struct sfit_verdict *verdict);

// The fields that the policy tests or uses in ${field}. The caller need not look up other facts,
// such as the default QOS.
uint64_t sfit_policy_tested_fields(const struct sfit_policy *policy);

// Whether a change to these fields of a job could alter its verdict.
bool sfit_policy_can_judge(const struct sfit_policy *policy, uint64_t fields);

// The names or globs that the policy tests SFIT_USER or SFIT_GROUP against; NULL after the last.
const char *const *sfit_policy_names(const struct sfit_policy *policy, enum sfit_field field);

struct sfit_record_settings {
	bool in_system_comment; // record: {field: system_comment}
	bool as_js1;		// record: {format: js1}
};

struct sfit_record_settings sfit_policy_record(const struct sfit_policy *policy);

enum sfit_mode sfit_policy_mode(const struct sfit_policy *policy);

// Takes NULL.
void sfit_policy_free(struct sfit_policy *policy);
