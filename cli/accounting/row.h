// SPDX-License-Identifier: GPL-2.0-or-later
// From libslurm's job records to sfit's.
#pragma once

#include "cli/accounting/attempt.h"
#include "client/tres.h"

// A job with room for the strings that the row lacks. The others are borrowed from the row.
struct sfit_row_attempt {
	struct sfit_attempt job;
	char id[48];
	char user[40];
};

// Whether the row has a TRES that only sfit_gpu_tres can tell from a GPU.
bool sfit_row_has_site_tres(const slurmdb_job_rec_t *row);

// Everything but the steps.
void sfit_row_read(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
		   struct sfit_row_attempt *result);

void sfit_row_read_steps(const slurmdb_job_rec_t *row, const struct sfit_gpu_tres *gpu,
			 struct sfit_attempt *job);
