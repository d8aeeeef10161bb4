// SPDX-License-Identifier: GPL-2.0-or-later
// Holds the figures of running jobs, and tells them to whom they concern. For the callbacks.
#pragma once

#include "common/protocol/live_table.h"

// Takes a trusted sender's update, and adds the node's turn to `answer`.
enum sfit_posting sfit_running_post(const char *update, struct sfit_text *answer);

// Adds a word to the status, with a space after it.
void sfit_running_status(struct sfit_text *words);

// Adds a part of the answer if the question is SFIT_ASK_RUNNING.
void sfit_running_answer(const char *question, uint32_t asker, struct sfit_text *out);

void sfit_running_forget(void);
