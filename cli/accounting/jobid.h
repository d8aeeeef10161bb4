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
	const char *file;  // set if the number in the file's name may not be a job ID
};

// Reads an ID as sacct prints it: 123, 123_7, 123_[1-5], 123+1, or a step such as 123.batch. The
// list of tasks and the step are not checked, since sacct may cut them short.
bool sfit_jobid_read(const char *text, struct sfit_jobid *id);

// Reads and checks what a user typed: such an ID, or the path of an output file such as
// logs/slurm-123_7.out. The file need not exist.
bool sfit_jobid_parse(const char *word, struct sfit_jobid *id);

// Reads what follows the dot. False if that does not name a step.
bool sfit_step_id_read(const char *text, uint32_t *step);

// The ID of an array or a heterogeneous job matches all its parts.
bool sfit_jobid_matches(const struct sfit_jobid *id, const struct sfit_attempt *job);

// Whether the job had the step that the ID names, and seems to have written the file.
bool sfit_jobid_is_borne_out(const struct sfit_jobid *id, const slurmdb_job_rec_t *row);

// Without its step.
const char *sfit_jobid_format(const struct sfit_jobid *id);
