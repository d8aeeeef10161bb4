// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Log lines for the callbacks. Writing one costs more than the verdict and can wait on the disk, so
 * a thread hands them to slurmctld's log, in order and within milliseconds.
 */
#pragma once

#include "common/policy/job/verdict.h"

void sfit_log_start(void);

// Writes what is still queued.
void sfit_log_stop(void);

// `line` holds no line break, and gets the prefix "sfit: ". Unless `amounts` is NULL, the thread
// puts them into words at that offset.
void sfit_log_later(const char *line, const struct sfit_amounts *amounts, size_t offset);
