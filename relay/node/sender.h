// SPDX-License-Identifier: GPL-2.0-or-later
// The child of the node agent that calls slurmctld. It sends the reports in the outbox and the
// updates on running jobs, and reports the jobs that left the node without a report.
#pragma once

#include "common/measure/this_node.h"

#include <stdint.h>

// Returns after minutes of failure. A new process reads slurm.conf again, and so finds a controller
// that has moved.
void sfit_run_sender(const struct sfit_this_node *node, uint32_t unused);
