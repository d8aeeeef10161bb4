// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/tres.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *sfit_tres_value(const char *list, const char *key)
{
	const size_t length = strlen(key);

	for (const char *at = list; at && (at = strstr(at, key)); at++)
		if (at[length] == '=' && (at == list || at[-1] == ','))
			return at + length + 1;
	return NULL;
}

double sfit_tres_amount(const char *list, uint32_t id)
{
	static const char *const own_keys[] = {"0", "1", "2", "3", "4", "5"};
	char key[12];

	// Slurm's own TRES are looked up several times for each row, and snprintf() is slow.
	if (id >= SFIT_COUNT(own_keys))
		snprintf(key, sizeof(key), "%u", id);

	const char *value = sfit_tres_value(list, id < SFIT_COUNT(own_keys) ? own_keys[id] : key);
	uint64_t amount = value ? strtoull(value, NULL, 10) : NO_VAL64;

	return amount < NO_VAL64 ? (double)amount : NAN;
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
