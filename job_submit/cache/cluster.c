// SPDX-License-Identifier: GPL-2.0-or-later
// The thread that reads the description of the cluster. `sfit-relay watch` keeps that in a file,
// since an RPC to slurmctld from inside a callback would wait on the callback's own locks.
#include "common/policy/cluster/description.h"
#include "common/util/clock.h"
#include "common/util/file.h"
#include "common/util/hash.h"
#include "job_submit/cache/current.h"

#include <fcntl.h>

#define POLL_MS 1000
#define FIRST_POLL_MS 100 // until the relay first writes or touches the file
#define STALE_AFTER_MS 20000

static struct sfit_supervisor watcher = {.command = "watch",
					 .title = "the watcher of the cluster",
					 .consequence =
						 "changes to partitions and nodes go unnoticed",
					 .child.socket = -1};

// Only the thread uses this.
static struct description {
	struct sfit_text path;
	struct stat last_read;
	struct sfit_cluster *cluster; // in use
	enum sfit_cluster_state state;
	uint64_t hash;
	int64_t fresh_until; // by our own clock, as the file's time may be another host's
	bool is_confirmed, is_damaged;
} own;

// The description in use if the file still says the same. NULL if the file is damaged.
static struct sfit_cluster *parse(int fd)
{
	struct sfit_cluster *cluster = NULL;
	sfit_auto_text text = {0};

	if (sfit_file_read_fd(fd, SFIT_DESCRIPTION_MAX_BYTES, &text)) {
		const uint64_t hash = sfit_hash(sfit_text_str(&text), text.length);

		cluster = own.cluster && hash == own.hash
				  ? own.cluster
				  : sfit_description_read(sfit_text_str(&text), text.length);
		own.hash = cluster ? hash : own.hash;
	}
	return cluster;
}

// NULL unless the file has been written or touched since the last call, and is good.
static struct sfit_cluster *read_if_written(void)
{
	sfit_auto_fd fd = open(sfit_text_str(&own.path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct sfit_cluster *cluster = NULL;
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && !sfit_is_same_file(&status, &own.last_read)) {
		own.last_read = status;
		cluster = S_ISREG(status.st_mode) ? parse(fd) : NULL;
		own.is_damaged = !cluster;
	}
	return cluster;
}

static enum sfit_cluster_state state_of(const struct sfit_cluster *cluster)
{
	if (own.is_damaged)
		return SFIT_CLUSTER_DAMAGED;
	if (!cluster)
		return SFIT_CLUSTER_MISSING;
	return own.is_confirmed && sfit_clock_until(own.fresh_until) ? SFIT_CLUSTER_FRESH
								     : SFIT_CLUSTER_STALE;
}

static void swap_in(struct sfit_cluster *cluster)
{
	const enum sfit_cluster_state state = state_of(cluster);
	const char *path = sfit_text_str(&own.path);

	if (cluster == own.cluster && state == own.state)
		return;
	sfit_current_set_cluster(own.cluster = cluster, own.state = state);
	if (state == SFIT_CLUSTER_FRESH && cluster)
		slurm_info("sfit: the cluster is known: %zu partitions, %zu nodes",
			   cluster->partition_count, cluster->node_count);
	else if (state == SFIT_CLUSTER_DAMAGED)
		slurm_error("sfit: %s is damaged; it is ignored until it is written again", path);
	else if (own.is_confirmed)
		slurm_error("sfit: the description of the cluster in %s is stale", path);
}

static unsigned look_at_file(void)
{
	struct sfit_cluster *cluster = read_if_written();

	if (cluster) {
		own.is_confirmed = true;
		own.fresh_until = sfit_clock_ms() + STALE_AFTER_MS;
	}
	swap_in(cluster ? cluster : own.cluster);
	return !own.is_confirmed && sfit_clock_until(own.fresh_until) ? FIRST_POLL_MS : POLL_MS;
}

// What the last slurmctld left is used, but counts as stale.
static void read_first(void)
{
	own = (struct description){.fresh_until = sfit_clock_ms() + STALE_AFTER_MS};
	sfit_text_printf(&own.path, "%s/sfit/" SFIT_DESCRIPTION_NAME, sfit_paths.state);
	swap_in(read_if_written());
}

static void forget(void)
{
	sfit_current_set_cluster(NULL, SFIT_CLUSTER_MISSING);
	sfit_text_free(&own.path);
}

struct sfit_worker sfit_cluster_worker =
	SFIT_WORKER(.name = "sfit-cluster", .begin = read_first, .step = look_at_file,
		    .end = forget, .relay = &watcher);
