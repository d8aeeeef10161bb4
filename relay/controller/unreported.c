// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the attempts that ended with no report from any node, as when a job's launch never reached
// slurmd. Each gets a report without figures, and so a record that says that no node measured it.
// A node's report that comes later replaces that record.
#include "relay/controller/accounting.h"

#include "client/accounting.h"
#include "client/controller.h"
#include "common/protocol/journal.h"
#include "common/util/clock.h"
#include "common/util/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK_EVERY_MS 30000

// How long the nodes have to send their reports first: after a job's end, and after an outage.
#define WAIT_SECONDS 65
#define LONGEST_PERIOD_SECONDS 86400

struct search {
	struct sfit_text nodes; // a newline, and slurmctld's list of those that have a node agent
	struct sfit_journal_batch reports;
};

// A node without an agent has no SPANK plugin of this release, and its jobs are left alone.
static bool has_agent(struct search *search, const char *node)
{
	char line_start[SFIT_NODE_NAME_SIZE + 2];

	if (!search->nodes.length) {
		sfit_text_add(&search->nodes, "\n");
		sfit_controller_call(SFIT_CALL_nodes, NULL, &search->nodes);
	}
	snprintf(line_start, sizeof(line_start), "\n%s ", node);
	return strstr(sfit_text_str(&search->nodes), line_start);
}

static bool check_attempt(const struct sfit_attempt *attempt, void *context)
{
	struct search *search = context;
	sfit_auto_text line = {0};
	struct sfit_node_report report;

	if (attempt->record_status != SFIT_LINE_ABSENT || !attempt->start || !attempt->node_count ||
	    attempt->is_resized)
		return true;

	SFIT_HOSTLIST *nodes = slurm_hostlist_create(attempt->nodelist);
	char *first = nodes ? slurm_hostlist_shift(nodes) : NULL;

	if (first && has_agent(search, first)) {
		sfit_node_report_init(&report);
		snprintf(report.node, sizeof(report.node), "%s", first);
		report.job_id = attempt->raw_id;
		report.job_start = (double)attempt->start;
		report.began = report.ended = (double)attempt->end;
		sfit_node_report_format(&report, &line);
		sfit_journal_add(&search->reports, time(NULL), sfit_text_str(&line), line.length);
	}
	free(first);
	if (nodes)
		slurm_hostlist_destroy(nodes);
	return true;
}

static bool check_period(const char *state_directory, time_t start, time_t end)
{
	const struct sfit_filter filter = {.only_ended = true, .start = start, .end = end};
	struct search search = {0};
	const struct sfit_visitor visitor = {.visit = check_attempt, .context = &search};
	struct sfit_accounting accounting = {0};
	struct sfit_journal_file file;
	sfit_auto_fd journal = sfit_journal_open(state_directory);
	const bool ok =
		sfit_database_open(&accounting.database, NULL) &&
		sfit_accounting_walk(&accounting, &filter, SFIT_STEPS_NONE, &visitor, NULL) &&
		(!search.reports.count ||
		 sfit_journal_write(journal, &search.reports, false, &file));

	sfit_database_close(&accounting.database);
	sfit_text_free(&search.nodes);
	sfit_text_free(&search.reports.content);
	return ok;
}

void sfit_report_the_unreported(const char *state_directory, int lock)
{
	static int64_t next_check;
	const time_t end = time(NULL) - WAIT_SECONDS, earliest = end - LONGEST_PERIOD_SECONDS;
	struct stat status;

	if (sfit_clock_until(next_check))
		return;
	if (next_check && fstat(lock, &status) == 0 &&
	    check_period(state_directory, status.st_mtime > earliest ? status.st_mtime : earliest,
			 end)) {
		futimens(lock, (struct timespec[]){{end, 0}, {end, 0}});
		next_check = sfit_clock_ms() + CHECK_EVERY_MS;
	} else {
		next_check = sfit_clock_ms() + WAIT_SECONDS * INT64_C(1000);
	}
}
