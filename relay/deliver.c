// SPDX-License-Identifier: GPL-2.0-or-later
// From a node's outbox to the controller. A report is removed once the controller has it on disk.
#include "client/compat.h"
#include "client/controller.h"
#include "common/base/file.h"
#include "common/journal/outbox.h"
#include "common/process/clock.h"
#include "common/usage/report.h"
#include "relay/log.h"
#include "relay/relay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#define BATCH 64
#define FIRST_ASK_AGAIN_MS 16
#define LAST_ASK_AGAIN_MS 1024
#define FIRST_RETRY_MS 1000
#define LONGEST_RETRY_MS 60000
#define RENEW_AFTER_MS 600000

// A controller takes some thousands of calls a second, and a report needs two.
#define STAGGER_MS_PER_NODE 1
#define LONGEST_STAGGER_IN_EPILOG_MS 2000

// A younger report is probably in the hands of its own epilog's relay.
#define LEFT_BEHIND_SECONDS 5

#define DONE SFIT_ANSWER_STORED

static int64_t random_below(int64_t limit)
{
	uint32_t bits = 0;

	if (limit < 1 || getrandom(&bits, sizeof(bits), GRND_NONBLOCK) < 0)
		return 0;
	return bits % limit;
}

// Offers one report. Returns the controller's answer, or DONE if the report is no more.
static int offer(int outbox, const char *name)
{
	struct sfit_text line = {0}, why = {0};
	struct sfit_report report;
	int answer = DONE;

	if (!sfit_file_read(outbox, name, SFIT_REPORT_MAX_LENGTH + 1, &line) && errno != EFBIG) {
		answer = errno == ENOENT ? DONE : errno;
	} else {
		enum sfit_record_status status =
			sfit_report_parse(sfit_text_str(&line), line.length, &report, &why);

		if (status == SFIT_RECORD_OK || status == SFIT_RECORD_NEWER)
			answer = sfit_controller_offer(sfit_text_str(&line));
		else
			sfit_log_error("dropped the report %s: %s", name, sfit_text_str(&why));
		if (answer == DONE && unlinkat(outbox, name, 0) != 0 && errno != ENOENT)
			answer = errno;
	}
	sfit_text_free(&line);
	sfit_text_free(&why);
	return answer;
}

// Whether the answer says nothing about how other reports would fare.
static bool concerns_one_report(int answer)
{
	return answer == DONE || answer == SFIT_ANSWER_UNREADABLE || answer == EIO;
}

// Offers each report, and again while the controller is writing it down, so that a batch shares
// those writes. Returns DONE, or the answer that kept a report back.
static int send_batch(int outbox, const char **names, size_t count)
{
	int outcome = DONE;

	for (int pause = FIRST_ASK_AGAIN_MS;; pause *= 2) {
		size_t left = 0;

		for (size_t i = 0; i < count; i++) {
			int answer = offer(outbox, names[i]);

			if (answer == SFIT_ANSWER_ASK_AGAIN)
				names[left++] = names[i];
			else if (!concerns_one_report(answer))
				return answer;
			else if (answer != DONE)
				outcome = answer;
		}
		if (!(count = left))
			return outcome;
		if (pause > LAST_ASK_AGAIN_MS)
			return SFIT_ANSWER_ASK_AGAIN;
		sfit_clock_pause(pause);
	}
}

static int send_all(int outbox, const struct sfit_outbox *waiting)
{
	int outcome = DONE;

	for (size_t next = 0; next < waiting->count && concerns_one_report(outcome);) {
		const char *names[BATCH];
		size_t count = 0;

		while (next < waiting->count && count < BATCH)
			names[count++] = waiting->reports[next++].name;
		int answer = send_batch(outbox, names, count);
		if (answer != DONE)
			outcome = answer;
	}
	return outcome;
}

// Lists the reports that wait, after dropping those that are beyond the outbox's bounds.
static struct sfit_outbox take_stock(int outbox)
{
	const time_t too_old = time(NULL) - SFIT_OUTBOX_MAX_DAYS * 86400;
	struct sfit_outbox all;
	size_t left = 0;

