// SPDX-License-Identifier: GPL-2.0-or-later
// From the journal into slurmdbd. Every controller runs a publisher; the one with the lock works.
// In a round, journal_index.c names the jobs that are due, accounting.c reads their rows, review.c
// merges their reports, placement.c chooses the comment, and write_comment() below sets it.
#include "common/util/file.h"
#include "common/policy/config/config.h"
#include "common/util/clock.h"
#include "relay/controller/accounting.h"
#include "relay/background.h"
#include "relay/controller/history.h"
#include "relay/log.h"
#include "relay/relay.h"
#include "relay/controller/review.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// A query costs slurmdbd as much for one job as for dozens, so jobs that end close together share
// one, and a commit.
#define BETWEEN_QUERIES_MS 1000

// The other controller adds to the journal without waking us.
#define LONGEST_ROUND_MS 1000

#define REWRITE_EVERY_MS 3000
#define LONGEST_RECONNECT_MS 8000
#define FIRST_RECONNECT_MS 250
#define COMPLAINT_PAUSE_MS 60000

struct publisher {
	struct sfit_journal_index *index;
	struct sfit_database database;
	struct sfit_round round;
	struct sfit_keeper keeper;
	struct sfit_text policy_path;
	struct stat policy_seen;

	unsigned failures; // in a row
	int64_t next_try, next_query, next_complaint;
	int write_error; // in this round
	bool must_roll_back;
};

static void wait_for_reports(int64_t deadline)
{
	struct pollfd controller = {.fd = STDIN_FILENO, .events = POLLIN};
	char wake_ups[4096];

	if (poll(&controller, 1, sfit_clock_until(deadline)) > 0 &&
	    read(STDIN_FILENO, wake_ups, sizeof(wake_ups)) == 0)
		_exit(EXIT_SUCCESS);
}

// From the copy that the plugin saves of the policy in force, which it replaces whole.
static void read_settings(struct publisher *publisher)
{
	const char *path = sfit_text_str(&publisher->policy_path);
	sfit_auto_findings findings = {0};
	sfit_auto_text content = {0};
	struct stat status;

	if (stat(path, &status) != 0) {
		if (errno == ENOENT)
			publisher->round.settings = (struct sfit_record_settings){0};
		return;
	}
	if (sfit_is_same_file(&status, &publisher->policy_seen))
		return;
	if (sfit_file_read(AT_FDCWD, path, SFIT_BUNDLE_MAX_BYTES, &content)) {
		struct sfit_policy *policy =
			sfit_config_read_saved(sfit_text_str(&content), content.length, &findings);

		if (policy)
			publisher->round.settings = sfit_policy_record(policy);
		else
			sfit_log_error("%s has mistakes, so its record: setting is not applied",
				       path);
		publisher->policy_seen = status;
		sfit_policy_free(policy);
	}
}

// If slurmdbd still commits, only this job is at fault: it waits, and other jobs go on.
static void note_failed_write(struct publisher *publisher, uint32_t job_id, int error)
{
	if (!sfit_database_commit(&publisher->database, true)) {
		publisher->write_error = error;
	} else if (!sfit_clock_until(publisher->next_complaint)) {
		sfit_log_error(
			"job %u: cannot write to slurmdbd: %s; its reports wait in the journal",
			job_id, slurm_strerror(error));
		publisher->next_complaint = sfit_clock_ms() + COMPLAINT_PAUSE_MS;
	}
}

// Once the connection has failed or a rollback is due, the other jobs wait for a later round.
static enum sfit_receipt write_comment(const struct sfit_attempt *row, bool to_system_comment,
				       const char *content, void *context)
{
	struct publisher *publisher = context;

	if (publisher->write_error || publisher->must_roll_back)
		return SFIT_RECEIPT_TRY_LATER;
	int changed = sfit_accounting_write(&publisher->database, row, to_system_comment, content);
	if (changed < 0) {
		note_failed_write(publisher, row->raw_id, errno ? errno : SLURM_ERROR);
		return SFIT_RECEIPT_TRY_LATER;
	}
	publisher->must_roll_back = changed > 1;
	return changed > 1 ? SFIT_RECEIPT_AMBIGUOUS_ROW : SFIT_RECEIPT_WRITTEN;
}

static void note_stored(const struct sfit_attempt *row, void *publisher)
{
	sfit_keeper_add(&((struct publisher *)publisher)->keeper, row);
}

static void review_job(struct publisher *publisher, struct sfit_indexed_job *job,
		       const struct sfit_rows *rows)
{
	size_t first = 0, count = 0;

	while (first < rows->count && rows->rows[first].raw_id != job->id)
		first++;
	while (first + count < rows->count && rows->rows[first + count].raw_id == job->id)
		count++;
	sfit_review_reports(job, rows->rows + first, count, &publisher->round);
	sfit_journal_index_update(publisher->index, job);
}

