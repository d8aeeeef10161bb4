// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/controller/review.h"

#include "client/job.h"
#include "common/record/js1.h"
#include "common/record/merge.h"
#include "relay/controller/placement.h"
#include "relay/log.h"

#include <stdlib.h>
#include <string.h>

#define SOONEST_REVIEW_MS 200
#define LATEST_REVIEW_MS 60000

// Slurm 22.05 tells slurmdbd of new jobs every 5 s, so a short job's row may be that late.
#define ROW_DUE_MS 6000

// After an outage slurmdbd needs a while to catch up with the controller, so these count only the
// time for which it has been answering.
#define UNENDED_MS 30000    // until a row is taken to have lost its end time
#define DOUBT_MS 120000	    // until a report that fits no row is given to the nearest
#define PATIENCE_MS 3600000 // until reports may be dropped, if they are also a day old
#define PATIENCE_SECONDS_IN_JOURNAL 86400

struct pairing {
	struct sfit_indexed_entry *entry;
	const struct sfit_attempt_rows *attempt; // NULL if there is none
	struct sfit_node_report report;
	bool is_overtaken; // by a later attempt
};

// The reports of one attempt.
struct group {
	struct sfit_indexed_job *job;
	const struct sfit_round *round;
	int64_t waited_ms;
	struct pairing *members;
	size_t count;
	time_t newest;	   // when the last was received
	double last_ended; // when the job left the last of their nodes
	bool was_kept;
	bool has_early_report; // from before the row's start, so a later launch may still report
};

static void review_again_in(const struct group *group, int64_t ms)
{
	if (group->round->now_ms + ms < group->job->next_review)
		group->job->next_review = group->round->now_ms + ms;
}

static void back_off(const struct group *group)
{
	int64_t overdue = group->waited_ms > ROW_DUE_MS ? group->waited_ms - ROW_DUE_MS : 0;
	int64_t ms = SOONEST_REVIEW_MS + overdue / 4;

	review_again_in(group, ms < LATEST_REVIEW_MS ? ms : LATEST_REVIEW_MS);
}

static void set_states(const struct group *group, enum sfit_entry_state state)
{
	for (size_t i = 0; i < group->count; i++) {
		if (group->members[i].entry->state != SFIT_ENTRY_DONE)
			group->members[i].entry->state = state;
	}
}

static void drop(const struct group *group, const char *reason)
{
	sfit_log_error("job %u: dropped %zu report%s: %s", group->job->id, group->count,
		       group->count == 1 ? "" : "s", reason);
	set_states(group, SFIT_ENTRY_DONE);
}

static void wait_or_drop(const struct group *group, const char *reason)
{
	if (group->waited_ms > PATIENCE_MS &&
	    group->round->now - group->newest > PATIENCE_SECONDS_IN_JOURNAL)
		drop(group, reason);
	else
		back_off(group);
}

static void keep(const struct group *group, const char *awaited)
{
	time_t seconds = group->newest + SFIT_LATE_SECONDS - group->round->now;

	if (seconds > 0) {
		set_states(group, SFIT_ENTRY_KEPT);
		review_again_in(group, (int64_t)seconds * 1000);
	} else {
		sfit_log_info("job %u: no longer waiting for %s", group->job->id, awaited);
		set_states(group, SFIT_ENTRY_DONE);
	}
}

// A report from before the attempt's end may lack some of it. It is from a launch that a killed
// slurmctld forgot, or from a node whose extern step was ended early.
static bool came_too_early(const struct pairing *pairing)
{
	const struct sfit_attempt_rows *attempt = pairing->attempt;
	const time_t received = pairing->entry->received;

	return received < attempt->first->start ||
	       (!attempt->is_resized && received + 1 < attempt->end);
}

static struct sfit_merge *merge_reports(const struct group *group,
					const struct sfit_allocation *allocation)
{
	struct sfit_merge *merge = sfit_merge_new(allocation);

	for (size_t i = 0; merge && i < group->count; i++) {
		struct sfit_node_report report = group->members[i].report;

		if (report.accuracy && came_too_early(&group->members[i]))
			report.accuracy = SFIT_ACCURACY_LOWER_BOUND;
		if (sfit_merge_add(merge, &report))
			continue;
		sfit_log_error("job %u: dropped a report: %s is not one of its nodes",
			       group->job->id, report.node);
		group->members[i].entry->state = SFIT_ENTRY_DONE;
	}
	return merge;
}

