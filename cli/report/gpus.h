// SPDX-License-Identifier: GPL-2.0-or-later
// Each of a job's GPUs, on its page and in JSON.
#pragma once

#include "cli/report/nodes.h"

#include <jansson.h>

// False, or NULL, if memory ran out.
bool sfit_print_gpus(const struct sfit_job_nodes *nodes);
json_t *sfit_gpus_json(const struct sfit_job_nodes *nodes);
