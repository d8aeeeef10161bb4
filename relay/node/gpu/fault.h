// SPDX-License-Identifier: GPL-2.0-or-later
// Why a job's GPUs are not measured: for the system log, and for `sfit doctor`. A process serves
// one job.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A call of the driver that takes longer counts as hung.
#define SFIT_HANG_SECONDS 10

// From now on, a crash and a hang are noted too.
void sfit_faults_begin(int directory, uint32_t job_id);
void sfit_faults_set_calling(bool is_in_driver);

void sfit_fault_note(const char *reason);

// The GPUs have been read, so what the node last noted is over.
void sfit_fault_clear(void);
