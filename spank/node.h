// SPDX-License-Identifier: GPL-2.0-or-later
// What a node does between jobs. Faults are logged; none is passed on to Slurm.
#pragma once

#include "spank/options.h"

#include <stdint.h>

// slurmd has started: prepares the spool, and sends what is left in it.
void sfit_node_start(const struct sfit_spank_options *options);

// As the job leaves: makes the job's report, and waits a short time for its delivery.
void sfit_node_finish_job(uint32_t job_id, const struct sfit_spank_options *options);

// The same, from the exit hook of the extern step.
void sfit_node_finish_job_from_step(uint32_t job_id, const struct sfit_spank_options *options);
