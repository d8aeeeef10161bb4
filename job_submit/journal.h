// SPDX-License-Identifier: GPL-2.0-or-later
// Takes the nodes' reports. A thread writes them to the journal, and keeps a publisher running.
// See docs/internals/delivery.md.
#pragma once

#include "job_submit/thread/worker.h"

// Is started only if there is a slurmdbd to write to.
extern struct sfit_worker sfit_journal_worker;
bool sfit_has_slurmdbd(void);

// Returns an SFIT_ANSWER_*. May run in several threads at once, and never blocks.
int sfit_journal_offer(const char *report, size_t length);

// Adds its words to the answer of the status call.
void sfit_journal_status(struct sfit_text *words);
