// SPDX-License-Identifier: GPL-2.0-or-later
// The one reader of accounting's rows, for the command and the publisher.
#pragma once

#include "client/attempt.h"
#include "client/tres.h"

// Whether the row has a TRES that the site has added, which may be a GPU.
bool sfit_row_has_site_tres(const slurmdb_job_rec_t *row);

// Reads the row and the record in its comments, but not its steps. Borrows the row's strings.
void sfit_row_read(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
		   struct sfit_attempt *job);

void sfit_row_read_steps(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
			 struct sfit_attempt *job);

// The job states that accounting knows. The last entry has no name.
extern const struct sfit_state {
	const char *name;
	const char *abbreviation;
	uint32_t number; // Slurm's
} sfit_states[];

// A set of states has a bit for each entry. The first three entries are of jobs that have not
// ended.
#define SFIT_FINAL_STATES (~7U)

// The bit for Slurm's state number, or 0.
unsigned sfit_state_bit(uint32_t number);
