// SPDX-License-Identifier: GPL-2.0-or-later
// The advice at the end of a job's log. Only the controller has the earlier runs and the policy.
#pragma once

#include "common/util/text.h"

// The handler of the call `advice`. Returns an SFIT_ANSWER_*.
int sfit_advise_ending_job(const char *line, struct sfit_text *answer);
