// SPDX-License-Identifier: GPL-2.0-or-later
// The one reader of accounting's rows, for the command and the publisher.
#pragma once

#include "client/attempt.h"
#include "client/tres.h"

// Whether the row has a TRES that only sfit_gpu_tres can tell from a GPU.
bool sfit_row_has_site_tres(const slurmdb_job_rec_t *row);

// Reads the row and the record in its comments, but not its steps. Borrows the row's strings.
void sfit_row_read(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
		   struct sfit_attempt *job);

void sfit_row_read_steps(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
			 struct sfit_attempt *job);

// The states that accounting knows.
struct sfit_state {
	const char *name;
	const char *abbreviation;
	uint32_t number; // Slurm's
	bool final;
};

// NULL past the last.
const struct sfit_state *sfit_state_at(unsigned index);

// The index of Slurm's state number, or -1.
int sfit_state_index(uint32_t number);
