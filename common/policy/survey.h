// SPDX-License-Identifier: GPL-2.0-or-later
// What the policy says about a partition as such, for checking it and for showing it.
#pragma once

#include "common/policy/pass.h"

// A pass over a job that asks for nothing. It points into itself, so it must not move.
struct sfit_survey {
	struct sfit_request request;
	struct sfit_verdict verdict;
	struct sfit_decision decision;
	struct sfit_pass pass;
};

// Gathers those of the first `block_count` blocks that match, and no rules.
void sfit_survey_start(struct sfit_survey *survey, const struct sfit_policy *policy,
		       const char *partition, size_t block_count);
void sfit_survey_free(struct sfit_survey *survey);

// The last that the survey has gathered of a kind such as SFIT_REQUIRE, or NULL.
const struct sfit_setting *sfit_survey_find(const struct sfit_survey *survey,
					    enum sfit_setting_kind kind, enum sfit_field field);
