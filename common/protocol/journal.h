// SPDX-License-Identifier: GPL-2.0-or-later
// The controller's journal: StateSaveLocation/sfit/journal, a directory of files that appear whole
// and never change. So two controllers can add to it without a lock, also over NFS.
//
//	OLDEST-COUNT-UNIQUE.due    reports that wait to be published
//	OLDEST-COUNT-UNIQUE.kept   reports that are held for late nodes, or for their job's end
//
// A file is the line "sfit-journal1", then a line "CHECKSUM RECEIVED REPORT" for each report.
// Times are Unix seconds by the controller's clock.
#pragma once

#include "common/util/text.h"

#include <stdint.h>
#include <time.h>

#define SFIT_JOURNAL_MAX_DUE 200000
#define SFIT_JOURNAL_MAX_KEPT 100000
#define SFIT_JOURNAL_MAX_FILES 20000
#define SFIT_JOURNAL_NAME_SIZE 80

// Opens the journal under `state_directory`, making what is missing. -1 with errno on failure.
int sfit_journal_open(const char *state_directory);

// The content of a file that is not written yet. Start from {0}, and free `content`.
struct sfit_journal_batch {
	struct sfit_text content;
	size_t count;
	time_t oldest;
};

// `report` has no newline.
void sfit_journal_add(struct sfit_journal_batch *batch, time_t received, const char *report,
		      size_t length);

// What a file's name says about the file.
struct sfit_journal_file {
	char name[SFIT_JOURNAL_NAME_SIZE];
	time_t oldest;
	size_t count;
	bool kept;
};

// Puts the batch on disk as a new file. False with errno set; that is ENOSPC as soon as space
// is low, as slurmctld needs the rest for its own state.
bool sfit_journal_write(int journal, const struct sfit_journal_batch *batch, bool kept,
			struct sfit_journal_file *file);

// Visits every file, and removes drafts that a crash left behind. False with errno set.
bool sfit_journal_list(int journal, void (*visit)(const struct sfit_journal_file *, void *),
		       void *context);

struct sfit_journal_size {
	size_t files, due, kept;
	time_t oldest_due; // 0 if none is due
};

void sfit_journal_size_add(struct sfit_journal_size *size, const struct sfit_journal_file *file);

// Reads only the names. False with errno set.
bool sfit_journal_measure(int journal, struct sfit_journal_size *size);

// Visits each line of a file's content whose checksum is right, and skips the others.
// False, with none visited, if the file is of a later version.
bool sfit_journal_parse(const char *content, size_t length,
			void (*visit)(time_t received, const char *report, size_t length, void *),
			void *context);
