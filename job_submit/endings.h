// SPDX-License-Identifier: GPL-2.0-or-later
// Decides whether a job that had an OOM kill is requeued, and with how much memory.
#pragma once

#include "common/util/text.h"

// Answers a line of common/sizing/ending.h. False if the line cannot be read.
bool sfit_judge_ending(const char *question, struct sfit_text *answer);
