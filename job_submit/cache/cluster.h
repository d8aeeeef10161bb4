// SPDX-License-Identifier: GPL-2.0-or-later
// The description of the cluster. `sfit-relay watch` keeps it in a file, since asking slurmctld
// from inside a callback would wait on the callback's own locks. A thread swaps a changed file in.
#pragma once

#include "common/policy/cluster/cluster.h"
#include "job_submit/cache/shared.h"

enum sfit_snapshot_state {
	SFIT_SNAPSHOT_MISSING,
	SFIT_SNAPSHOT_FRESH,
	SFIT_SNAPSHOT_STALE,   // the watcher has not vouched for it lately, or since the start
	SFIT_SNAPSHOT_DAMAGED, // the file is; an earlier description may be in use
};

struct sfit_snapshot {
	struct sfit_shared shared;
	struct sfit_cluster *cluster;
};

// Reads what the last controller left before it returns. `slurm_conf_path` may be NULL.
void sfit_snapshot_start(const char *state_directory, const char *slurm_conf_path);
void sfit_snapshot_stop(void);

// Looks at the file now, not within the next second.
void sfit_snapshot_wake(void);

// Stays valid until released. NULL if there has never been a good one.
struct sfit_snapshot *sfit_snapshot_hold(enum sfit_snapshot_state *state);

// Takes NULL.
void sfit_snapshot_release(struct sfit_snapshot *snapshot);
