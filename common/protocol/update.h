// SPDX-License-Identifier: GPL-2.0-or-later
// What a node tells the controller about itself and its running jobs, and when. An update has these
// lines, each with a newline:
//
//	sfit-live1 NODE
//	sfit-turn1 at=5500 round=21120  the node's send slot so far
//	sfit-node1 version=1.2.0 ...    the node's status; releases 1.0 and 1.1 leave this line out
//	JOBID OWNER sfit-report1 ...    for each job, the report that it would get if it ended now
#pragma once

#include "common/util/span.h"
#include "common/util/text.h"

#include <stdint.h>

#define SFIT_UPDATE_MAX_LENGTH (256 << 10)

// The owner of a job whose steps were started by an earlier release; and in a search, anyone.
#define SFIT_NO_OWNER UINT32_MAX

// A node may send whenever Unix time, modulo `round`, is `at`. The controller gives each node its
// own send slot, which limits the calls that it gets. In milliseconds; `round` is 0 for no slot.
struct sfit_send_slot {
	int64_t at, round;
};

#define SFIT_SEND_SLOT_MAX_LENGTH 256
void sfit_send_slot_format(struct sfit_send_slot slot, struct sfit_text *line);
bool sfit_send_slot_parse(struct sfit_span line, struct sfit_send_slot *slot);

// The slot's next time that is at least a second away, so that a node does not send twice in it.
int64_t sfit_send_slot_next(struct sfit_send_slot slot, int64_t unix_ms);

// A node without jobs sends once in this many rounds, which is about once a minute.
int64_t sfit_idle_rounds(int64_t round_ms);

// What a node can do.
struct sfit_abilities {
	bool records;	       // it has the SPANK plugin, and its spool can be written
	bool gpus, scratch;    // it measures these
	bool lends;	       // it can lend memory that jobs do not use
	char why_not_lend[96]; // for people; "" if it lends
};

bool sfit_abilities_equal(const struct sfit_abilities *a, const struct sfit_abilities *b);

struct sfit_node_status {
	char version[24]; // of sfit; "" for 1.0 and 1.1
	struct sfit_abilities can;
	int64_t lent; // MiB: its running jobs' limits, less their lowered reservations
};

// The line has key=value words, a tab, and then `why_not_lend`.
void sfit_node_status_format(const struct sfit_node_status *status, struct sfit_text *line);
bool sfit_node_status_parse(struct sfit_span line, struct sfit_node_status *status);

// The first three lines of an update.
struct sfit_update_heading {
	char node[128];
	struct sfit_send_slot slot;
	struct sfit_node_status status;
};

void sfit_update_heading_format(const struct sfit_update_heading *heading,
				struct sfit_text *update);

// Leaves the jobs' lines in `update`.
bool sfit_update_heading_take(struct sfit_span *update, struct sfit_update_heading *heading);
