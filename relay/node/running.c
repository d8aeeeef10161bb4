// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/running.h"

#include "client/controller.h"
#include "common/util/file.h"
#include "common/measure/live.h"
#include "common/util/clock.h"

#include <dirent.h>
#include <stdlib.h>

// For a node without a turn. A controller of an earlier release gives none, and even 10,000 nodes
// then come to call it under 20 times a second.
#define FIRST_PAUSE_MS 20000
#define LONGEST_PAUSE_MS 720000

static void schedule(struct sfit_updater *updater)
{
	const int64_t now = (int64_t)(sfit_moment_now().unix_time * 1000);
	const int64_t pause = sfit_backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS, updater->unanswered);

	updater->due = sfit_clock_ms() + (updater->turn.round
						  ? sfit_send_slot_next(updater->turn, now) - now
						  : pause / 2 + sfit_random_below(pause / 2));
}

// The turn is on disk since a reconfigure starts every courier of the cluster anew.
struct sfit_updater sfit_updater_start(const struct sfit_spool *spool)
{
	struct sfit_updater updater = {0};
	struct sfit_text line = {0};

	if (sfit_file_read(spool->fd, SFIT_SPOOL_TURN, SFIT_SEND_SLOT_MAX_LENGTH, &line))
		sfit_send_slot_parse((struct sfit_span){sfit_text_str(&line), line.length},
				     &updater.turn);
	sfit_text_free(&line);
	schedule(&updater);
	return updater;
}

static void take_turn(struct sfit_updater *updater, const struct sfit_spool *spool,
		      struct sfit_send_slot turn)
{
	struct sfit_text line = {0};

	if (turn.at == updater->turn.at && turn.round == updater->turn.round)
		return;
	updater->turn = turn;
	sfit_send_slot_format(turn, &line);
	sfit_file_replace(spool->fd, SFIT_SPOOL_TURN, 0600, line.data, line.length);
	sfit_text_free(&line);
}

// Returns how many were added.
static size_t add_jobs(struct sfit_text *update, const struct sfit_spool *spool, const char *node)
{
	struct dirent **entries = NULL;
	const int count = scandirat(spool->fd, SFIT_SPOOL_RUNNING, &entries, NULL, versionsort);
	const double boot = sfit_this_boot();
	size_t added = 0;

	for (int i = 0; i < count; i++) {
		const uint32_t job_id = (uint32_t)strtoul(entries[i]->d_name, NULL, 10);
		struct sfit_tally tally;

		if (job_id && sfit_spool_load_tally(spool, job_id, &tally, NULL) &&
		    !(fabs(tally.boot - boot) > 0))
			added += sfit_live_add(update, node, job_id, &tally, sfit_moment_now());
		free(entries[i]);
	}
	free(entries);
	return added;
}

void sfit_updater_tend(struct sfit_updater *updater, const struct sfit_spool *spool)
{
	struct sfit_text node = {0}, update = {0};
	struct sfit_send_slot turn;

	if (sfit_clock_until(updater->due))
		return;
	sfit_file_read(spool->fd, SFIT_SPOOL_NODE, SFIT_NODE_NAME_SIZE, &node);
	sfit_live_begin(&update, sfit_text_str(&node), updater->turn);
	if (node.length && add_jobs(&update, spool, node.data) && !update.failed) {
		if (sfit_controller_update(update.data, &turn))
			take_turn(updater, spool, turn);
		else
			updater->unanswered++;
	}
	schedule(updater);
	sfit_text_free(&node);
	sfit_text_free(&update);
}
