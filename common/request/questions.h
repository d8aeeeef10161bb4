// SPDX-License-Identifier: GPL-2.0-or-later
// What a probe (see SFIT_STATUS_WORD) may ask about the policy, in its job name: "QUESTION FROM",
// where FROM starts at 0. The status is then followed by a line "SFIT_PART_WORD NEXT HEX": a part
// of the answer, and the FROM of the next part, or 0 after the last.
#pragma once

#define SFIT_PART_WORD "sfit-part"

// The text of the policy in force. No answer if its file was not for everyone to read.
#define SFIT_ASK_POLICY "policy"

// A line for each block and rule, with tabs between: the jobs that it has matched, refused, changed
// and warned, its mode, and its name.
#define SFIT_ASK_COUNTS "counts"
