// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the attempts that ended with no report from any node, as when a job's launch never reached
// slurmd. Each gets a report without figures, and so a record that says that no node measured it.
// A node's report that comes later replaces that record.
#pragma once

// Call this regularly, with `lock` as the journal's lock file. Its date is the end time up to which
// attempts have been checked.
void sfit_report_the_unreported(const char *state_directory, int lock);
