// SPDX-License-Identifier: GPL-2.0-or-later
// The policy and the description of the cluster that are in force. Each has a thread that parses a
// changed file and then replaces the old object whole, so callbacks in many threads can share them.
#pragma once

#include "common/policy/cluster/cluster.h"
#include "common/policy/policy.h"
#include "job_submit/thread/worker.h"

#include <time.h>

enum sfit_file_state {
	SFIT_FILE_MISSING,
	SFIT_FILE_OK,
	SFIT_FILE_UNREADABLE, // this and the rest are rejected
	SFIT_FILE_UNSAFE,
	SFIT_FILE_MISTAKEN,
	SFIT_FILE_LOST, // there was a policy, but its saved copy is no good either
};

// What a block or rule has done, or would have.
struct sfit_counts {
	atomic_ulong matched, effects[SFIT_EFFECT_COUNT];
};

struct sfit_loaded {
	struct sfit_policy *policy;
	struct sfit_label digest;
	struct sfit_text content; // its bundle; empty unless everyone may read its files
	time_t since;
	struct sfit_counts counts[]; // for each section
};

enum sfit_cluster_state {
	SFIT_CLUSTER_MISSING,
	SFIT_CLUSTER_FRESH,
	SFIT_CLUSTER_STALE,   // `sfit-relay watch` has not confirmed it lately, or since the start
	SFIT_CLUSTER_DAMAGED, // the file is damaged; an earlier description may be in use
};

// Each pointer is NULL if there has never been a good file.
struct sfit_current {
	struct sfit_loaded *loaded;
	enum sfit_file_state file_state;
	struct sfit_cluster *cluster;
	enum sfit_cluster_state cluster_state;
};

// Nothing is replaced until the release. A thread must not hold it twice at once.
const struct sfit_current *sfit_current_hold(void);
void sfit_current_release(void);

// For the two threads. These free the old object, unless they are given it again.
void sfit_current_set_policy(struct sfit_loaded *loaded, enum sfit_file_state state);
void sfit_current_set_cluster(struct sfit_cluster *cluster, enum sfit_cluster_state state);

// In policy.c and cluster.c. Each reads its file once before its thread starts.
extern struct sfit_worker sfit_policy_worker, sfit_cluster_worker;
