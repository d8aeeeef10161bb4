// SPDX-License-Identifier: GPL-2.0-or-later
// Reading and writing this cluster's rows in slurmdbd. After a failure errno is Slurm's error code.
#pragma once

#include "client/database.h"
#include "relay/controller/match.h"

#define SFIT_ACCOUNTING_BATCH 100

struct sfit_rows {
	struct sfit_attempt *rows; // sorted
	size_t count;
	SFIT_LIST *source; // owns their strings
};

// All rows that have started, of up to SFIT_ACCOUNTING_BATCH jobs; maybe of other jobs too.
bool sfit_accounting_read(struct sfit_database *database, const uint32_t *job_ids, size_t count,
			  struct sfit_rows *rows);
void sfit_accounting_free(struct sfit_rows *rows);

// Sets a comment of a row, pending a commit. Returns how many rows that changed,
// which is 0 if the row has changed since it was read, or -1.
int sfit_accounting_write(struct sfit_database *database, const struct sfit_attempt *row,
			  bool to_system_comment, const char *content);

// unreported.c. Call this regularly, with `lock` as the journal's lock file. Its date is the end
// time up to which attempts have been checked.
void sfit_report_the_unreported(const char *state_directory, int lock);
