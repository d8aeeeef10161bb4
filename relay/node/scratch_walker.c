// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/scratch_walker.h"

#include "client/job.h"
#include "client/session.h"
#include "common/util/file.h"
#include "common/measure/scratch.h"
#include "common/measure/walker.h"
#include "relay/background.h"
#include "relay/log.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

// Walks take at most 1/50 of the job's run time, plus one second.
#define RUN_SECONDS_PER_WALK_SECOND 50.0
#define LONGEST_WALK 300.0
#define ASK_AGAIN_AFTER 60.0

struct walker {
	const struct sfit_this_node *node;
	struct sfit_spool spool;
	uint32_t job_id;
	int tally_fd;
	uid_t owner;
	struct sfit_text path; // empty until the owner is known
	bool has_complained;

	// Monotonic times.
	double paid_until; // when the job will have run long enough for the walks so far
	double ask_at;	   // for the job's --tmp
	double called;	   // when it last took a step's signal
	double answered;   // the same, once all that the step waits for is known

	double last_cost; // seconds
	double peak, tmp; // bytes
	bool has_failed;
	bool is_floor; // the peak may have been missed
};

static double now(void)
{
	return sfit_moment_now().monotonic;
}

static bool look_up_owner(struct walker *walker, uid_t owner, struct sfit_text *why)
{
	const struct passwd *user = getpwuid(owner);

	if (!user)
		return sfit_fail(why, "uid %u is not known here", owner);

	const gid_t group = user->pw_gid;
	const struct sfit_scratch_names names = {walker->job_id, user->pw_name, owner,
						 walker->node->name};

	walker->owner = owner;
	if (!sfit_scratch_path(walker->node->options.scratch, &names, &walker->path) ||
	    walker->path.failed)
		return sfit_fail(why, "the pattern gives no path");
	return (getuid() == owner || (initgroups(names.user, group) == 0 && setegid(group) == 0)) ||
	       sfit_fail(why, "cannot take its owner's groups: %s", strerror(errno));
}

// Slurm's job containers keep the owner's directory in one that only root may enter. So root
// opens it, but with O_PATH, which gives no right to read, and only if it belongs to the owner.
static int find_directory(const struct walker *walker)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int fd = open(sfit_text_str(&walker->path), flags);
	struct stat status;

	if (fd >= 0 || errno != EACCES || seteuid(getuid()) != 0)
		return fd;
	fd = open(sfit_text_str(&walker->path), flags);
	if (seteuid(walker->owner) == 0 &&
	    (fd < 0 || (fstat(fd, &status) == 0 && status.st_uid == walker->owner)))
		return fd;
	sfit_close(fd);
	errno = EACCES;
	return -1;
}

// Only the effective uid changes, so the owner cannot stop or trace this process. The directory is
// not kept open, since the job may make it anew, and the site may unmount it.
static bool walk(struct walker *walker, struct sfit_text *why)
{
	const double start = now();

	if (seteuid(walker->owner) != 0)
		return sfit_fail(why, "cannot take its owner's rights: %s", strerror(errno));

	const int directory = find_directory(walker), error = errno;
	const double bytes =
		directory < 0 ? NAN
			      : sfit_scratch_size(directory, LONGEST_WALK, &walker->is_floor, why);

	sfit_close(directory);
	if (seteuid(getuid()) != 0)
		return sfit_fail(why, "cannot give up its owner's rights: %s", strerror(errno));
	walker->is_floor |= directory < 0 && error != ENOENT;
	// The job itself may have yet to make it.
	if (directory < 0 && (error != ENOENT || sfit_known(walker->called)) &&
	    !sfit_known(walker->peak) && !walker->has_complained) {
		sfit_log_info("job %u: cannot open its scratch directory %s: %s", walker->job_id,
			      sfit_text_str(&walker->path), strerror(error));
		walker->has_complained = true;
	}
	walker->peak = fmax(walker->peak, ceil(bytes));
	walker->last_cost = now() - start;
	walker->paid_until =
		fmax(walker->paid_until, start) + RUN_SECONDS_PER_WALK_SECOND * walker->last_cost;
	return directory < 0 || sfit_known(bytes);
}

