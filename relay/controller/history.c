// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/controller/history.h"

#include "client/database.h"
#include "common/util/file.h"
#include "common/sizing/history_file.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/log.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_RETRY_MS 1000
#define LONGEST_RETRY_MS 300000
#define FAILURES_UNTIL_LOGGED 8		  // some minutes; the publisher logs a shorter outage
#define BACKFILL_EVERY_MS (24 * 3600000L) // for the runs that get no record
#define SLACK_BYTES (1 << 20)		  // the file is rewritten at twice its size plus this
#define TAIL_BYTES_MAX (64 << 20)

bool sfit_past_run_from(const struct sfit_attempt *job, struct sfit_kind_key *key,
			struct sfit_past_run *run)
{
	// The components of a heterogeneous job share a name, but not their needs.
	if (!*job->kind.name || job->het_id || !sfit_run_ended(&job->run) || !job->end ||
	    job->is_resized)
		return false;
	*key = sfit_kind_key(job->uid, &job->kind);
	*run = sfit_attempt_as_past(job);
	return true;
}

void sfit_keeper_add(struct sfit_keeper *keeper, const struct sfit_attempt *job)
{
	struct sfit_kind_key key;
	struct sfit_past_run run;

	if (sfit_past_run_from(job, &key, &run))
		sfit_history_add_line(&keeper->unwritten, key, &run);
}

// Not synced: if a crash of the host loses lines, the next backfill restores them.
static bool append(int directory, const char *name, const struct sfit_text *lines)
{
	sfit_auto_fd fd = openat(directory, name,
				 O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);

	return fd >= 0 && !lines->failed && sfit_file_write_fd(fd, lines->data, lines->length);
}

static struct stat stat_history(int directory)
{
	struct stat status = {0};

	fstatat(directory, SFIT_HISTORY_NAME, &status, 0);
	return status;
}

static void note_failure(struct sfit_keeper *keeper, const char *why)
{
	keeper->is_up_to_date = false;
	keeper->next_try =
		sfit_clock_ms() + sfit_backoff(FIRST_RETRY_MS, LONGEST_RETRY_MS, keeper->failures);
	if (++keeper->failures == FAILURES_UNTIL_LOGGED)
		sfit_log_error("cannot fill the history from accounting: %s; advice at submission "
			       "may lack earlier runs",
			       why);
}

// Renames the backfill's file into place, after copying the lines that were appended meanwhile.
static bool replace_history(const struct sfit_keeper *keeper, int directory)
{
	sfit_auto_fd fd = openat(directory, SFIT_HISTORY_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	sfit_auto_text tail = {0};

	if (fd >= 0 && lseek(fd, keeper->backfilled_size, SEEK_SET) >= 0)
		sfit_file_read_fd(fd, TAIL_BYTES_MAX, &tail);
	return append(directory, SFIT_BACKFILLED_NAME, &tail) &&
	       renameat(directory, SFIT_BACKFILLED_NAME, directory, SFIT_HISTORY_NAME) == 0;
}

static void end_backfill_if_over(struct sfit_keeper *keeper, int directory)
{
	sfit_auto_text why = {0};
	int status = -1;

	if (waitpid(keeper->backfill.pid, &status, WNOHANG) == 0)
		return;
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;

	if (code != EXIT_SUCCESS && code != SFIT_BACKFILL_HAS_MORE) {
		sfit_file_read_fd(keeper->backfill.socket, 1024, &why);
		note_failure(keeper, why.length ? why.data : "sfit-relay backfill was killed");
	} else if (!replace_history(keeper, directory)) {
		sfit_fail(&why, "cannot replace the file: %m");
		note_failure(keeper, sfit_text_str(&why));
	} else {
		keeper->failures = 0;
		keeper->is_up_to_date &= code == EXIT_SUCCESS;
		keeper->backfilled_size = stat_history(directory).st_size;
	}
	close(keeper->backfill.socket);
	keeper->backfill.pid = 0;
}

static void start_backfill(struct sfit_keeper *keeper)
{
	const char *const argv[] = {SFIT_RELAY_PATH, "backfill", keeper->state_directory, NULL};
	sfit_auto_text why = {0};

	keeper->is_up_to_date = true;
	keeper->next_due = sfit_clock_ms() + BACKFILL_EVERY_MS;
	keeper->backfilled_size = keeper->last_seen.st_size;
	if (!sfit_spawn(argv, getenv("SLURM_CONF"), &keeper->backfill, &why))
		note_failure(keeper, sfit_text_str(&why));
}

void sfit_keeper_tend(struct sfit_keeper *keeper)
{
	sfit_auto_fd directory = sfit_open_state(keeper->state_directory);
	struct stat found = stat_history(directory);

	if (!sfit_is_same_file(&found, &keeper->last_seen) || !sfit_clock_until(keeper->next_due) ||
	    found.st_size > 2 * keeper->backfilled_size + SLACK_BYTES)
		keeper->is_up_to_date = false;
	if (keeper->unwritten.length && !append(directory, SFIT_HISTORY_NAME, &keeper->unwritten))
		keeper->is_up_to_date = false;
	sfit_text_free(&keeper->unwritten);
	if (keeper->backfill.pid)
		end_backfill_if_over(keeper, directory);
	keeper->last_seen = stat_history(directory);
	if (!keeper->is_up_to_date && !keeper->backfill.pid &&
	    !sfit_clock_until(keeper->next_try) && sfit_database_configured())
		start_backfill(keeper);
}
