// SPDX-License-Identifier: GPL-2.0-or-later
// Lists of TRES amounts: "1=4,2=2000" as slurmdbd sends them, "cpu=4,mem=2G" as sacct prints them.
#pragma once

#include "client/database.h"

// These IDs are the same at every site.
enum {
	SFIT_TRES_ID_CPU = 1,
	SFIT_TRES_ID_MEMORY = 2,
	SFIT_TRES_ID_NODE = 4,
	SFIT_TRES_ID_BILLING = 5,
	SFIT_TRES_ID_FIRST_OF_SITE = 1001,
};

// What follows "KEY=" in the list, or NULL. The list may be NULL.
const char *sfit_tres_value(const char *list, const char *key);

// NAN if the list has no amount for that ID.
double sfit_tres_amount(const char *list, uint32_t id);

// Start from {0}. An ID stays 0 if the site does not track that TRES.
struct sfit_gpu_tres {
	bool known;
	uint32_t count;
	uint32_t utilisation;
	uint32_t memory;
};

// Asks slurmdbd, unless the IDs are known. After a failure errno is Slurm's error code.
bool sfit_gpu_tres_learn(struct sfit_gpu_tres *gpu, struct sfit_database *database);
