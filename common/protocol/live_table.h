// SPDX-License-Identifier: GPL-2.0-or-later
// The latest update (see update.h) of each node, in the controller's memory. Any thread may call.
// The table does not read the jobs' reports. Each `now` is a time from sfit_clock_ms().
#pragma once

#include "common/protocol/update.h"

#include <pthread.h>

#define SFIT_LIVE_TABLE_MAX_BYTES (44 << 20)
#define SFIT_SEND_SLOT_GAP_MS 55

// Start from {.lock = PTHREAD_MUTEX_INITIALIZER}.
struct sfit_live_table {
	pthread_mutex_t lock;
	struct sfit_live_slot **slots; // in the order of the send slots; NULL if free
	size_t slot_count;
	void *by_name; // a tsearch() tree of the same
	size_t bytes;  // of the jobs' reports
	struct sfit_census {
		size_t nodes;	  // that are not silent
		uint64_t changes; // rises whenever sfit_live_table_node() gets a different result
	} census;
	int64_t next_silence; // no node becomes silent before this time
};

enum sfit_posting {
	SFIT_UPDATE_TAKEN,
	SFIT_UPDATE_CUT,     // the table is full, and has taken the jobs that fit
	SFIT_UPDATE_REFUSED, // the update is damaged, or memory ran out
};

// Replaces the node's last update. Unless the update is refused, `slot` gets the node's send slot.
enum sfit_posting sfit_live_table_post(struct sfit_live_table *table, struct sfit_span update,
				       size_t cluster_nodes, int64_t now,
				       struct sfit_send_slot *slot);

// What the node last said. False if it is silent: it has stopped calling, or has never called.
bool sfit_live_table_node(struct sfit_live_table *table, const char *name, int64_t now,
			  struct sfit_node_status *status);

struct sfit_census sfit_live_table_census(struct sfit_live_table *table, int64_t now);

struct sfit_search {
	uint32_t first_job, last_job;
	uint32_t owner;
	bool or_unowned; // also the jobs whose owner is not known
};

// Adds a line for each report that matches, from the slot `from` on. If `search` is NULL, adds the
// name and status of each node that is not silent instead. Stops after the node with which `lines`
// reaches `enough` bytes. Returns the slot to go on from, or 0 after the last.
size_t sfit_live_table_list(struct sfit_live_table *table, const struct sfit_search *search,
			    int64_t now, size_t from, size_t enough, struct sfit_text *lines);

// In a cluster of that size: the time between a node's send slots, and until a node is silent.
int64_t sfit_live_table_round_ms(size_t cluster_nodes);
int64_t sfit_live_table_silence_ms(size_t cluster_nodes);

void sfit_live_table_clear(struct sfit_live_table *table);
