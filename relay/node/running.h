// SPDX-License-Identifier: GPL-2.0-or-later
// The node agent's updates to the controller: what the node can do, and its running jobs.
#pragma once

#include "common/measure/spool.h"
#include "common/protocol/update.h"

struct sfit_updater {
	const char *node;
	struct sfit_abilities can; // may be changed before any call of sfit_updater_tend()
	int64_t lent;		   // likewise

	int64_t due; // when to call sfit_updater_tend(), by sfit_clock_ms()
	struct sfit_send_slot slot;
	struct sfit_abilities last_sent;
	bool is_known;	   // the controller has taken an update with `last_sent`
	unsigned failures; // in a row
	unsigned idle_rounds;
};

struct sfit_updater sfit_updater_start(const char *node, const struct sfit_spool *spool);

// Sends an update at once after the start and after a change of `can`, and retries that soon.
// Otherwise sends in the node's send slot: in each round while jobs run, or about once a minute.
void sfit_updater_tend(struct sfit_updater *updater, const struct sfit_spool *spool);
