// SPDX-License-Identifier: GPL-2.0-or-later
// A node's spool: SlurmdSpoolDir/sfit, mode 0700, owned by the user that slurmd runs as.
//
//	running/JOBID      the tally of an attempt, which all its steps on this node update
//	outbox/JOBID.TIME  its report: one line of report.h and a newline
//
// The epilog turns the first into the second, on disk, and then runs
//
//	sfit-relay deliver OUTBOX JOBID.TIME
//
// and waits a short time for it to exit: with 0 once that report is delivered, or with another
// status and one line on stderr. When slurmd starts it runs `sfit-relay deliver OUTBOX` and does not
// wait. What is in the outbox is the relay's to send, bound and remove, but for names that end in
// ".new", which are still being written.
#pragma once

#include "common/base/text.h"

#define SFIT_SPOOL_NAME "sfit"
#define SFIT_SPOOL_RUNNING "running"
#define SFIT_SPOOL_OUTBOX "outbox"

// Adds the spool's path, given slurm.conf's SlurmdSpoolDir, in which %n and %h are replaced.
void sfit_spool_path(const char *slurmd_spool_dir, const char *node_name, const char *host_name,
		     struct sfit_text *path);
