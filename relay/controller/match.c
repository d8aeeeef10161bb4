// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/controller/match.h"

#include <stdlib.h>

// Slurm's times are whole seconds, and a step may start while its job is being cancelled.
#define ROUNDING_SECONDS 2

// Beyond this MUNGE refuses the node's messages.
#define LARGEST_SKEW_SECONDS 300

// The epilog may run long after the end, as when Slurm has to ask for it again.
#define LATEST_EPILOG_SECONDS 3600

static int in_order(const void *left, const void *right)
{
	const struct sfit_attempt *a = left, *b = right;

	if (a->raw_id != b->raw_id)
		return a->raw_id < b->raw_id ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->is_resized != b->is_resized)
		return a->is_resized ? -1 : 1;
	return (a->db_index > b->db_index) - (a->db_index < b->db_index);
}

void sfit_rows_sort(struct sfit_attempt *rows, size_t count)
{
	qsort(rows, count, sizeof(*rows), in_order);
}

static bool shares_state(const struct sfit_attempt *row, const struct sfit_attempt *rows,
			 size_t count)
{
	for (const struct sfit_attempt *other = rows; other < rows + count; other++) {
		if (other != row && other->state_code == row->state_code)
			return true;
	}
	return false;
}

size_t sfit_attempts_group(const struct sfit_attempt *rows, size_t count,
			   struct sfit_attempt_rows *attempts)
{
	size_t found = 0;

	for (const struct sfit_attempt *row = rows; row < rows + count; row++) {
		if (row == rows || !row[-1].is_resized)
			attempts[found++] = (struct sfit_attempt_rows){.first = row, .widest = row};

		struct sfit_attempt_rows *attempt = &attempts[found - 1];
		attempt->last = row;
		attempt->end = row->is_resized ? 0 : row->end;
		attempt->is_ambiguous = !row->end && shares_state(row, rows, count);
		attempt->is_resized |= row->is_resized;
		attempt->suspended += row->suspended;
		if (row->node_count > attempt->widest->node_count)
			attempt->widest = row;
	}
	return found;
}

// The latest attempt that had started by `moment`, or NULL.
static const struct sfit_attempt_rows *started_by(const struct sfit_attempt_rows *attempts,
						  size_t count, double moment)
{
	while (count && (double)attempts[count - 1].first->start > moment)
		count--;
	return count ? &attempts[count - 1] : NULL;
}

// The start time is the controller's own, so the node's clock does not matter. A job that waited
// for its nodes to boot may have a row that starts earlier.
static const struct sfit_attempt_rows *match_by_start(const struct sfit_attempt_rows *attempts,
						      size_t count, double start)
{
	const struct sfit_attempt_rows *attempt = started_by(attempts, count, start);

	if (attempt && attempt->end && (double)attempt->first->start != start &&
	    (double)attempt->end <= start)
		return NULL;
	return attempt;
}

static const struct sfit_attempt_rows *match_by_clock(const struct sfit_attempt_rows *attempts,
						      size_t count,
						      const struct sfit_node_report *report,
						      time_t received, bool has_waited)
{
	const struct sfit_attempt_rows *before = started_by(attempts, count, report->began);
	const struct sfit_attempt_rows *after = before ? before + 1 : attempts;
	double early =
		after < attempts + count ? (double)after->first->start - report->began : INFINITY;
	double late = !before ? INFINITY : before->end ? report->began - (double)before->end : 0;
	// On a node that saw no step, as when a job's launch was lost, nothing else gives a time.
	bool dates_from_epilog = !(report->steps > 0) && report->began == report->ended;

	// The node's clock is behind by no more than the report seems to have travelled.
	double most_behind = fmin((double)received + 1 - report->ended, LARGEST_SKEW_SECONDS);

	// A job can be requeued and start again within a second, well before its new row is there.
	bool may_be_rerun =
		before && before->last->is_requeued && isinf(early) && report->steps > 0;

	if (before && late < (may_be_rerun ? 0 : 1))
		return before;
	if (early <= most_behind && early < late && !(dates_from_epilog && before))
		return early <= ROUNDING_SECONDS || has_waited ? after : NULL;
	if (!before || late > (dates_from_epilog ? LATEST_EPILOG_SECONDS : LARGEST_SKEW_SECONDS))
		return NULL;

	bool next_row_may_be_missing =
		isinf(early) &&
		(before->last->is_requeued || (!dates_from_epilog && late > ROUNDING_SECONDS));
	return has_waited || !next_row_may_be_missing ? before : NULL;
}

// A killed controller forgets that it has started a job, and starts it again. The one row then has
// the later start, so the first launch seems to have run while the job was pending.
static const struct sfit_attempt_rows *pending_at(const struct sfit_attempt_rows *attempts,
						  size_t count, double moment)
{
	for (size_t i = 0; i < count; i++)
		if ((double)attempts[i].first->submit <= moment &&
		    moment < (double)attempts[i].first->start)
			return &attempts[i];
	return NULL;
}

const struct sfit_attempt_rows *sfit_attempts_match(const struct sfit_attempt_rows *attempts,
						    size_t count,
						    const struct sfit_node_report *report,
						    time_t received, bool has_waited)
{
	bool by_start = sfit_known(report->job_start);
	const struct sfit_attempt_rows *attempt =
		by_start ? match_by_start(attempts, count, report->job_start)
			 : match_by_clock(attempts, count, report, received, has_waited);

	if (attempt || report->steps == 0)
		return attempt;
	return pending_at(attempts, count, by_start ? report->job_start : report->began);
}

bool sfit_attempts_came_later(const struct sfit_attempt_rows *attempts, size_t count,
			      const struct sfit_node_report *report, time_t received)
{
	return count &&
	       (double)attempts[count - 1].first->start > fmin(report->job_start, (double)received);
}
