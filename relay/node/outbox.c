// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/outbox.h"

#include "common/util/file.h"
#include "common/measure/outbox.h"
#include "common/util/clock.h"
#include "common/record/node_report.h"
#include "relay/log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define BATCH 64
#define FIRST_ASK_AGAIN_MS 16
#define LAST_ASK_AGAIN_MS 1024

#define DONE SFIT_ANSWER_STORED

// Offers one report. Returns the controller's answer, or DONE if the report is gone.
static int offer(int outbox, const char *name)
{
	struct sfit_text line = {0}, why = {0};
	struct sfit_node_report report;
	int answer = DONE;

	if (!sfit_file_read(outbox, name, SFIT_NODE_REPORT_MAX_LENGTH + 1, &line) &&
	    errno != EFBIG) {
		answer = errno == ENOENT ? DONE : errno;
	} else {
		enum sfit_line_status status =
			sfit_node_report_parse(sfit_text_str(&line), line.length, &report, &why);

		if (status == SFIT_LINE_OK || status == SFIT_LINE_NEWER)
			answer = sfit_controller_call(SFIT_CALL_report, sfit_text_str(&line), NULL);
		else
			sfit_log_error("dropped the report %s: %s", name, sfit_text_str(&why));
		if (answer == DONE && unlinkat(outbox, name, 0) != 0 && errno != ENOENT)
			answer = errno;
	}
	sfit_text_free(&line);
	sfit_text_free(&why);
	return answer;
}

// Whether other reports are still worth offering after this answer.
static bool may_go_on(int answer)
{
	return answer == DONE || answer == SFIT_ANSWER_UNREADABLE || answer == EIO;
}

// slurmctld answers "ask again" until a report is in the journal. Offer the whole batch before
// asking again, so that its reports share one write to the journal.
static int send_batch(int outbox, const char **names, size_t count)
{
	int outcome = DONE;

	for (int pause = FIRST_ASK_AGAIN_MS;; pause *= 2) {
		size_t left = 0;

		for (size_t i = 0; i < count; i++) {
			int answer = offer(outbox, names[i]);

			if (answer == SFIT_ANSWER_ASK_AGAIN)
				names[left++] = names[i];
			else if (!may_go_on(answer))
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

// Lists the reports that wait, after dropping those that are too old or too many.
static struct sfit_outbox prune_and_list(int outbox)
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

static int send_all(int outbox)
{
	struct sfit_outbox waiting = prune_and_list(outbox);
	int outcome = DONE;

	for (size_t next = 0; next < waiting.count && may_go_on(outcome);) {
		const char *names[BATCH];
		size_t count = 0;

		while (next < waiting.count && count < BATCH)
			names[count++] = waiting.reports[next++].name;
		int answer = send_batch(outbox, names, count);
		if (answer != DONE)
			outcome = answer;
	}
	free(waiting.reports);
	return outcome;
}

int sfit_send_outbox(int directory, const char *path)
{
	const int outbox = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const int answer = outbox >= 0 ? send_all(outbox) : errno;

	sfit_close(outbox);
	return answer;
}
