// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/lending/guard.h"

#include "common/lending/stop.h"
#include "common/measure/cgroup_files.h"
#include "common/record/figure.h"
#include "common/sizing/victim.h"
#include "common/util/clock.h"
#include "common/util/file.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#define POOL_FILE "pool"
#define STAT_SIZE 8192
#define LOCK_WAIT_MS 2000

// The guard looks again before jobs that grow this fast could have filled the pool.
#define GROWTH_PER_CPU_AND_MS (4 * SFIT_MIB)
#define MOST_GROWING_CPUS 16
#define SHORTEST_PAUSE_MS 2
#define LONGEST_PAUSE_MS 1000

// The file has these as lines, in this order.
struct pool {
	char cgroup[SFIT_CGROUP_PATH_SIZE];
	char own_limit[32]; // what the limit's file had before sfit wrote to it
	double size;	    // bytes
	bool unified;

	int directory; // the cgroup
};

static const char *limit_file(const struct pool *pool)
{
	return pool->unified ? "memory.high" : "memory.limit_in_bytes";
}

// Close `directory` if this succeeds.
static bool open_pool(int jobs, struct pool *pool)
{
	char content[SFIT_CGROUP_PATH_SIZE + 128], *rest = content;

	sfit_cgroup_read(jobs, POOL_FILE, content, sizeof(content));
	snprintf(pool->cgroup, sizeof(pool->cgroup), "%s", strsep(&rest, "\n"));
	snprintf(pool->own_limit, sizeof(pool->own_limit), "%s", rest ? strsep(&rest, "\n") : "");
	pool->size = rest ? sfit_number_at(strsep(&rest, "\n")) : NAN;
	pool->unified = rest && *rest == '1';
	pool->directory = pool->size > 0 ? sfit_cgroup_open_directory(AT_FDCWD, pool->cgroup) : -1;
	return pool->directory >= 0;
}

static bool save_pool(int jobs, const struct pool *pool)
{
	struct sfit_text content = {0};
	bool is_saved;

	sfit_text_printf(&content, "%s\n%s\n%.0f\n%d\n", pool->cgroup, pool->own_limit, pool->size,
			 pool->unified);
	is_saved = !content.failed &&
		   sfit_file_replace(jobs, POOL_FILE, 0600, content.data, content.length);
	sfit_text_free(&content);
	return is_saved;
}

static void lift_limit(const struct pool *pool)
{
	sfit_cgroup_write(pool->directory, limit_file(pool), pool->own_limit);
}

struct bytes {
	double held;  // what the kernel cannot drop. It is from memory.stat, which can be 2 s old
	double usage; // with file cache, and up to date
};

static struct bytes bytes_in(int parent, const char *path, bool unified)
{
	const int directory = sfit_cgroup_open_directory(parent, path);
	const double usage =
		sfit_cgroup_number(directory, unified ? "memory.current" : "memory.usage_in_bytes");
	char stat[STAT_SIZE];

	sfit_cgroup_read(directory, "memory.stat", stat, sizeof(stat));
	sfit_close(directory);
	return (struct bytes){fmin(fmax(sfit_cgroup_held(stat, unified), 0), usage), usage};
}

static double held_in(int parent, const char *path, bool unified)
{
	return bytes_in(parent, path, unified).held;
}

// The kernel cannot kill a job that is already dying. If the pool filled while such a job still has
// borrowed memory, the victim could be a job that has its full reservation.
static bool is_stopped_job_borrowing(int jobs)
{
	struct sfit_watched_job *lowered;
	const size_t count = sfit_watched_list_lowered(jobs, SIZE_MAX, &lowered);
	bool found = false;

	for (size_t i = 0; i < count && !found; i++)
		found = sfit_watched_stopped(jobs, lowered[i].job_id) &&
			held_in(AT_FDCWD, lowered[i].cgroup, false) >
				(double)lowered[i].reservation * SFIT_MIB;
	free(lowered);
	return found;
}

