// SPDX-License-Identifier: GPL-2.0-or-later
// Decides what to do with a job's reports, given its rows in accounting: wait, publish or drop.
// Reports are removed only once a later round has read their record back, because neither libslurm
// nor slurmdbd says reliably that a transaction was lost.
#pragma once

#include "common/policy/policy.h"
#include "relay/controller/journal_index.h"
#include "relay/controller/match.h"

// How long after the last report, or the job's end, a record is published with nodes missing.
#define SFIT_GRACE_SECONDS 15

// How long late reports can still complete such a record.
#define SFIT_LATE_SECONDS (7 * 86400)

enum sfit_receipt {
	SFIT_RECEIPT_TRY_LATER,
	SFIT_RECEIPT_WRITTEN, // but not yet read back
	SFIT_RECEIPT_AMBIGUOUS_ROW,
};

// One round of the publisher: a query for the rows of some jobs, and the writes that follow.
struct sfit_round {
	time_t now;
	int64_t now_ms;		 // sfit_clock_ms()
	int64_t reachable_since; // slurmdbd has answered every call since then
	struct sfit_record_settings settings;
	enum sfit_receipt (*write)(const struct sfit_attempt *row, bool to_system_comment,
				   const char *content, void *context);
	// Called when a row's record has been read back from accounting.
	void (*note_stored)(const struct sfit_attempt *row, void *context);
	void *context;
};

// Sets the state of each entry and when the job is next reviewed. `rows` are the job's own, sorted.
void sfit_review_reports(struct sfit_indexed_job *job, const struct sfit_attempt *rows,
			 size_t row_count, const struct sfit_round *round);
