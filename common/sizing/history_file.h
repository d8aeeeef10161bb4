// SPDX-License-Identifier: GPL-2.0-or-later
// StateSaveLocation/sfit/history: a header, and then a line for each run, in any order. A line is
// numbers and their checksum, so damage costs only the lines that it touches.
#pragma once

#include "common/util/text.h"
#include "common/sizing/history.h"

#include <sys/types.h>

#define SFIT_HISTORY_NAME "history"

void sfit_history_add_line(struct sfit_text *text, struct sfit_kind_key key,
			   const struct sfit_past_run *run);

// The line comes without its newline. False if it is damaged, or memory ran out.
bool sfit_history_read_line(const char *line, struct sfit_history *history);

// A whole file of the recent runs. Its header says that it covers `reaches_back` to `now`.
void sfit_history_format(const struct sfit_history *history, time_t reaches_back, time_t now,
			 struct sfit_text *text);

// How far a file has been read. Start from {0}.
struct sfit_history_reader {
	uint64_t first_line; // its hash, which changes whenever the file is written anew
	off_t offset;
	time_t reaches_back, written; // 0 without a header
	size_t promised_runs, runs, bad_lines;
	bool has_loose_end; // the last line is cut off, or is being written
};

// Starts again if this is not the file that was being read. Returns whether it has more to read.
bool sfit_history_has_more(struct sfit_history_reader *reader, int fd);

// Adds the next few hundred runs. False if no further line is complete.
bool sfit_history_read_some(struct sfit_history_reader *reader, int fd,
			    struct sfit_history *history);

// After the last line: whether the file is as it was written.
bool sfit_history_was_whole(const struct sfit_history_reader *reader);
