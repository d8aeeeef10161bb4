// SPDX-License-Identifier: GPL-2.0-or-later
// Log lines for the callbacks. Writing one costs more than the verdict and can wait on the disk, so
// a thread hands them to slurmctld's log, in order and within milliseconds.
#pragma once

#include "job_submit/thread/worker.h"

extern struct sfit_worker sfit_log_worker;

// `line` has no line break, and gets the prefix "sfit: ". Frees `line`.
void sfit_log_later(struct sfit_text *line);
