// SPDX-License-Identifier: GPL-2.0-or-later
// The node's courier: a relay that stays, so that a job need not start one. Jobs do without it, so
// no failure here is logged.
#pragma once

#include "common/node/spool.h"

// In slurmd, with which the courier ends.
void sfit_courier_start(const struct sfit_spool *spool);

// Has it send the report `name` of the outbox. False if that is still there after `timeout_ms`.
bool sfit_courier_call(const struct sfit_spool *spool, const char *name, int timeout_ms);
