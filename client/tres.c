// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/tres.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_SITE_TRES 1001

// Returns the next item of a string of amounts, or NULL at its end.
static const char *next_tres(const char *at, unsigned long *id, double *count)
{
	char *end;

	if (!at || !*at)
		return NULL;
	*id = strtoul(at + (*at == ','), &end, 10);
	if (*end != '=')
		return NULL;

	uint64_t value = strtoull(end + 1, &end, 10);
	*count = value >= NO_VAL64 ? NAN : (double)value;
	return end;
}

double sfit_tres_amount(const char *amounts, uint32_t id)
{
	unsigned long next;
	double count;

	while ((amounts = next_tres(amounts, &next, &count))) {
		if (next == id)
			return count;
	}
	return NAN;
}

bool sfit_tres_has_sites_own(const char *amounts)
{
	unsigned long id;
	double count;

	while ((amounts = next_tres(amounts, &id, &count))) {
		if (id >= FIRST_SITE_TRES)
			return true;
	}
	return false;
}

bool sfit_gpu_tres_learn(struct sfit_gpu_tres *gpu, struct sfit_database *database)
{
	slurmdb_tres_cond_t condition = {.with_deleted = 1, .count = NO_VAL};
	SFIT_LIST *list = gpu->known ? NULL : sfit_database_tres(database, &condition);

	if (!list)
		return gpu->known;

	SFIT_LIST_ITERATOR *each = NULL;
	for (const slurmdb_tres_rec_t *tres; (tres = sfit_list_next(list, &each));) {
		if (!tres->type || !tres->name || strcmp(tres->type, "gres") != 0)
			continue;
		if (strcmp(tres->name, "gpu") == 0)
			gpu->count = tres->id;
		else if (strcmp(tres->name, "gpuutil") == 0)
			gpu->utilisation = tres->id;
		else if (strcmp(tres->name, "gpumem") == 0)
			gpu->memory = tres->id;
	}
	slurm_list_destroy(list);
	gpu->known = true;
	return true;
}
