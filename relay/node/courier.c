// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay courier`: stays beside slurmd and sends reports, which spares each job the start of a
// relay. It neither retries nor explains: for a report that is left, the epilog starts one.
#include "client/compat.h"
#include "common/node/spool.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/relay.h"
#include "relay/node/send.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_CALLERS 256

// Takes the place of any earlier courier. -1 on failure.
static int listen_in(const struct sfit_spool *spool)
{
	const struct sockaddr_un address = sfit_spool_courier_address(spool);
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	unlinkat(spool->fd, SFIT_SPOOL_COURIER, 0);
	if (bind(listener, (const struct sockaddr *)&address, sizeof(address)) != 0 ||
	    listen(listener, MAX_CALLERS) != 0)
		return -1;
	return listener;
}

// A caller's report is on disk before it connects, so one round serves all who have.
static bool serve_callers(int listener, int outbox)
{
	int callers[MAX_CALLERS];
	size_t count = 0;

	poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1);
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
	struct sfit_spool spool;
	int listener;

	sfit_log_open(SFIT_LOG_ON_NODE);
	sfit_detach(EXIT_SUCCESS);
	sfit_silence(STDOUT_FILENO);
	slurm_init(NULL);
	if (!sfit_exit_with_daemon() || !sfit_spool_open(&spool, spool_path, NULL) ||
	    (listener = listen_in(&spool)) < 0) {
		sfit_log_error("no courier in %s: %m; each job starts a relay", spool_path);
		return EXIT_FAILURE;
	}
	while (serve_callers(listener, spool.outbox_fd))
		continue;
	// A fresh process finds a controller that has moved.
	execl(SFIT_RELAY_PATH, SFIT_RELAY_PATH, "courier", spool_path, (char *)NULL);
	return EXIT_FAILURE;
}
