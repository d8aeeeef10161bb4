// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay deliver`: sends one report, says why if it cannot, and goes on trying.
#include "client/compat.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/relay.h"
#include "relay/node/send.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define FIRST_RETRY_MS 1000
#define LONGEST_RETRY_MS 60000
#define RENEW_AFTER_MS 600000

// A controller takes some thousands of calls a second, and a report needs two.
#define STAGGER_MS_PER_NODE 1
#define LONGEST_STAGGER_IN_EPILOG_MS 2000

// A younger report is probably in the hands of its own epilog's relay.
#define LEFT_BEHIND_SECONDS 5

// Returns once the outbox is empty. A long wait goes on in a fresh process, which finds a
// controller that has moved and libraries that were upgraded.
static void retry_until_empty(int outbox, const char *path, int64_t pause)
{
	const int64_t renewal = sfit_clock_ms() + RENEW_AFTER_MS;

	for (unsigned failures = !!pause;; failures++) {
		sfit_clock_pause(pause / 2 + sfit_random_below(pause / 2));
		if (!sfit_clock_until(renewal))
			execl(SFIT_RELAY_PATH, SFIT_RELAY_PATH, "deliver", path, (char *)NULL);
		if (sfit_send_outbox(outbox) == SFIT_ANSWER_STORED)
			return;
		pause = sfit_backoff(FIRST_RETRY_MS, LONGEST_RETRY_MS, failures);
	}
}

// One relay per node retries: the one with the lock. It looks again after letting go, since another
// may have left a report to it meanwhile.
static void retry(int outbox, const char *path, int64_t first_pause)
{
	while (flock(outbox, LOCK_EX | LOCK_NB) == 0) {
		retry_until_empty(outbox, path, first_pause);
		flock(outbox, LOCK_UN);
		if (!sfit_outbox_has_older_than(outbox, 0))
			return;
		first_pause = FIRST_RETRY_MS;
	}
}

// Slurm keeps a job in COMPLETING for as long as anything holds its epilog's output.
static void go_to_background(int status)
{
	sfit_detach(status);
	sfit_silence(STDIN_FILENO);
}

static int64_t stagger(const char *node_list)
{
	SFIT_HOSTLIST *nodes = node_list ? slurm_hostlist_create(node_list) : NULL;
	int count = nodes ? slurm_hostlist_count(nodes) : 0;

	if (nodes)
		slurm_hostlist_destroy(nodes);
	return sfit_random_below((int64_t)count * STAGGER_MS_PER_NODE);
}

static void deliver_one(int outbox, const char *path, const char *name, const char *node_list)
{
	// First, since the epilog may stop listening before the controller answers.
	bool has_backlog = sfit_outbox_has_older_than(outbox, LEFT_BEHIND_SECONDS);

	slurm_init(NULL);
	int64_t delay = stagger(node_list);
	if (delay > LONGEST_STAGGER_IN_EPILOG_MS)
		go_to_background(EXIT_SUCCESS);
	sfit_clock_pause(delay);

	int answer = sfit_send_batch(outbox, &name, 1);
	if (answer != SFIT_ANSWER_STORED) {
		sfit_log_error("the report %s stays in the spool and will be sent again: %s", name,
			       sfit_controller_explain(answer));
		go_to_background(EXIT_FAILURE);
		retry(outbox, path, FIRST_RETRY_MS);
	} else if (has_backlog) {
		go_to_background(EXIT_SUCCESS);
		retry(outbox, path, 0);
	}
}

int sfit_deliver(const char *outbox_path, const char *name, const char *node_list)
{
	int outbox = open(outbox_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	sfit_log_open(SFIT_LOG_ON_NODE);
	if (outbox < 0) {
		sfit_log_error("cannot open %s: %m", outbox_path);
		return EXIT_FAILURE;
	}
	if (name) {
		deliver_one(outbox, outbox_path, name, node_list);
	} else if (sfit_outbox_has_older_than(outbox, 0)) {
		go_to_background(EXIT_SUCCESS);
		slurm_init(NULL);
		// A whole cluster may be starting at once.
		retry(outbox, outbox_path, FIRST_RETRY_MS);
	}
	return EXIT_SUCCESS;
}
