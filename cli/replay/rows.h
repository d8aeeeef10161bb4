// SPDX-License-Identifier: GPL-2.0-or-later
// The lines, values and rows of what `sacct -P` or `-p` prints with its header.
#pragma once

#include "common/util/span.h"
#include "common/util/text.h"

#include <stdint.h>
#include <zlib.h>

#define SFIT_LONGEST_LINE ((size_t)2 << 20) // twice the most that Slurm keeps of a command line

// Start from {0}, with the file.
struct sfit_lines {
	gzFile file;
	size_t number; // of the last line that was read, from 1
	size_t ends_passed;
	char last_end;
	char *at, *end; // in `chunk`
	char chunk[65536 + 1];
};

// Replaces `line` with the next that is not empty. False at the end, or with a reason in `why`.
bool sfit_lines_next(struct sfit_lines *lines, struct sfit_text *line, struct sfit_text *why);

enum sfit_value_type {
	SFIT_VALUE_JOB_ID,
	SFIT_VALUE_DATE,    // Unix time, from local time
	SFIT_VALUE_STATE,   // Slurm's number
	SFIT_VALUE_COUNT,   // 4, 1.50K
	SFIT_VALUE_REQUEST, // MiB, from 8G, 4000Mc or 2Gn
	SFIT_VALUE_BYTES,   // MiB, from 1234K
	SFIT_VALUE_LIMIT,   // minutes, or INFINITY
	SFIT_VALUE_SECONDS, // 1-02:03:04
	SFIT_VALUE_WORD,
	// Users choose these two texts. sacct does not escape the delimiter in them.
	SFIT_VALUE_TEXT,
	SFIT_VALUE_LINES,
};

// False if the text is no such value. `number` is NAN for one that sacct shows as unknown.
bool sfit_value_parse(enum sfit_value_type type, const char *text, double *number);
bool sfit_span_parse(enum sfit_value_type type, struct sfit_span text, double *number);

// Those that are read, and those that may hold a delimiter.
// clang-format off
#define SFIT_SACCT_COLUMNS(X) \
	X(JobID, JOB_ID) X(JobIDRaw, JOB_ID) X(User, WORD) X(UID, COUNT) X(Group, WORD) \
	X(Account, WORD) X(Partition, WORD) X(QOS, WORD) X(Cluster, WORD) X(Reservation, WORD) \
	X(WCKey, WORD) X(State, STATE) X(Submit, DATE) X(Eligible, DATE) \
	X(Start, DATE) X(End, DATE) \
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
	uint64_t columns;		 // a SFIT_SACCT_BIT for each that the header has
	const char *flaw;		 // why it cannot be read, in lasting text; or NULL
	char *text[SFIT_SACCT_OTHER];	 // "" for a column that the dump lacks
	double number[SFIT_SACCT_OTHER]; // NAN likewise
};

// Takes over the descriptor. Calls `take` for the header, as an empty row at line 0, and then for
// each row. Stops once `why`, which must start empty, has a reason.
void sfit_rows_read(int fd, void (*take)(const struct sfit_sacct_row *, void *), void *context,
		    struct sfit_text *why);
