// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay courier`: stays beside slurmd and sends reports, which spares each job the start of a
// relay. It neither retries nor explains: for a report that is left, the epilog starts one.
// It also reports the jobs that left the node without an epilog, and those that still run.
#include "client/compat.h"
#include "client/job.h"
#include "common/util/file.h"
#include "common/measure/finish.h"
#include "common/measure/outbox.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/relay.h"
#include "relay/node/running.h"
#include "relay/node/send.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_CALLERS 256
#define SWEEP_EVERY_MS 15000

// A job may hold a node for days without a step there, so after a while it is asked about seldom.
#define LONG_IDLE_SECONDS 120
#define SWEEPS_PER_LONG_IDLE 20

static unsigned sweeps;
static bool controller_is_silent; // in this sweep

static bool has_left(uint32_t job_id, const char *node, double idle)
{
	enum sfit_presence presence;

	if (controller_is_silent || (idle > LONG_IDLE_SECONDS && sweeps % SWEEPS_PER_LONG_IDLE))
		return false;
	presence = sfit_job_presence(job_id, node);
	controller_is_silent = presence == SFIT_JOB_NO_ANSWER;
	return presence == SFIT_JOB_GONE;
}

static void sweep(const struct sfit_spool *spool)
{
	struct sfit_text node = {0};
	size_t count = 0;

	controller_is_silent = false;
	if (sfit_file_read(spool->fd, SFIT_SPOOL_NODE, SFIT_NODE_NAME_SIZE, &node) && node.length)
		count = sfit_finish_abandoned(spool, node.data, has_left, NULL);
	if (count) {
		sfit_log_info("jobs that had no epilog here, and are reported now: %zu", count);
		sfit_outbox_deliver_all(sfit_text_str(&spool->path), getenv("SLURM_CONF"), NULL);
	}
	sweeps += !controller_is_silent;
	sfit_text_free(&node);
}

// Takes the place of any earlier courier. -1 on failure.
static int listen_in(const struct sfit_spool *spool)
{
	const struct sockaddr_un address = sfit_spool_courier_address(spool);
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	unlinkat(spool->fd, SFIT_SPOOL_COURIER, 0);
	if (bind(listener, (const struct sockaddr *)&address, sizeof(address)) != 0 ||
	    listen(listener, MAX_CALLERS) != 0) {
		int error = errno;

		close(listener);
		errno = error;
		return -1;
	}
	return listener;
}

// A caller's report is on disk before it connects, so one sending serves all callers.
// False if a report is left in the outbox.
static bool serve_callers(int listener, int outbox, int64_t deadline)
{
	int callers[MAX_CALLERS];
	size_t count = 0;

	if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1,
		 sfit_clock_until(deadline)) < 1)
		return true;
	while (count < MAX_CALLERS &&
	       (callers[count] = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0)
		count++;

	bool sent = sfit_send_outbox(outbox) == SFIT_ANSWER_STORED;

	while (count)
		close(callers[--count]);
	return sent;
}

int sfit_courier(const char *spool_path)
{
	int64_t next_sweep = sfit_clock_ms() + SWEEP_EVERY_MS;
	struct sfit_spool spool;
	int listener;

	sfit_log_open(SFIT_LOG_ON_NODE);
	sfit_detach(EXIT_SUCCESS);
	sfit_silence(STDOUT_FILENO);
	slurm_init(NULL);
	if (!sfit_exit_with_daemon() || !sfit_spool_open(&spool, spool_path, NULL))
		return EXIT_FAILURE;
	if ((listener = listen_in(&spool)) < 0)
		sfit_log_error("no courier in %s: %m; each job starts a relay", spool_path);

	struct sfit_updater updater = sfit_updater_start(&spool);
	while (serve_callers(listener, spool.outbox_fd,
			     updater.due < next_sweep ? updater.due : next_sweep)) {
		sfit_updater_tend(&updater, &spool);
		if (sfit_clock_until(next_sweep))
			continue;
		sweep(&spool);
		next_sweep = sfit_clock_ms() + SWEEP_EVERY_MS;
		if (listener < 0)
			listener = listen_in(&spool);
	}
	// A fresh process finds a controller that has moved.
	execl(SFIT_RELAY_PATH, SFIT_RELAY_PATH, "courier", spool_path, (char *)NULL);
	return EXIT_FAILURE;
}
