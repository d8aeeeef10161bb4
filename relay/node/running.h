// SPDX-License-Identifier: GPL-2.0-or-later
// The courier's updates on the node's running jobs. One that is lost is not sent again.
#pragma once

#include "common/protocol/send_slot.h"
#include "common/measure/spool.h"

struct sfit_updater {
	struct sfit_send_slot turn; // from the controller
	int64_t due;		    // by sfit_clock_ms()
	unsigned unanswered;	    // calls so far
};

struct sfit_updater sfit_updater_start(const struct sfit_spool *spool);

// Does nothing before an update is due, and makes no call for a node without jobs.
void sfit_updater_tend(struct sfit_updater *updater, const struct sfit_spool *spool);
