// SPDX-License-Identifier: GPL-2.0-or-later
// What runs say about --tmp. Slurm only chooses nodes by it, so too little kills no job at once.
#pragma once

#include "common/sizing/notes.h"

// In MiB, for the last run. One that named no --tmp gets no amount: where nodes have no TmpDisk,
// Slurm would refuse it.
struct sfit_change sfit_advise_tmp(const struct sfit_run *const *runs, size_t count, double margin);

// The run may be running still.
void sfit_note_scratch(struct sfit_notes *notes, const struct sfit_run *run);
