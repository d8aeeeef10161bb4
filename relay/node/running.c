// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/running.h"

#include "client/controller.h"
#include "common/util/file.h"
#include "common/measure/live.h"
#include "common/util/clock.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

// Retries until the controller knows what the node can do. They are spread over half of the pause.
#define FIRST_PAUSE_MS 1000
#define LONGEST_PAUSE_MS 120000

static void schedule(struct sfit_updater *updater)
{
	const int64_t now = (int64_t)(sfit_moment_now().unix_time * 1000);
	int64_t wait = sfit_backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS, updater->failures);

	wait = wait / 2 + sfit_random_below(wait / 2);
	if (updater->slot.round && (updater->is_known || wait > updater->slot.round))
		wait = sfit_send_slot_next(updater->slot, now) - now;
	updater->due = sfit_clock_ms() + wait;
}

// The send slot is on disk so that nodes stay spread out when slurmctld and slurmd both restart.
struct sfit_updater sfit_updater_start(const char *node, const struct sfit_spool *spool)
{
	struct sfit_updater updater = {.node = node, .due = sfit_clock_ms()};
	struct sfit_text line = {0};

	if (sfit_file_read(spool->fd, SFIT_SPOOL_SEND_SLOT, SFIT_SEND_SLOT_MAX_LENGTH, &line))
		sfit_send_slot_parse((struct sfit_span){sfit_text_str(&line), line.length},
				     &updater.slot);
	sfit_text_free(&line);
	return updater;
}

// False if the controller did not answer with a send slot.
static bool send_update(struct sfit_updater *updater, const struct sfit_spool *spool,
			const struct sfit_text *update)
{
	const struct sfit_send_slot old = updater->slot;
	struct sfit_text answer = {0};
	const bool is_taken =
		!update->failed &&
		sfit_controller_call(SFIT_CALL_update, update->data, &answer) ==
			SFIT_ANSWER_STORED &&
		sfit_send_slot_parse((struct sfit_span){sfit_text_str(&answer), answer.length},
				     &updater->slot) &&
		updater->slot.round;

	if (updater->slot.at != old.at || updater->slot.round != old.round)
		sfit_file_replace(spool->fd, SFIT_SPOOL_SEND_SLOT, 0600, answer.data,
				  answer.length);
	sfit_text_free(&answer);
	return is_taken;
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
	struct sfit_update_heading heading = {
		.slot = updater->slot, .status = {PACKAGE_VERSION, updater->can, updater->lent}};
	struct sfit_text update = {0};

	if (!sfit_abilities_equal(&updater->can, &updater->last_sent))
		updater->is_known = false;
	else if (sfit_clock_until(updater->due))
		return;
	snprintf(heading.node, sizeof(heading.node), "%s", updater->node);
	sfit_update_heading_format(&heading, &update);

	if (add_jobs(&update, spool, heading.node) || !updater->is_known || updater->failures ||
	    ++updater->idle_rounds >= sfit_idle_rounds(updater->slot.round)) {
		const bool is_taken = send_update(updater, spool, &update);

		updater->last_sent = updater->can;
		updater->is_known |= is_taken;
		updater->failures = is_taken ? 0 : updater->failures + 1;
		updater->idle_rounds = 0;
	}
	schedule(updater);
	sfit_text_free(&update);
}
