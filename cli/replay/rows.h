// SPDX-License-Identifier: GPL-2.0-or-later
// The rows of what `sacct -P` or `-p` prints with its header.
#pragma once

#include "cli/replay/values.h"
#include "common/util/text.h"

// Those that are read, and those that may hold a delimiter.
// clang-format off
#define SFIT_SACCT_COLUMNS(X) \
	X(JobID, JOB_ID) X(JobIDRaw, JOB_ID) X(User, WORD) X(UID, COUNT) X(Group, WORD) \
	X(Account, WORD) X(Partition, WORD) X(QOS, WORD) X(Cluster, WORD) X(Reservation, WORD) \
	X(WCKey, WORD) X(State, STATE) X(Submit, DATE) X(Start, DATE) X(End, DATE) \
	X(Elapsed, SECONDS) X(ElapsedRaw, SECONDS) X(Timelimit, LIMIT) X(TimelimitRaw, LIMIT) \
	X(NNodes, COUNT) X(AllocNodes, COUNT) X(ReqNodes, COUNT) \
	X(NCPUS, COUNT) X(AllocCPUS, COUNT) X(ReqCPUS, COUNT) X(NTasks, COUNT) \
	X(ReqMem, REQUEST) X(ReqTRES, WORD) X(AllocTRES, WORD) \
	X(MaxRSS, BYTES) X(AveRSS, BYTES) X(TRESUsageInTot, WORD) \
	X(JobName, TEXT) X(Constraints, TEXT) X(WorkDir, TEXT) X(SubmitLine, LINES) \
	X(Comment, LINES) X(AdminComment, LINES) X(SystemComment, LINES) \
	X(Extra, LINES) X(Licenses, TEXT) X(StdIn, TEXT) X(StdOut, TEXT) X(StdErr, TEXT)
// clang-format on

#define SFIT_SACCT_INDEX(name, type) SFIT_SACCT_##name,
enum sfit_sacct_column { SFIT_SACCT_COLUMNS(SFIT_SACCT_INDEX) SFIT_SACCT_OTHER };

#define SFIT_SACCT_BIT(name) (UINT64_C(1) << SFIT_SACCT_##name)

struct sfit_sacct_row {
	size_t line;
	const char *flaw;		 // why it cannot be read, in lasting text; or NULL
	char *text[SFIT_SACCT_OTHER];	 // "" for a column that the dump lacks
	double number[SFIT_SACCT_OTHER]; // NAN likewise
};

struct sfit_sacct_rows;

// Takes over the descriptor, and reads as far as the header. NULL, with the reason, if there is
// none. `why` must be empty, and gets the reason for any later failure too.
struct sfit_sacct_rows *sfit_rows_open(int fd, struct sfit_text *why);

// A SFIT_SACCT_BIT for each that the header has.
uint64_t sfit_rows_columns(const struct sfit_sacct_rows *rows);

// Valid until the next call. NULL at the end, or after a failure.
const struct sfit_sacct_row *sfit_rows_next(struct sfit_sacct_rows *rows);

// Takes NULL.
void sfit_rows_close(struct sfit_sacct_rows *rows);
