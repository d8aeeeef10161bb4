// SPDX-License-Identifier: GPL-2.0-or-later
// The short form of a run that the history stores.
#pragma once

#include "common/sizing/kind.h"
#include "common/sizing/run.h"

#include <stdint.h>

#define SFIT_HISTORY_DAYS 60
#define SFIT_HISTORY_SECONDS (SFIT_HISTORY_DAYS * 86400L)
#define SFIT_NO_TASK UINT32_MAX

struct sfit_kind_key {
	uint64_t name; // its hash, since no user's text is kept
	uint32_t uid;
};

enum sfit_past_flag {
	SFIT_PAST_PROVES_MEM = 1 << 0,	// `need` would have been enough
	SFIT_PAST_PROVES_TIME = 1 << 1, // and so would `seconds`
	SFIT_PAST_KEEPS_MEM = 1 << 2,	// it may have needed all that it had
	SFIT_PAST_KEEPS_TIME = 1 << 3,
	SFIT_PAST_LACKED_MEM = 1 << 4,
	SFIT_PAST_LACKED_TIME = 1 << 5,
	SFIT_PAST_COMPLETED = 1 << 6,
	SFIT_PAST_WHOLE_NODES = 1 << 7,
	// Release 1.1 also set bits 8 and 9.
	SFIT_PAST_EVICTED = 1 << 10,
};

// A run's limits, and what it used. Memory is in MiB for each node. An amount is 0 if it is
// unknown or had no limit.
struct sfit_past_run {
	uint32_t submit, end; // Unix time
	uint32_t job_id;      // of the array, if it has a task
	uint32_t task;
	uint32_t mem, need;
	uint32_t named;		   // by its steps: see sfit_run_share_named()
	uint32_t minutes, seconds; // its limit, and what it took
	uint32_t cpus;
	uint32_t setup; // see sfit_setup_of()
	uint16_t nodes;
	uint16_t flags;
};

struct sfit_kind_key sfit_kind_key(uint32_t uid, const struct sfit_kind *kind);

// A number that is the same for jobs in one partition with as many GPUs.
uint32_t sfit_setup_of(const char *partition, int64_t gpus);

// Leaves `submit`, `end`, `job_id` and `task` to the caller.
struct sfit_past_run sfit_past_run_of(const struct sfit_run *run, const char *partition);
