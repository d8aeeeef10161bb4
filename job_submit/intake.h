// SPDX-License-Identifier: GPL-2.0-or-later
// The recording side of the plugin: takes the nodes' reports, journals them, and keeps a publisher
// running. See docs/delivery.md.
#pragma once

#include "job_submit/slurmctld.h"

// Faults are logged. Without a thread, reports are turned away and stay on their nodes.
void sfit_intake_start(void);
void sfit_intake_stop(void);

// True if the call is a node's report or update or a status probe, and no job: job_submit() then
// returns *rc, which is never SLURM_SUCCESS. May run in several threads at once, and never blocks.
bool sfit_intake_claims(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg, int *rc);
