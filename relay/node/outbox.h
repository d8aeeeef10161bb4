// SPDX-License-Identifier: GPL-2.0-or-later
// Sends the reports in a spool's outbox to slurmctld. A report is removed once slurmctld has it on
// disk.
#pragma once

#include "client/controller.h"

// First drops the reports that are too old or too many. Returns SFIT_ANSWER_STORED if the
// outbox is now empty, and otherwise the answer that kept a report back.
// The arguments are as for openat().
int sfit_send_outbox(int directory, const char *path);
