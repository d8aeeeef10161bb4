// SPDX-License-Identifier: GPL-2.0-or-later
// Reports why a job's GPUs are not measured, in slurmd's log and in a file that `sfit doctor`
// reads. For the GPU reader, which serves one job.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A call of the driver that takes longer counts as hung.
#define SFIT_HANG_SECONDS 10

// Starts to report crashes and hangs too. Call _set_calling() before and after each driver call.
void sfit_faults_begin(int directory, uint32_t job_id);
void sfit_faults_set_calling(bool is_in_driver);

void sfit_fault_note(const char *reason);

// Removes the node's fault file. Call it after a successful reading.
void sfit_fault_clear(void);