	if (!sfit_outbox_list(outbox, ".", &all))
		sfit_log_error("cannot list the outbox: %m");
	for (size_t i = 0; i < all.count; i++) {
		const struct sfit_outbox_report *report = &all.reports[i];

		if (report->written >= too_old && all.count - i <= SFIT_OUTBOX_MAX_REPORTS) {
			if (!report->is_draft)
				all.reports[left++] = *report;
		} else if (unlinkat(outbox, report->name, 0) == 0 && !report->is_draft) {
			sfit_log_error("dropped the report %s: the spool holds at most %d reports, "
				       "for %d days",
				       report->name, SFIT_OUTBOX_MAX_REPORTS, SFIT_OUTBOX_MAX_DAYS);
		}
	}
	all.count = left;
	return all;
}

static bool has_older_than(int outbox, time_t seconds)
{
	struct sfit_outbox waiting = take_stock(outbox);
	bool has = waiting.count && (!seconds || time(NULL) - waiting.reports[0].written > seconds);

	free(waiting.reports);
	return has;
}

// Returns once the outbox is empty. A long wait goes on in a fresh process, which finds a
// controller that has moved and libraries that were upgraded.
static void retry_until_empty(int outbox, const char *path, int64_t pause)
{
	const int64_t renewal = sfit_clock_ms() + RENEW_AFTER_MS;
	int outcome;

	do {
		sfit_clock_pause(pause / 2 + random_below(pause / 2));
		if (!sfit_clock_until(renewal))
			execl(SFIT_RELAY_PATH, SFIT_RELAY_PATH, "deliver", path, (char *)NULL);

		struct sfit_outbox waiting = take_stock(outbox);
		outcome = send_all(outbox, &waiting);
		free(waiting.reports);
		pause = pause ? pause * 2 : FIRST_RETRY_MS;
		if (pause > LONGEST_RETRY_MS)
			pause = LONGEST_RETRY_MS;
	} while (outcome != DONE);
}

// One relay per node retries: the one with the lock. It looks again after letting go, since another
// may have left a report to it meanwhile.
static void retry(int outbox, const char *path, int64_t first_pause)
{
	while (flock(outbox, LOCK_EX | LOCK_NB) == 0) {
		retry_until_empty(outbox, path, first_pause);
		flock(outbox, LOCK_UN);
		if (!has_older_than(outbox, 0))
			return;
		first_pause = FIRST_RETRY_MS;
	}
}

// Slurm keeps a job in COMPLETING for as long as anything holds its epilog's output.
static void go_to_background(int status)
{
	sfit_detach(status);
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nowhere, fd);
	if (nowhere > STDERR_FILENO)
		close(nowhere);
}

static int64_t stagger(const char *node_list)
{
	SFIT_HOSTLIST *nodes = node_list ? slurm_hostlist_create(node_list) : NULL;
	int count = nodes ? slurm_hostlist_count(nodes) : 0;

	if (nodes)
		slurm_hostlist_destroy(nodes);
	return random_below((int64_t)count * STAGGER_MS_PER_NODE);
}

static void deliver_one(int outbox, const char *path, const char *name, const char *node_list)
{
	// First, since the epilog may stop listening before the controller answers.
	bool has_backlog = has_older_than(outbox, LEFT_BEHIND_SECONDS);

	slurm_init(NULL);
	int64_t delay = stagger(node_list);
	if (delay > LONGEST_STAGGER_IN_EPILOG_MS)
		go_to_background(EXIT_SUCCESS);
	sfit_clock_pause(delay);

	int answer = send_batch(outbox, &name, 1);
	if (answer != DONE) {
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
	} else if (has_older_than(outbox, 0)) {
		go_to_background(EXIT_SUCCESS);
		slurm_init(NULL);
		// A whole cluster may be starting at once.
		retry(outbox, outbox_path, FIRST_RETRY_MS);
	}
	return EXIT_SUCCESS;
}
