// SPDX-License-Identifier: GPL-2.0-or-later
// The publisher's view of the journal: its reports by job, and which files are still needed.
// Files are removed or rewritten only after what is left of them is on disk elsewhere, so a crash
// at worst brings reports back a second time. Faults are logged.
#pragma once

#include "common/protocol/journal.h"

#include <sys/queue.h>

enum sfit_entry_state {
	SFIT_ENTRY_DUE,
	SFIT_ENTRY_KEPT,
	SFIT_ENTRY_DONE,
};

struct sfit_indexed_entry {
	struct sfit_indexed_entry *next;
	struct sfit_indexed_file *file;
	enum sfit_entry_state state;
	time_t received;
	char report[]; // sfit_node_report_parse() takes it
};

// The reports of all attempts of a job. Times are those of sfit_clock_ms().
struct sfit_indexed_job {
	uint32_t id;
	struct sfit_indexed_entry *entries;
	int64_t next_review; // a new report sets both times to 0
	int64_t first_review;
	bool was_written;
	TAILQ_ENTRY(sfit_indexed_job) link;
};

struct sfit_journal_index;

// `state_directory` must outlive the index. Beyond `max_kept`, the oldest kept reports are
// dropped.
struct sfit_journal_index *sfit_journal_index_new(const char *state_directory, size_t max_kept);
void sfit_journal_index_free(struct sfit_journal_index *index);

// Reads the files that are new.
void sfit_journal_index_refresh(struct sfit_journal_index *index);

// Finds up to `limit` jobs that are due for review, longest waiting first. If there are fewer,
// *next_review is lowered to that of the others.
size_t sfit_journal_index_due(struct sfit_journal_index *index, int64_t now,
			      struct sfit_indexed_job **jobs, size_t limit, int64_t *next_review);

// Takes note of the states of the job's entries. Frees the entries that are done, and frees
// the job when it has none left.
void sfit_journal_index_update(struct sfit_journal_index *index, struct sfit_indexed_job *job);

// Removes files that hold no needed report. `rewrite` also replaces those that are out of date, and
// joins small ones.
void sfit_journal_index_tidy(struct sfit_journal_index *index, bool rewrite);
