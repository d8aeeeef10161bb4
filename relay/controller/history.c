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
#define FAILURES_UNTIL_LOGGED 8		// some minutes; the publisher tells of a shorter outage
#define RECALL_EVERY_MS (24 * 3600000L) // for the runs that get no record
#define SLACK_BYTES (1 << 20)		// beyond twice its size, before the file is written anew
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

// Not synced: what a crash of the host loses, a recall mends.
static bool append(int directory, const char *name, const struct sfit_text *lines)
{
	int fd = openat(directory, name, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC,
			0600);
	bool ok = fd >= 0 && !lines->failed && sfit_file_write_fd(fd, lines->data, lines->length);

	sfit_close(fd);
	return ok;
}

static struct stat look_at(int directory)
{
	struct stat status = {0};

	fstatat(directory, SFIT_HISTORY_NAME, &status, 0);
	return status;
}

static void note_failure(struct sfit_keeper *keeper, const char *why)
{
	keeper->is_settled = false;
	keeper->next_try =
		sfit_clock_ms() + sfit_backoff(FIRST_RETRY_MS, LONGEST_RETRY_MS, keeper->failures);
	if (++keeper->failures == FAILURES_UNTIL_LOGGED)
		sfit_log_error("cannot fill the history from accounting: %s; advice at submission "
			       "may lack earlier runs",
			       why);
}

// Carries over what was appended while the recall was at work.
static bool swap_in(const struct sfit_keeper *keeper, int directory)
{
	int fd = openat(directory, SFIT_HISTORY_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct sfit_text tail = {0};

	if (fd >= 0 && lseek(fd, keeper->recalled_size, SEEK_SET) >= 0)
		sfit_file_read_fd(fd, TAIL_BYTES_MAX, &tail);
	sfit_close(fd);

	bool ok = append(directory, SFIT_BACKFILLED_NAME, &tail) &&
		  renameat(directory, SFIT_BACKFILLED_NAME, directory, SFIT_HISTORY_NAME) == 0;

	sfit_text_free(&tail);
	return ok;
}

static void end_recall_if_over(struct sfit_keeper *keeper, int directory)
{
	struct sfit_text why = {0};
	int status = -1;

	if (waitpid(keeper->recall.pid, &status, WNOHANG) == 0)
		return;
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;

	if (code != EXIT_SUCCESS && code != SFIT_BACKFILL_HAS_MORE) {
		sfit_file_read_fd(keeper->recall.socket, 1024, &why);
		note_failure(keeper, why.length ? why.data : "sfit-relay recall was killed");
	} else if (!swap_in(keeper, directory)) {
		sfit_fail(&why, "cannot replace the file: %m");
		note_failure(keeper, sfit_text_str(&why));
	} else {
		keeper->failures = 0;
		keeper->is_settled &= code == EXIT_SUCCESS;
		keeper->recalled_size = look_at(directory).st_size;
	}
	sfit_text_free(&why);
	close(keeper->recall.socket);
	keeper->recall.pid = 0;
}

static void start_recall(struct sfit_keeper *keeper)
{
	const char *const argv[] = {SFIT_RELAY_PATH, "recall", keeper->state_directory, NULL};
	struct sfit_text why = {0};

	keeper->is_settled = true;
	keeper->next_due = sfit_clock_ms() + RECALL_EVERY_MS;
	keeper->recalled_size = keeper->left.st_size;
	if (!sfit_spawn(argv, getenv("SLURM_CONF"), &keeper->recall, &why))
		note_failure(keeper, sfit_text_str(&why));
	sfit_text_free(&why);
}

void sfit_keeper_tend(struct sfit_keeper *keeper)
{
	int directory = sfit_open_state(keeper->state_directory);
	struct stat found = look_at(directory);

	if (!sfit_is_same_file(&found, &keeper->left) || !sfit_clock_until(keeper->next_due) ||
	    found.st_size > 2 * keeper->recalled_size + SLACK_BYTES)
		keeper->is_settled = false;
	if (keeper->unwritten.length && !append(directory, SFIT_HISTORY_NAME, &keeper->unwritten))
		keeper->is_settled = false;
	sfit_text_free(&keeper->unwritten);
	if (keeper->recall.pid)
		end_recall_if_over(keeper, directory);
	keeper->left = look_at(directory);
	if (!keeper->is_settled && !keeper->recall.pid && !sfit_clock_until(keeper->next_try) &&
	    sfit_database_configured())
		start_recall(keeper);
	sfit_close(directory);
}