// Writes only if a figure has changed. The tally's date must show when the job was last active.
static bool update(struct sfit_tally *tally, void *context)
{
	const struct walker *walker = context;
	const bool is_news = walker->has_failed || walker->peak > fmax(tally->scratch, -1) ||
			     walker->tmp > fmax(tally->tmp, -1) ||
			     (walker->is_floor && !sfit_known(tally->scratch_floor)) ||
			     walker->answered > fmax(tally->walked, 0) + 1e-5;

	tally->scratch = walker->has_failed ? NAN : fmax(tally->scratch, walker->peak);
	tally->tmp = fmax(tally->tmp, walker->tmp);
	tally->walked = fmax(tally->walked, walker->answered);
	if (walker->is_floor)
		tally->scratch_floor = 1;
	return is_news && tally->steps > 0;
}

static void store(struct walker *walker)
{
	sfit_spool_update_tally(walker->tally_fd, update, walker, NULL);
}

// Only slurmctld knows a job's --tmp. Only the node of the batch step asks, so that a job of
// many nodes makes one call.
static void ask_for_tmp(struct walker *walker, const struct sfit_tally *tally)
{
	uint32_t mib;

	if (!sfit_known(tally->runtime) || sfit_known(fmax(walker->tmp, tally->tmp)) ||
	    !sfit_known(walker->peak) || now() < walker->ask_at)
		return;
	// The job may end before the controller answers.
	store(walker);
	if (sfit_client_init(NULL) && sfit_job_tmp(walker->job_id, &mib))
		walker->tmp = mib * SFIT_MIB;
	walker->ask_at = now() + ASK_AGAIN_AFTER;
}

// When a step ends, one more walk than the limit allows is made.
static bool can_afford_walk(const struct walker *walker, bool is_called)
{
	return walker->paid_until - now() <=
	       RUN_SECONDS_PER_WALK_SECOND * (1 + (is_called ? walker->last_cost : 0));
}

static bool measure(struct walker *walker, bool is_called, struct sfit_text *why)
{
	struct sfit_tally tally;

	if (is_called)
		walker->called = now();
	if (!sfit_spool_load_tally(&walker->spool, walker->job_id, &tally, NULL) ||
	    !(tally.owner < UINT32_MAX))
		return true;
	if (!walker->path.length && !look_up_owner(walker, (uid_t)tally.owner, why))
		walker->has_failed = true;
	else if (can_afford_walk(walker, is_called))
		walker->has_failed = !walk(walker, why);
	else
		walker->is_floor = true;
	walker->is_floor |= walker->has_failed;
	ask_for_tmp(walker, &tally);
	walker->answered = walker->called;
	store(walker);
	return !walker->has_failed;
}

static bool job_is_here(const struct walker *walker)
{
	struct stat status;

	return fstat(walker->tally_fd, &status) == 0 && status.st_nlink > 0;
}

// True if a step has called. A young job is measured more often, since it may not get old.
static bool pause_for(const sigset_t *calls, double age, double interval)
{
	const double seconds = fmin(fmax(age / 2, 0.1), interval);
	const struct timespec pause = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};

	return sigtimedwait(calls, NULL, &pause) > 0;
}

void sfit_walk_scratch(const struct sfit_this_node *node, uint32_t job_id)
{
	struct walker walker = {.node = node,
				.job_id = job_id,
				.called = NAN,
				.answered = NAN,
				.peak = NAN,
				.tmp = NAN};
	const double began = now();
	struct sfit_text why = {0};
	bool is_called;
	sigset_t calls;

	sigemptyset(&calls);
	sigaddset(&calls, SFIT_WALKER_SIGNAL);
	pthread_sigmask(SIG_BLOCK, &calls, NULL);
	sfit_spool_open(&walker.spool, node->spool_path, NULL);
	walker.tally_fd = openat(walker.spool.running_fd, sfit_tally_name(job_id).text,
				 O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (walker.tally_fd < 0 || !sfit_exit_with_daemon() ||
	    !sfit_walker_lock(&walker.spool, job_id))
		return;
	do
		is_called = pause_for(&calls, now() - began, node->options.interval);
	while (job_is_here(&walker) && measure(&walker, is_called, &why));
	if (why.length)
		sfit_log_error("job %u: its scratch directory is not measured: %s", job_id,
			       sfit_text_str(&why));
	sfit_text_free(&why);
	sfit_text_free(&walker.path);
}
