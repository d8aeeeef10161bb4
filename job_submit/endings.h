// SPDX-License-Identifier: GPL-2.0-or-later
// Answers a node's questions about one attempt of a job; see common/sizing/ending.h. Both functions
// return an SFIT_ANSWER_*.
#pragma once

#include "common/util/text.h"

// Whether a job that had an OOM kill is requeued, and with how much memory.
int sfit_judge_ending(const char *question, struct sfit_text *answer);

// Which limit a job with a lower reservation gets. The policy has no say: it has accepted the job.
int sfit_judge_loan(const char *question, struct sfit_text *answer);
