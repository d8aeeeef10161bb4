// SPDX-License-Identifier: GPL-2.0-or-later
// Shows progress on standard error, if that is a terminal and the work takes more than a second.
#pragma once

// The first stage is "Reading from slurmdbd". `name` must last.
void sfit_progress_start(void);
void sfit_progress_stage(const char *name);
void sfit_progress_set(double share);

// Erases the line.
void sfit_progress_stop(void);