// A step that is starting has a read lock on jobs/.
static bool may_have_limit(int jobs, const struct pool *pool)
{
	struct flock starting = {.l_type = F_WRLCK};

	return faccessat(jobs, POOL_FILE, F_OK, 0) == 0 &&
	       (pool->unified ||
		(fcntl(jobs, F_OFD_GETLK, &starting) == 0 && starting.l_type == F_UNLCK));
}

// Each look does this, since systemd resets the limit at a daemon-reload. The second check is for
// whoever lifts the limit meanwhile, and lets them do so without waiting for a lock.
static void set_limit(int jobs, const struct pool *pool)
{
	char bytes[32];

	if (sfit_cgroup_number(pool->directory, limit_file(pool)) == pool->size ||
	    !may_have_limit(jobs, pool) || (!pool->unified && is_stopped_job_borrowing(jobs)))
		return;
	snprintf(bytes, sizeof(bytes), "%.0f", pool->size);
	sfit_cgroup_write(pool->directory, limit_file(pool), bytes);
	if (!may_have_limit(jobs, pool))
		lift_limit(pool);
}

// A job's cgroup is in slurmstepd.scope on v2, and in slurm/uid_N on v1.
static bool find_pool(const struct sfit_watched_job *job, struct pool *pool)
{
	*pool = (struct pool){.unified = job->unified};
	snprintf(pool->cgroup, sizeof(pool->cgroup), "%s", job->cgroup);
	for (int levels = job->unified ? 1 : 2; levels && strrchr(pool->cgroup, '/'); levels--)
		*strrchr(pool->cgroup, '/') = '\0';
	pool->directory = sfit_cgroup_open_directory(AT_FDCWD, pool->cgroup);
	sfit_cgroup_read(pool->directory, limit_file(pool), pool->own_limit,
			 sizeof(pool->own_limit));
	pool->own_limit[strcspn(pool->own_limit, "\n")] = '\0';
	return *pool->own_limit;
}

// A lock of its own, since flock() does not keep apart those who share a descriptor. Close it.
// Whoever has waited for long goes on without it: a guard that hangs must not hold up a job.
static int lock(int jobs)
{
	const int fd = sfit_cgroup_open_directory(jobs, ".");
	const int64_t deadline = sfit_clock_ms() + LOCK_WAIT_MS;

	while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && sfit_clock_until(deadline))
		sfit_clock_pause(SHORTEST_PAUSE_MS);
	return fd;
}

bool sfit_guard_begin(int jobs, const struct sfit_watched_job *job)
{
	const int locked = lock(jobs);
	struct pool pool;
	bool ok = job->pool_size > 0 && (open_pool(jobs, &pool) || find_pool(job, &pool));

	if (ok) {
		// The site may have given the pool a lower limit itself.
		const double site_limit = fmin(sfit_number_at(pool.own_limit),
					       sfit_cgroup_number(pool.directory, "memory.max"));

		pool.size = fmin((double)job->pool_size * SFIT_MIB, site_limit);
		ok = save_pool(jobs, &pool);
		close(pool.directory);
	}
	sfit_close(locked);
	return ok;
}

void sfit_guard_lift_limit(int jobs)
{
	struct pool pool;

	if (!open_pool(jobs, &pool))
		return;
	lift_limit(&pool);
	close(pool.directory);
}

void sfit_guard_end_if_unused(int jobs)
{
	const int locked = lock(jobs);
	struct sfit_watched_job *lowered;
	struct pool pool;

	if (!sfit_watched_list_lowered(jobs, 1, &lowered) && lowered && open_pool(jobs, &pool)) {
		// The first lift is in case this process is killed. See set_limit() for the second.
		lift_limit(&pool);
		unlinkat(jobs, POOL_FILE, 0);
		lift_limit(&pool);
		close(pool.directory);
	}
	free(lowered);
	sfit_close(locked);
}

static void evict(int jobs, const struct sfit_watched_job *job, double held, struct sfit_text *log)
{
	sfit_stop_job(jobs, job, SFIT_STOPPED_BY_GUARD);
	sfit_text_printf(log,
			 "%sjob %u is evicted, as the node is short of memory: it holds %.0fM, "
			 "and has %lldM reserved",
			 log->length ? "; " : "", job->job_id, held / SFIT_MIB,
			 (long long)job->reservation);
}

