// SPDX-License-Identifier: GPL-2.0-or-later
// What a probe (see SFIT_STATUS_WORD) may ask, in its job name: "QUESTION FROM",
// where FROM starts at 0. The status is then followed by a line "SFIT_PART_WORD NEXT HEX": a part
// of the answer, and the FROM of the next part, or 0 after the last.
#pragma once

#include "common/util/text.h"

#define SFIT_PART_WORD "sfit-part"
#define SFIT_QUESTION_SIZE 64

// Adds that line; and back, from all that the controller said. False if it has no such line.
void sfit_answer_add_part(struct sfit_text *out, size_t next, const char *bytes, size_t length);
bool sfit_answer_take_part(const char *said, size_t *next, struct sfit_text *answer);

// "running FIRST LAST OWNER": a line for each running job with an ID in that range, and each of its
// nodes. See common/protocol/live_table.h. Whoever is not an operator gets their own, whatever
// OWNER is.
#define SFIT_ASK_RUNNING "running"

// The text of the policy in force. No answer if its file was not for everyone to read.
#define SFIT_ASK_POLICY "policy"

// A line for each block and rule, with tabs between: the jobs that it has matched, refused, changed
// and warned, its mode, and its name.
#define SFIT_ASK_COUNTS "counts"
