// SPDX-License-Identifier: GPL-2.0-or-later
// What the policy says about a partition as such, for checking it and for showing it.
#pragma once

#include "common/policy/pass.h"

// A pass over a job that asks for nothing. It points into itself, so it must not move.
struct sfit_survey {
	struct sfit_request request;
	struct sfit_question question;
	struct sfit_verdict verdict;
	struct sfit_decision decision;
	struct sfit_pass pass;
};

// Gathers those of the first `block_count` blocks that match and are enforced, and no rules.
// `owner` gives the cluster and the job's owner, and may be NULL.
void sfit_survey_start(struct sfit_survey *survey, const struct sfit_policy *policy,
		       const struct sfit_request *owner, const char *partition, size_t block_count);

// What the survey has cost so far; see pattern.h.
int64_t sfit_survey_effort(const struct sfit_survey *survey);

// Whether the conditions hold for the owner's jobs in the partition, as sfit_truth bits: undecided
// where that depends on the job. `unless` may be NULL.
unsigned sfit_survey_test(struct sfit_survey *survey, const struct sfit_condition *when,
			  const struct sfit_condition *unless);

void sfit_survey_free(struct sfit_survey *survey);

// The last that the survey has gathered of a kind such as SFIT_REQUIRE, or NULL.
const struct sfit_setting *sfit_survey_find(const struct sfit_survey *survey,
					    enum sfit_setting_kind kind, enum sfit_field field);