// What a job that is already stopped still holds is about to come free.
static void make_room(int jobs, const struct pool *pool, double most_held, struct sfit_text *log)
{
	struct sfit_watched_job *lowered;
	const size_t count = sfit_watched_list_lowered(jobs, SIZE_MAX, &lowered);
	struct sfit_borrower *borrowers = calloc(count + 1, sizeof(*borrowers));
	struct bytes leaving = {0};

	for (size_t i = 0; borrowers && i < count; i++) {
		const struct sfit_watched_job *job = &lowered[i];
		const struct bytes own = bytes_in(AT_FDCWD, job->cgroup, job->unified);

		if (sfit_watched_stopped(jobs, job->job_id)) {
			leaving.held += own.held;
			leaving.usage += fmax(own.usage, 0);
		} else {
			borrowers[i] = (struct sfit_borrower){
				own.held, (double)job->reservation * SFIT_MIB,
				(double)job->cpus * (double)(sfit_clock_ms() - job->began_ms)};
		}
	}
	// The pool is read last, so that memory which has come free meanwhile is not counted. Its
	// memory.stat may still count what that of a stopped job has lost.
	const struct bytes all = bytes_in(pool->directory, ".", pool->unified);
	double shortfall = fmin(all.held - leaving.held, all.usage - leaving.usage) - most_held;

	for (size_t victim; borrowers && shortfall > 0 &&
			    (victim = sfit_choose_victim(borrowers, count, shortfall)) < count;) {
		evict(jobs, &lowered[victim], borrowers[victim].held, log);
		shortfall -= borrowers[victim].held;
		borrowers[victim].held = 0;
	}
	free(borrowers);
	free(lowered);
}

static int pause_for(double room)
{
	static double cpus;

	if (!cpus)
		cpus = fmin((double)sysconf(_SC_NPROCESSORS_ONLN), MOST_GROWING_CPUS);
	return (int)fmin(fmax(room / (cpus * GROWTH_PER_CPU_AND_MS), SHORTEST_PAUSE_MS),
			 LONGEST_PAUSE_MS);
}

// The most that the jobs may hold before a borrower is evicted.
static double most_held_in(const struct pool *pool)
{
	return pool->size - sfit_eviction_margin(pool->size / SFIT_MIB) * SFIT_MIB;
}

void sfit_guard_step_starts(int jobs)
{
	struct pool pool;

	fcntl(jobs, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
	if (!open_pool(jobs, &pool))
		return;
	if (!pool.unified)
		lift_limit(&pool);
	close(pool.directory);
}

void sfit_guard_step_has_started(int jobs)
{
	struct pool pool;

	fcntl(jobs, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
	if (!open_pool(jobs, &pool))
		return;
	if (held_in(pool.directory, ".", pool.unified) <= most_held_in(&pool))
		set_limit(jobs, &pool);
	close(pool.directory);
}

int sfit_guard_look(int jobs, struct sfit_text *log)
{
	const int locked = lock(jobs);
	struct pool pool;
	int pause = -1;

	if (open_pool(jobs, &pool)) {
		const double most_held = most_held_in(&pool);
		const double room = most_held - held_in(pool.directory, ".", pool.unified);

		// While the node is short, the kernel must not kill a job that has its full
		// reservation: an eviction takes a moment, or no job may be borrowing.
		if (room < 0) {
			lift_limit(&pool);
			make_room(jobs, &pool, most_held, log);
		} else {
			set_limit(jobs, &pool);
		}
		pause = pause_for(fmax(room, 0) + (pool.size - most_held) / 2);
		close(pool.directory);
	}
	sfit_close(locked);
	return pause;
}

// A cgroup without a share of real time refuses SCHED_FIFO. A child gets neither.
void sfit_guard_take_priority(void)
{
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
			       &(struct sched_param){.sched_priority = 1}) != 0 &&
	    sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0}) == 0)
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}
