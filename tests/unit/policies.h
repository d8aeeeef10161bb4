// SPDX-License-Identifier: GPL-2.0-or-later
// Policies and requests from short texts, for the tests of the policy language.
#pragma once

#include "common/policy/config/config.h"

struct test_request {
	struct sfit_request request;
	const char *groups[4];
	char words[1200];
};

// Fails the test if the text has mistakes.
struct sfit_policy *policy_from(const char *yaml);
char *source_file(const char *path); // relative to the source tree; for free()

// The cluster for all later requests, from the lines of a description with blanks for tabs; NULL
// for none. Its accounts are root, science below that, and physics below science.
void use_cluster(const char *lines);

// Reads "partition=gpu nodes=2-8 mem=4G exclusive": any field by its name, a flag alone, and also
// groups=a,b, groups=? (unknown), default-qos=, default-account= and default-partition=, and
// "stale" for a stale description of the cluster.
// The owner is alice, in no group, unless user= says otherwise; "user=" is unknown.
void request_from(const char *text, struct test_request *result);

// Writes a verdict as "ok", the changes and variables, and then " | " and each message:
// "ok time=01:00:00 -mem $A=b | a notice", or "refused | a reason | another".
void describe_verdict(const struct sfit_verdict *verdict, struct sfit_text *text);

// Fails the test unless the request gets that verdict, or, if `wanted` ends in "...", one that
// starts so.
void expect_verdict(const char *yaml, const char *request, const char *wanted);

// `change` is added to the job's text, where later words override earlier ones and "mem=" unsets.
void expect_update(const char *yaml, const char *job, const char *change, const char *wanted);

// The same numbers on every machine.
uint32_t random_below(uint64_t *seed, uint32_t bound);

// Lets the effort run out at so many points of the decision, each of which must end in a refusal.
// `before` is NULL for a submission.
void run_out_of_effort(const struct sfit_policy *policy, const struct sfit_request *before,
		       const struct sfit_request *request, int points);
