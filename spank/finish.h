// SPDX-License-Identifier: GPL-2.0-or-later
// Writes a job's report when the job leaves the node, and waits a short time for the node agent to
// send it. Faults are logged; none is passed on to Slurm.
#pragma once

#include "common/measure/options.h"
#include "spank/meter.h"

// With PrologFlags=Contain, from the exit hook of every step: only the job's last step on the node
// does anything. `has_tally` says whether this step's last sample reached the tally.
void sfit_finish_if_last_step(const struct sfit_step *step, bool has_tally,
			      const struct sfit_spank_options *options);

// Without PrologFlags=Contain, from the epilog hook.
void sfit_finish_in_epilog(uint32_t job_id, const struct sfit_spank_options *options);
