// SPDX-License-Identifier: GPL-2.0-or-later
// The ways in which people name a job.
#pragma once

#include "client/attempt.h"

struct sfit_jobid {
	uint32_t id;
	uint32_t array_task; // SFIT_NO_INDEX if not given
	uint32_t het_offset; // likewise
};

// Reads 123, 123_7, 123+1, a step such as 123.batch, or the path of an output file such as
// logs/slurm-123_7.out. The file need not exist.
bool sfit_jobid_parse(const char *word, struct sfit_jobid *id);

// A bare ID also names every task of its array and every component of its heterogeneous job.
bool sfit_jobid_matches(const struct sfit_jobid *id, const struct sfit_attempt *job);

void sfit_jobid_format(const struct sfit_jobid *id, struct sfit_text *text);
