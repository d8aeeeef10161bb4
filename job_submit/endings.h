// SPDX-License-Identifier: GPL-2.0-or-later
// Answers the calls of common/sizing/ending.h.
#pragma once

#include "job_submit/slurmctld.h"

// False if the request is no such call. Otherwise `rc` gets the code that ends it.
bool sfit_endings_claim(const job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg, int *rc);
