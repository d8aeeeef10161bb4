// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the history's file, adds the runs that only accounting has, and writes the result without
// repeats to a new file. The publisher then renames that file.
#include "client/accounting.h"
#include "common/util/file.h"
#include "common/sizing/history_file.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/controller/history.h"
#include "relay/relay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// A backfill stops after this long, so that its result can be used. The next one reads on.
#define FIRST_RUN_MS 20000
#define LATER_RUN_MS 300000

// When the file was written, accounting may have lacked the jobs of the last so many seconds.
#define OVERLAP_SECONDS 600

struct backfill {
	struct sfit_history history;
	time_t now, horizon;
	time_t reaches_back, written; // of the file; `now` if the file is damaged
	time_t reached;		      // by the last read_back()
	int64_t deadline;
};

static bool add_run(const struct sfit_attempt *job, void *context)
{
	struct backfill *backfill = context;
	struct sfit_kind_key key;
	struct sfit_past_run run;

	if (sfit_past_run_from(job, &key, &run))
		sfit_history_add(&backfill->history, key, &run);
	return true;
}

static bool is_out_of_time(time_t reached, void *context)
{
	struct backfill *backfill = context;

	backfill->reached = reached;
	return sfit_clock_ms() >= backfill->deadline;
}

// Reads the jobs that ended from `latest` back to `earliest`, or until the deadline.
static bool read_back(struct backfill *backfill, struct sfit_accounting *accounting, time_t latest,
		      time_t earliest, int64_t deadline, struct sfit_text *why)
{
	const struct sfit_filter filter = {
		.only_ended = true, .start = earliest, .end = latest + 1};
	const struct sfit_visitor visitor = {
		.visit = add_run, .context = backfill, .has_enough = is_out_of_time};

	backfill->reached = latest;
	backfill->deadline = deadline;
	return sfit_accounting_walk(accounting, &filter, SFIT_STEPS_NONE, &visitor, why);
}

static bool fill(struct backfill *backfill, struct sfit_text *why)
{
	const time_t oldest = backfill->reaches_back;
	const bool is_first = oldest == backfill->now;
	struct sfit_accounting accounting = {.is_background = true};

	slurm_init(NULL);
	// First the jobs that ended since the file was written, in case one was never appended.
	bool ok = sfit_database_open(&accounting.database, why) &&
		  (is_first || read_back(backfill, &accounting, backfill->now,
					 backfill->written - OVERLAP_SECONDS, INT64_MAX, why));

	if (ok) {
		const int64_t deadline = sfit_clock_ms() + (is_first ? FIRST_RUN_MS : LATER_RUN_MS);

		// Keep what was read before a failure. The next backfill starts where it failed.
		ok = read_back(backfill, &accounting, oldest, backfill->horizon, deadline, why) ||
		     backfill->reached < oldest;
		// A full history would drop older kinds again, so do not read further back.
		backfill->reaches_back =
			backfill->history.has_overflowed ? backfill->horizon : backfill->reached;
	}
	sfit_database_close(&accounting.database);
	return ok;
}

static void load(struct backfill *backfill, int directory)
{
	sfit_auto_fd fd = openat(directory, SFIT_HISTORY_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct sfit_history_reader reader = {0};

	while (fd >= 0 && sfit_history_read_some(&reader, fd, &backfill->history))
		continue;

	bool is_whole = sfit_history_was_whole(&reader) && reader.written > backfill->horizon;

	backfill->reaches_back = is_whole ? reader.reaches_back : backfill->now;
	backfill->written = is_whole ? reader.written : backfill->now;
}

static bool save(const struct backfill *backfill, int directory, struct sfit_text *why)
{
	sfit_auto_text text = {0};

	sfit_history_format(&backfill->history, backfill->reaches_back, backfill->now, &text);

	return (!text.failed &&
		sfit_file_replace(directory, SFIT_BACKFILLED_NAME, 0600, text.data, text.length)) ||
	       sfit_fail(why, "cannot write sfit/" SFIT_BACKFILLED_NAME ": %m");
}

int sfit_backfill(const char *state_directory)
{
	const time_t now = time(NULL);
	struct backfill backfill = {.now = now, .horizon = now - SFIT_HISTORY_SECONDS};
	sfit_auto_fd directory = sfit_open_state(state_directory);
	sfit_auto_text why = {0};

	// The publisher reads only the reason for a failure, from descriptor 0, after we exit.
	sfit_silence(STDOUT_FILENO);
	if (!sfit_exit_with_daemon())
		return EXIT_FAILURE;
	load(&backfill, directory);

	bool ok = fill(&backfill, &why) && save(&backfill, directory, &why);

	sfit_file_write_fd(STDIN_FILENO, why.data, why.length);
	sfit_history_free(&backfill.history);
	if (!ok)
		return EXIT_FAILURE;
	return backfill.reaches_back > backfill.horizon ? SFIT_BACKFILL_HAS_MORE : EXIT_SUCCESS;
}
