// SPDX-License-Identifier: GPL-2.0-or-later
// Edits the environment of a batch job. A request without one is left without.
#pragma once

#include "job_submit/slurmctld.h"

// NULL if unset.
const char *sfit_environment_get(const job_desc_msg_t *desc, const char *name);

// A NULL value removes the variable.
void sfit_environment_set(job_desc_msg_t *desc, const char *name, const char *value);
