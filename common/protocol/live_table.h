// SPDX-License-Identifier: GPL-2.0-or-later
// The latest figures of running jobs, in the controller's memory. Any thread may call. See
// docs/delivery.md.
//
// A node's update takes the place of its last. It has these lines, each with a newline:
//
//	sfit-live1 NODE
//	sfit-turn1 ...            the node's turn so far
//	JOBID OWNER sfit-report1 ...    for each job, the report that it would get if it ended now
//
// The board does not read the reports, so nodes and the command may be newer than the controller.
#pragma once

#include "common/protocol/send_slot.h"

#include <pthread.h>

#define SFIT_UPDATE_PREFIX "sfit-live1 "
#define SFIT_UPDATE_MAX_LENGTH (256 << 10)
#define SFIT_LIVE_TABLE_MAX_BYTES (44 << 20)
#define SFIT_SEND_SLOT_GAP_MS 55

// The owner of a job whose steps were started by an earlier release; and in a search, anyone.
#define SFIT_NO_OWNER UINT32_MAX

// Start from {.lock = PTHREAD_MUTEX_INITIALIZER}.
struct sfit_live_table {
	pthread_mutex_t lock;
	struct sfit_live_slot *seats; // in the order of their turns
	size_t seat_count;
	size_t bytes;
	uint64_t updates;
};

enum sfit_posting {
	SFIT_UPDATE_TAKEN,
	SFIT_UPDATE_CUT,     // the board is full, and has taken the jobs that fit
	SFIT_UPDATE_REFUSED, // it is damaged, or memory ran out
};

// Unless the update is refused, `turn` gets the node's. A round has room for `cluster_nodes`.
enum sfit_posting sfit_live_table_post(struct sfit_live_table *board, struct sfit_span update,
				       size_t cluster_nodes, struct sfit_send_slot *turn);

struct sfit_search {
	uint32_t first_job, last_job;
	uint32_t owner;
	bool or_unowned; // also the jobs whose owner is not known
};

// Adds the reports that match, each with a newline, from the seat `from` on. Stops after the node
// with which they pass `enough` bytes. Returns the seat to go on from, or 0 after the last.
size_t sfit_live_table_list(struct sfit_live_table *board, const struct sfit_search *search,
			    size_t from, size_t enough, struct sfit_text *reports);

// The time from one of a node's turns to the next, in a cluster of that size.
int64_t sfit_live_table_round_ms(size_t cluster_nodes);

void sfit_live_table_clear(struct sfit_live_table *board);