static bool publish_jobs(struct publisher *publisher, struct sfit_indexed_job **jobs, size_t count,
			 struct sfit_text *why)
{
	struct sfit_database *database = &publisher->database;
	uint32_t ids[SFIT_ACCOUNTING_BATCH];
	struct sfit_rows rows;

	if (!database->connection) {
		if (!sfit_database_open(database, why))
			return false;
		publisher->round.reachable_since = sfit_clock_ms();
	}
	for (size_t i = 0; i < count; i++)
		ids[i] = jobs[i]->id;
	if (!sfit_accounting_read(database, ids, count, &rows)) {
		sfit_fail(why, "cannot read from slurmdbd: %s", slurm_strerror(errno));
		sfit_accounting_free(&rows);
		return false;
	}

	read_settings(publisher);
	publisher->round.now = time(NULL);
	publisher->round.now_ms = sfit_clock_ms();
	publisher->write_error = 0;
	publisher->must_roll_back = false;
	for (size_t i = 0; i < count && !publisher->write_error; i++)
		review_job(publisher, jobs[i], &rows);
	sfit_accounting_free(&rows);

	// Commit after reading too, or the next round would see the same database snapshot.
	if (!sfit_database_commit(database, !publisher->must_roll_back) && !publisher->write_error)
		publisher->write_error = errno ? errno : SLURM_ERROR;
	return !publisher->write_error || sfit_fail(why, "cannot write to slurmdbd: %s",
						    slurm_strerror(publisher->write_error));
}

// A single failure is usually a connection that went stale while we were idle.
static void note_outcome(struct publisher *publisher, bool ok, const char *why)
{
	if (ok) {
		if (publisher->failures >= 2)
			sfit_log_info("slurmdbd answers again");
		publisher->failures = 0;
		return;
	}
	publisher->next_try =
		sfit_clock_ms() +
		sfit_backoff(FIRST_RECONNECT_MS, LONGEST_RECONNECT_MS, publisher->failures);
	if (++publisher->failures == 2)
		sfit_log_error("%s; reports wait in the journal", why);
	sfit_database_close(&publisher->database);
}

// True if more jobs are due at once. Otherwise *next_review is lowered to when some are.
static bool publish_round(struct publisher *publisher, int64_t *next_review)
{
	struct sfit_indexed_job *jobs[SFIT_ACCOUNTING_BATCH];
	const int64_t began = sfit_clock_ms();
	sfit_auto_text why = {0};

	if (sfit_clock_until(publisher->next_try))
		return false;
	size_t count = sfit_journal_index_due(publisher->index, began, jobs, SFIT_COUNT(jobs),
					      next_review);
	if (!count)
		return false;
	bool ok = publish_jobs(publisher, jobs, count, &why);
	bool has_more = ok && count == SFIT_COUNT(jobs);

	if (!has_more)
		publisher->next_query = began + BETWEEN_QUERIES_MS;
	note_outcome(publisher, ok, sfit_text_str(&why));
	*next_review = 0;
	return has_more;
}

int sfit_publish(const char *state_directory)
{
	struct publisher publisher = {.round = {.write = write_comment,
						.note_stored = note_stored,
						.context = &publisher},
				      .keeper.state_directory = state_directory};
	int64_t next_rewrite = 0;

	sfit_detach(EXIT_SUCCESS);
	if (!sfit_exit_with_daemon())
		return EXIT_FAILURE;
	const int journal = sfit_journal_open(state_directory);
	const int lock = sfit_take_lock(journal, state_directory, "journal/lock");

	if (lock < 0)
		return EXIT_FAILURE;
	close(journal);
	slurm_init(NULL);
	sfit_text_printf(&publisher.policy_path, "%s/sfit/policy.yaml", state_directory);
	publisher.index = sfit_journal_index_new(state_directory, SFIT_JOURNAL_MAX_KEPT);

	for (;;) {
		const int64_t began = sfit_clock_ms();
		const bool rewrite = began >= next_rewrite;
		int64_t next_review = began + LONGEST_ROUND_MS;

		sfit_journal_index_refresh(publisher.index);
		bool has_more = publish_round(&publisher, &next_review);
		sfit_report_the_unreported(state_directory, lock);
		sfit_keeper_tend(&publisher.keeper);
		sfit_journal_index_tidy(publisher.index, rewrite);
		if (rewrite)
			next_rewrite = sfit_clock_ms() + REWRITE_EVERY_MS;
		if (!has_more) {
			sfit_clock_pause(sfit_clock_until(publisher.next_query));
			wait_for_reports(next_review);
		}
	}
}
