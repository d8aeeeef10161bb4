// SPDX-License-Identifier: GPL-2.0-or-later
// Checks the history's file, fills it from accounting as far as it falls short, and leaves the
// result, without repeats, for the publisher to swap in.
#include "client/database.h"
#include "client/row.h"
#include "common/util/file.h"
#include "common/sizing/history_file.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/controller/history.h"
#include "relay/relay.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Accounting is read backwards in windows of end times, sized to hold some thousand rows.
#define SHORTEST_WINDOW_SECONDS 10
#define LONGEST_WINDOW_SECONDS (6 * 3600L)
#define FEW_ROWS 1000
#define MANY_ROWS 5000

// What a recall has after so long goes into use, and another reads on.
#define FIRST_SPELL_MS 20000
#define LATER_SPELL_MS 300000

// Rows and records may have been this late when the file was written.
#define OVERLAP_SECONDS 600

struct recall {
	struct sfit_history history;
	struct sfit_database database;
	struct sfit_gpu_tres gpu;
	time_t now, horizon;
	time_t reaches_back, written; // of the file; `now` if it is not whole
};

static SFIT_LIST *rows_that_ended(struct sfit_database *database, time_t from, time_t to)
{
	slurmdb_job_cond_t condition = {
		.cluster_list = slurm_list_create(NULL),
		.db_flags = SLURMDB_JOB_FLAG_NOTSET,
		.flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC,
		.state_list = slurm_list_create(free),
		.usage_start = from,
		.usage_end = to,
	};
	char *number;

	slurm_list_append(condition.cluster_list, slurm_conf.cluster_name);
	for (unsigned i = 0; sfit_state_at(i); i++)
		if (sfit_state_at(i)->final &&
		    asprintf(&number, "%u", sfit_state_at(i)->number) > 0)
			slurm_list_append(condition.state_list, number);

	SFIT_LIST *rows = sfit_database_jobs(database, &condition);
	int error = errno;

	slurm_list_destroy(condition.cluster_list);
	slurm_list_destroy(condition.state_list);
	errno = error;
	return rows;
}

// Returns how many rows the window had, or -1.
static int read_window(struct recall *recall, time_t from, time_t to)
{
	SFIT_LIST *rows = rows_that_ended(&recall->database, from, to);
	SFIT_LIST_ITERATOR *each = NULL;
	int count = 0;

	if (!rows)
		return -1;
	for (const slurmdb_job_rec_t *row; (row = sfit_list_next(rows, &each)); count++) {
		struct sfit_attempt job;
		struct sfit_kind_key key;
		struct sfit_past_run run;

		sfit_row_read(row, &recall->gpu, &job);
		if (sfit_past_run_from(&job, &key, &run))
			sfit_history_add(&recall->history, key, &run);
	}
	sfit_list_free(rows);
	return count;
}

// Moves `at` back to `until`, or as far as the deadline allows. False if a query fails.
static bool read_back(struct recall *recall, time_t *at, time_t until, int64_t deadline)
{
	for (time_t seconds = SHORTEST_WINDOW_SECONDS; *at > until && sfit_clock_ms() < deadline;) {
		int64_t began = sfit_clock_ms();
		int rows = read_window(recall, *at - seconds, *at);

		if (rows < 0)
			return false;
		*at -= seconds;
		if (rows < FEW_ROWS && 2 * seconds <= LONGEST_WINDOW_SECONDS)
			seconds *= 2;
		else if (rows > MANY_ROWS && seconds > SHORTEST_WINDOW_SECONDS)
			seconds /= 2;
		// Half of slurmdbd's time is left to others.
		if (rows)
			sfit_clock_pause(sfit_clock_ms() - began);
	}
	return true;
}

// First what has ended since the file was written, in case a run was never appended.
static bool fill(struct recall *recall, struct sfit_text *why)
{
	const time_t reached = recall->reaches_back;
	const bool is_first = reached == recall->now;
	time_t at = recall->now;

	slurm_init(NULL);
	if (!sfit_database_open(&recall->database, why))
		return false;
	bool ok =
		sfit_gpu_tres_learn(&recall->gpu, &recall->database) &&
		(is_first || read_back(recall, &at, recall->written - OVERLAP_SECONDS, INT64_MAX));

	// What was read before a failure is kept; the next recall then meets it at once.
	ok = ok && (read_back(recall, &recall->reaches_back, recall->horizon,
			      sfit_clock_ms() + (is_first ? FIRST_SPELL_MS : LATER_SPELL_MS)) ||
		    recall->reaches_back < reached);
	if (!ok)
		sfit_fail(why, "cannot read from slurmdbd: %s", slurm_strerror(errno));
	sfit_database_close(&recall->database);
	// Older kinds would only be dropped again.
	if (recall->history.has_overflowed)
		recall->reaches_back = recall->horizon;
	return ok;
}

static void load(struct recall *recall, int directory)
{
	int fd = openat(directory, SFIT_HISTORY_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct sfit_history_reader reader = {0};

	while (fd >= 0 && sfit_history_read_some(&reader, fd, &recall->history))
		continue;
	sfit_close(fd);

	bool is_whole = sfit_history_was_whole(&reader) && reader.written > recall->horizon;

	recall->reaches_back = is_whole ? reader.reaches_back : recall->now;
	recall->written = is_whole ? reader.written : recall->now;
}

static bool save(const struct recall *recall, int directory, struct sfit_text *why)
{
	struct sfit_text text = {0};

	sfit_history_format(&recall->history, recall->reaches_back, recall->now, &text);

	bool ok = (!text.failed && sfit_file_replace(directory, SFIT_BACKFILLED_NAME, 0600,
						     text.data, text.length)) ||
		  sfit_fail(why, "cannot write sfit/" SFIT_BACKFILLED_NAME ": %m");

	sfit_text_free(&text);
	return ok;
}

int sfit_backfill(const char *state_directory)
{
	const time_t now = time(NULL);
	struct recall recall = {.now = now, .horizon = now - SFIT_HISTORY_SECONDS};
	int directory = sfit_open_state(state_directory);
	struct sfit_text why = {0};

	// Nobody reads until we have ended, and then only our last words, on the first descriptor.
	sfit_silence(STDOUT_FILENO);
	if (!sfit_exit_with_daemon())
		return EXIT_FAILURE;
	load(&recall, directory);

	bool ok = fill(&recall, &why) && save(&recall, directory, &why);

	sfit_file_write_fd(STDIN_FILENO, why.data, why.length);
	sfit_text_free(&why);
	sfit_history_free(&recall.history);
	sfit_close(directory);
	if (!ok)
		return EXIT_FAILURE;
	return recall.reaches_back > recall.horizon ? SFIT_BACKFILL_HAS_MORE : EXIT_SUCCESS;
}
