// SPDX-License-Identifier: GPL-2.0-or-later
// The lines of a file that may be gzipped, with any system's line ends.
#pragma once

#include "common/util/text.h"

#define SFIT_LONGEST_LINE ((size_t)2 << 20) // twice the most that Slurm keeps of a command line

struct sfit_lines;

// Takes over the descriptor. NULL if memory ran out.
struct sfit_lines *sfit_lines_open(int fd);

// Replaces `line` with the next that is not empty. False at the end, or with a reason in `why`.
bool sfit_lines_next(struct sfit_lines *lines, struct sfit_text *line, struct sfit_text *why);

// The number of the last line that was read, from 1.
size_t sfit_lines_number(const struct sfit_lines *lines);

// Takes NULL.
void sfit_lines_close(struct sfit_lines *lines);
