// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/cache/cluster.h"

#include "common/util/file.h"
#include "common/util/hash.h"
#include "common/policy/cluster/description.h"
#include "common/util/clock.h"
#include "job_submit/facts.h"
#include "job_submit/slurmctld.h"
#include "job_submit/supervisor.h"
#include "job_submit/worker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MS 1000
#define FIRST_POLL_MS 100 // until the first word from the watcher
#define STALE_AFTER_MS 20000

static unsigned do_round(void);
static struct sfit_worker worker = SFIT_WORKER(do_round);
static struct sfit_slot slot = SFIT_SLOT;

// The worker's own.
static struct sfit_pool paths;
static const char *path;
static struct sfit_supervisor watcher;
static struct stat last_read;
static uint64_t hash_in_use;
static int64_t fresh_until; // by our own clock, as the file's may be another host's
static bool is_vouched_for, is_damaged;

struct sfit_snapshot *sfit_snapshot_hold(enum sfit_snapshot_state *state)
{
	int number;
	struct sfit_snapshot *snapshot = sfit_slot_hold(&slot, &number);

	*state = (enum sfit_snapshot_state)number;
	return snapshot;
}

void sfit_snapshot_release(struct sfit_snapshot *snapshot)
{
	sfit_slot_release(&slot, snapshot);
}

static void destroy(struct sfit_shared *shared)
{
	sfit_cluster_free(((struct sfit_snapshot *)shared)->cluster);
	free(shared);
}

// The one in use if the file still says the same. NULL if it is damaged.
static struct sfit_snapshot *parse(int fd)
{
	struct sfit_snapshot *snapshot = NULL;
	struct sfit_text text = {0};
	bool is_read = sfit_file_read_fd(fd, SFIT_SNAPSHOT_MAX_BYTES, &text);
	uint64_t hash = sfit_hash(sfit_text_str(&text), text.length);

	if (is_read && slot.current && hash == hash_in_use) {
		snapshot = (struct sfit_snapshot *)slot.current;
	} else if (is_read) {
		struct sfit_cluster *cluster =
			sfit_snapshot_read(sfit_text_str(&text), text.length);

		if (cluster && (snapshot = malloc(sizeof(*snapshot)))) {
			*snapshot = (struct sfit_snapshot){{destroy, 0}, cluster};
			hash_in_use = hash;
		} else {
			sfit_cluster_free(cluster);
		}
	}
	sfit_text_free(&text);
	return snapshot;
}

// NULL unless the file has been written or touched since the last call, and is good.
static struct sfit_snapshot *read_if_written(void)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct sfit_snapshot *snapshot = NULL;
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && !sfit_is_same_file(&status, &last_read)) {
		last_read = status;
		snapshot = S_ISREG(status.st_mode) ? parse(fd) : NULL;
		is_damaged = !snapshot;
	}
	sfit_close(fd);
	return snapshot;
}

static enum sfit_snapshot_state state_of(const struct sfit_snapshot *snapshot)
{
	if (is_damaged)
		return SFIT_SNAPSHOT_DAMAGED;
	if (!snapshot)
		return SFIT_SNAPSHOT_MISSING;
	return is_vouched_for && sfit_clock_until(fresh_until) ? SFIT_SNAPSHOT_FRESH
							       : SFIT_SNAPSHOT_STALE;
}

// `snapshot` is NULL to keep the one in use.
static void swap_in(struct sfit_snapshot *snapshot)
{
	bool is_new = snapshot && &snapshot->shared != slot.current;

	if (!snapshot)
		snapshot = (struct sfit_snapshot *)slot.current;
	enum sfit_snapshot_state state = state_of(snapshot);

	if (!is_new && (int)state == slot.state)
		return;
	sfit_slot_put(&slot, snapshot, (int)state);
	if (is_new)
		sfit_prepare_facts();
	if (state == SFIT_SNAPSHOT_FRESH && snapshot)
		slurm_info("sfit: the cluster is known: %zu partitions, %zu nodes",
			   snapshot->cluster->partition_count, snapshot->cluster->node_count);
	else if (state == SFIT_SNAPSHOT_DAMAGED)
		slurm_error("sfit: %s is damaged; it is ignored until it is written anew", path);
	else if (is_vouched_for)
		slurm_error("sfit: the description of the cluster in %s is stale", path);
}

static unsigned do_round(void)
{
	sfit_supervisor_tend(&watcher);

	struct sfit_snapshot *snapshot = read_if_written();

	if (snapshot) {
		is_vouched_for = true;
		fresh_until = sfit_clock_ms() + STALE_AFTER_MS;
	}
	swap_in(snapshot);
	return !is_vouched_for && sfit_clock_until(fresh_until) ? FIRST_POLL_MS : POLL_MS;
}

void sfit_snapshot_start(const char *state_directory, const char *slurm_conf_path)
{
	path = sfit_pool_printf(&paths, "%s/sfit/" SFIT_SNAPSHOT_NAME, state_directory);
	watcher = (struct sfit_supervisor){
		.command = "watch",
		.title = "the watcher of the cluster",
		.consequence = "changes to partitions and nodes go unnoticed",
		.state_directory = sfit_pool_printf(&paths, "%s", state_directory),
		.slurm_conf =
			slurm_conf_path ? sfit_pool_printf(&paths, "%s", slurm_conf_path) : NULL,
		.child.socket = -1};
	last_read = (struct stat){0};
	is_vouched_for = is_damaged = false;
	fresh_until = sfit_clock_ms() + STALE_AFTER_MS;
	swap_in(read_if_written());
	sfit_worker_start(&worker, "sfit-cluster");
}

void sfit_snapshot_wake(void)
{
	sfit_worker_wake(&worker);
}

void sfit_snapshot_stop(void)
{
	sfit_worker_stop(&worker);
	sfit_supervisor_stop(&watcher);
	sfit_slot_put(&slot, NULL, SFIT_SNAPSHOT_MISSING);
	sfit_pool_free(&paths);
}
