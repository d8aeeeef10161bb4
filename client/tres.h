// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's trackable resources as accounting has them: by number, in strings such as "1=4,2=2000".
#pragma once

#include "client/database.h"

// Slurm's own have these numbers everywhere.
enum {
	SFIT_TRES_ID_CPU = 1,
	SFIT_TRES_ID_MEMORY = 2,
	SFIT_TRES_ID_NODE = 4,
	SFIT_TRES_ID_BILLING = 5,
};

// NAN if the string, which may be NULL, has no amount of it.
double sfit_tres_amount(const char *amounts, uint32_t id);

// Whether the string has a TRES that the site has numbered, such as GPUs.
bool sfit_tres_has_sites_own(const char *amounts);

// Start from {0}. A number stays 0 if the site does not track that TRES.
struct sfit_gpu_tres {
	bool known;
	uint32_t count;
	uint32_t utilisation;
	uint32_t memory;
};

// Asks slurmdbd, unless the numbers are known. After a failure errno is Slurm's error code.
bool sfit_gpu_tres_learn(struct sfit_gpu_tres *gpu, struct sfit_database *database);
