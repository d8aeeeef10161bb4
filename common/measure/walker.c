// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/walker.h"

#include "common/util/file.h"
#include "common/util/clock.h"

#include <fcntl.h>

static struct flock byte_of(uint32_t job_id)
{
	return (struct flock){.l_type = F_WRLCK, .l_start = job_id, .l_len = 1};
}

bool sfit_walker_lock(const struct sfit_spool *spool, uint32_t job_id)
{
	const int fd = openat(spool->fd, SFIT_SPOOL_WALKERS,
			      O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct flock lock = byte_of(job_id);

	return fd >= 0 && fcntl(fd, F_SETLKW, &lock) == 0;
}

static bool send_signal(const struct sfit_spool *spool, uint32_t job_id, int signal)
{
	const pid_t walker = sfit_lock_holder(spool->fd, SFIT_SPOOL_WALKERS, byte_of(job_id));

	return walker > 0 && kill(walker, signal) == 0;
}

bool sfit_walker_signal(const char *spool_path, uint32_t job_id, int signal)
{
	struct sfit_spool spool;
	const bool is_sent =
		sfit_spool_open(&spool, spool_path, NULL) && send_signal(&spool, job_id, signal);

	sfit_spool_close(&spool);
	return is_sent;
}

static bool has_answered(const struct sfit_spool *spool, uint32_t job_id, double called)
{
	struct sfit_tally tally;

	return sfit_spool_load_tally(spool, job_id, &tally, NULL) && tally.walked >= called;
}

static bool note_call(struct sfit_tally *tally, void *called)
{
	tally->walk_called = fmax(tally->walk_called, *(double *)called);
	return tally->steps > 0;
}

void sfit_walker_call(const char *spool_path, int tally_fd, uint32_t job_id, double seconds)
{
	const int64_t deadline = sfit_clock_ms() + (int64_t)(seconds * 1000);
	double called = sfit_moment_now().monotonic;
	struct sfit_spool spool;

	sfit_spool_update_tally(tally_fd, note_call, &called, NULL);
	if (sfit_spool_open(&spool, spool_path, NULL) &&
	    send_signal(&spool, job_id, SFIT_WALKER_SIGNAL))
		for (unsigned tries = 0;
		     !has_answered(&spool, job_id, called) && sfit_clock_until(deadline) &&
		     send_signal(&spool, job_id, 0);
		     tries++)
			sfit_clock_pause(sfit_backoff(1, 50, tries));
	sfit_spool_close(&spool);
}
