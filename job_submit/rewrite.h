// SPDX-License-Identifier: GPL-2.0-or-later
// Writes a verdict's changes into a request, and into all that sbatch derives from each option.
#pragma once

#include "common/policy/job/verdict.h"
#include "job_submit/slurmctld.h"

// Afterwards the words of the verdict's job may no longer be valid.
void sfit_rewrite(job_desc_msg_t *desc, const struct sfit_verdict *verdict);

// False, with the reason, for a request that would take too long to write to.
bool sfit_can_rewrite(const job_desc_msg_t *desc, const struct sfit_verdict *verdict,
		      struct sfit_text *why);
