// SPDX-License-Identifier: GPL-2.0-or-later
// The ways in which people name a job.
#pragma once

#include "client/attempt.h"
#include "client/compat.h"

struct sfit_jobid {
	uint32_t id;
	uint32_t array_task; // SFIT_NO_INDEX if not given
	uint32_t het_offset; // likewise

	// These are parts of the word that was read, or NULL.
	const char *tasks; // [1-5,9]
	const char *step;  // 7, or batch
	const char *file;  // whose name has a number that may not be a job's
};

// Reads 123, 123_7, 123_[1-5], 123+1, a step such as 123.batch, or the path of an output file such
// as logs/slurm-123_7.out. The file need not exist.
bool sfit_jobid_parse(const char *word, struct sfit_jobid *id);

// The ID of an array or a heterogeneous job matches all its parts.
bool sfit_jobid_matches(const struct sfit_jobid *id, const struct sfit_attempt *job);

// Whether the job also had the step, and shows a sign of having written the file.
bool sfit_jobid_is_borne_out(const struct sfit_jobid *id, const slurmdb_job_rec_t *row);

// Without its step.
void sfit_jobid_format(const struct sfit_jobid *id, struct sfit_text *text);