static void finish_or_keep(const struct group *group, size_t reported, size_t allocated)
{
	const uint32_t id = group->job->id;

	if (!group->members->attempt->end) {
		// If the end does arrive, it may bring an AdminComment that overwrites the record.
		if (!group->was_kept)
			sfit_log_info("job %u: recorded, though accounting has not seen it end; "
				      "see \"sacctmgr show runawayjobs\"",
				      id);
		keep(group, "accounting to see it end");
		back_off(group);
	} else if (reported < allocated) {
		if (!group->was_kept)
			sfit_log_info("job %u: only %zu of its %zu nodes have reported", id,
				      reported, allocated);
		keep(group, "its other nodes");
	} else {
		set_states(group, SFIT_ENTRY_DONE);
	}
}

static void write_comment(const struct group *group, bool to_system_comment, const char *content)
{
	const struct sfit_round *round = group->round;

	switch (round->write(group->members->attempt->last, to_system_comment, content,
			     round->context)) {
	case SFIT_RECEIPT_WRITTEN:
		group->job->was_written = true;
		wait_or_drop(group, "accounting does not take its record");
		break;
	case SFIT_RECEIPT_AMBIGUOUS_ROW:
		drop(group, "its row in accounting cannot be told from another");
		break;
	default:
		back_off(group);
	}
}

static bool format_record(const struct group *group, const struct sfit_record *record,
			  const char *const *node_names, struct sfit_text *line)
{
	const struct sfit_attempt_rows *attempt = group->members->attempt;
	const struct sfit_attempt *row = attempt->last;

	if (group->round->settings.as_js1)
		return sfit_js1_format(record, node_names, attempt->widest->run.gpus,
				       row->end ? (double)(row->end - row->start) : NAN, line);
	sfit_record_format(record, line);
	return !line->failed;
}

// Runs again until the record has been read back, and whenever a late node adds to the record.
static void store_record(const struct group *group, const struct sfit_merge *merge,
			 const struct sfit_allocation *allocation)
{
	const struct sfit_round *round = group->round;
	const struct sfit_attempt *row = group->members->attempt->last;
	const struct sfit_comments comments = {row->admin_comment, row->system_comment,
					       round->settings.in_system_comment,
					       group->was_kept || group->job->was_written};
	sfit_auto_text line = {0}, content = {0};
	struct sfit_record record;
	double nodes_there = 0;
	bool is_formatted = sfit_merge_finish(merge, &record) &&
			    format_record(group, &record, allocation->node_names, &line);
	enum sfit_record_place place =
		is_formatted ? sfit_place(&comments, line.data, &content, &nodes_there)
			     : SFIT_PLACE_NO_ROOM;

	if (!is_formatted || content.failed) {
		back_off(group);
	} else if (place == SFIT_PLACE_NO_ROOM) {
		drop(group, "SystemComment has no room for the record");
	} else if (place != SFIT_PLACE_ALREADY_THERE) {
		write_comment(group, place == SFIT_PLACE_IN_SYSTEM_COMMENT, content.data);
	} else {
		const size_t all = allocation->node_count;

		round->note_stored(row, round->context);
		finish_or_keep(
			group,
			nodes_there >= record.nodes_allocated ? all : sfit_merge_count(merge), all);
	}
	sfit_record_free(&record);
}

static void merge_when_ready(const struct group *group, const struct sfit_allocation *allocation)
{
	const time_t end = group->members->attempt->end;
	const time_t grace_left = (group->newest > end ? group->newest : end) + SFIT_GRACE_SECONDS -
				  group->round->now;
	struct sfit_merge *merge = merge_reports(group, allocation);
	size_t reported = merge ? sfit_merge_count(merge) : 0;
	bool is_partial = reported < allocation->node_count;

	// With neither an end nor all its nodes, the job may really be running.
	if (is_partial && !end && group->waited_ms <= PATIENCE_MS)
		reported = 0;
	if (reported && (is_partial || group->has_early_report) && grace_left > 0)
		review_again_in(group, (int64_t)grace_left * 1000);
	else if (reported)
		store_record(group, merge, allocation);
	else
		back_off(group);
	sfit_merge_free(merge);
}

