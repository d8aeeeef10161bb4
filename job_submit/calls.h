// SPDX-License-Identifier: GPL-2.0-or-later
// Answers the calls of common/protocol/protocol.h.
#pragma once

#include "job_submit/slurmctld.h"

extern int64_t sfit_loaded_at; // when init() ran, by sfit_clock_ms()

// SLURM_SUCCESS if the request is a job and no call. Otherwise the code that ends the RPC. May run
// in several threads at once.
int sfit_answer_call(const job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