static void review_finished(const struct group *group, const struct sfit_attempt_rows *attempt)
{
	struct sfit_allocation allocation = {
		.cpus = attempt->widest->run.cpus ? (double)attempt->widest->run.cpus : NAN,
		.memory = attempt->widest->run.mem_allocated,
		.suspended = attempt->suspended,
		.start = (double)attempt->first->start,
		.end = attempt->end ? (double)attempt->end : group->last_ended,
		.resized = attempt->is_resized,
	};
	char **names = sfit_node_names(attempt->widest->nodelist, &allocation.node_count);

	allocation.node_names = (const char *const *)names;
	if (names)
		merge_when_ready(group, &allocation);
	else
		wait_or_drop(group, "its node list cannot be read");
	sfit_node_names_free(names);
}

// A controller that is killed loses what it had not yet sent to slurmdbd.
static bool end_was_missed(const struct group *group)
{
	const struct sfit_attempt_rows *attempt = group->members->attempt;

	return group->waited_ms > UNENDED_MS && !attempt->is_resized && !attempt->is_ambiguous;
}

static void review_group(struct group *group)
{
	const struct sfit_attempt_rows *attempt = group->members->attempt;
	bool all_overtaken = true;

	for (size_t i = 0; i < group->count; i++) {
		const struct sfit_indexed_entry *entry = group->members[i].entry;

		if (entry->received > group->newest)
			group->newest = entry->received;
		group->last_ended = fmax(group->last_ended, group->members[i].report.ended);
		group->was_kept |= entry->state == SFIT_ENTRY_KEPT;
		group->has_early_report |= attempt && group->members[i].report.began + 1 <
							      (double)attempt->first->start;
		all_overtaken &= group->members[i].is_overtaken;
	}
	if (!attempt && all_overtaken && group->waited_ms > DOUBT_MS) {
		drop(group, "accounting has only a later run of the job");
	} else if (!attempt) {
		wait_or_drop(group, "accounting has no row for this run");
	} else if (attempt->end || end_was_missed(group)) {
		review_finished(group, attempt);
	} else if (attempt->is_resized) {
		// From a node that left the job early. The job may run for weeks yet.
		set_states(group, SFIT_ENTRY_KEPT);
		back_off(group);
	} else {
		wait_or_drop(group, "accounting has not seen it end");
	}
}

static int by_attempt(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct pairing *)left)->attempt;
	uintptr_t b = (uintptr_t)((const struct pairing *)right)->attempt;

	return (a > b) - (a < b);
}

static void review_by_attempt(const struct group *all, const struct sfit_attempt_rows *attempts,
			      size_t attempt_count)
{
	struct pairing *next = all->members, *end = all->members + all->count;

	for (struct sfit_indexed_entry *entry = all->job->entries; entry; entry = entry->next) {
		struct pairing *pairing = next++;

		pairing->entry = entry;
		sfit_node_report_parse(entry->report, strlen(entry->report), &pairing->report,
				       NULL);
		pairing->attempt = sfit_attempts_match(attempts, attempt_count, &pairing->report,
						       entry->received, all->waited_ms > DOUBT_MS);
		pairing->is_overtaken = sfit_attempts_came_later(attempts, attempt_count,
								 &pairing->report, entry->received);
	}
	qsort(all->members, all->count, sizeof(*all->members), by_attempt);

	for (next = all->members; next < end;) {
		struct group group = *all;

		for (group.members = next; next < end && next->attempt == group.members->attempt;)
			next++;
		group.count = next - group.members;
		review_group(&group);
	}
}

void sfit_review_reports(struct sfit_indexed_job *job, const struct sfit_attempt *rows,
			 size_t row_count, const struct sfit_round *round)
{
	if (job->first_review < round->reachable_since)
		job->first_review = round->now_ms;
	job->next_review = INT64_MAX;

	struct group all = {
		.job = job, .round = round, .waited_ms = round->now_ms - job->first_review};
	for (const struct sfit_indexed_entry *entry = job->entries; entry; entry = entry->next)
		all.count++;
	all.members = calloc(all.count + 1, sizeof(*all.members));
	struct sfit_attempt_rows *attempts = calloc(row_count + 1, sizeof(*attempts));

	if (all.members && attempts)
		review_by_attempt(&all, attempts, sfit_attempts_group(rows, row_count, attempts));
	else
		back_off(&all);
	free(attempts);
	free(all.members);
}
