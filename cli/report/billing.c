// SPDX-License-Identifier: GPL-2.0-or-later
// Follows assoc_mgr_tres_weighted() and slurm_get_tres_weight_array() in Slurm.
#include "cli/report/billing.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sfit_holding sfit_holding_of(const struct sfit_attempt *job)
{
	return (struct sfit_holding){job->run.cpus, job->run.mem_allocated, job->run.nodes,
				     job->resources};
}

struct sfit_holding sfit_holding_advised(const struct sfit_attempt *job,
					 const struct sfit_advice *advice)
{
	const struct sfit_run *run = &job->run;
	struct sfit_holding holding = sfit_holding_of(job);
	double threads = sfit_run_threads_per_core(run);

	if (advice->cpus.amount) {
		holding.cpus = ceil((double)advice->cpus.amount / threads) * threads;
		holding.nodes = 1;
	}

	double parts = advice->mem_option == SFIT_OPTION_MEM_PER_CPU   ? holding.cpus
		       : advice->mem_option == SFIT_OPTION_MEM_PER_GPU ? run->gpus
								       : holding.nodes;
	if (advice->mem.amount)
		holding.mib = (double)advice->mem.amount * parts;
	else if (advice->cpus.amount && sfit_known(run->mem_asked))
		holding.mib = run->mem_asked * parts;
	return holding;
}

// `name` is such as "mem" or "gres/gpu:a100".
static double amount_of(const struct sfit_holding *holding, const char *name, SFIT_LIST *tres)
{
	SFIT_LIST_ITERATOR *each = NULL;
	double amount = 0;

	if (strcasecmp(name, "cpu") == 0)
		return holding->cpus;
	if (strcasecmp(name, "mem") == 0)
		return fmax(holding->mib, 0);
	if (strcasecmp(name, "node") == 0)
		return holding->nodes;
	for (const slurmdb_tres_rec_t *one; (one = sfit_list_next(tres, &each));) {
		char whole[256];

		snprintf(whole, sizeof(whole), "%s/%s", one->type ? one->type : "",
			 one->name ? one->name : "");
		if (strcasecmp(name, whole) == 0)
			amount = fmax(amount, sfit_tres_amount(holding->others, one->id));
	}
	return amount;
}

// "0.25G" is a quarter for each GiB. Memory and burst buffers are counted in MiB.
static double weight_of(const char *name, const char *text)
{
	static const char units[] = "KMGTPEZ";
	char *unit;
	double weight = strtod(text, &unit);
	const char *place = strchr(units, toupper((unsigned char)*unit));
	bool in_mib = strcasecmp(name, "mem") == 0 || strncasecmp(name, "bb/", 3) == 0;

	if (!*unit)
		return weight;
	if (!place)
		return NAN;
	return weight / pow(1024, fmax((double)(place - units) + (in_mib ? -1 : 1), 0));
}

// Whether the TRES is one of those of which only the highest charge counts.
static bool competes(const char *name, uint16_t priority_flags)
{
	if (!(priority_flags & (PRIORITY_FLAGS_MAX_TRES | SFIT_MAX_TRES_GRES)))
		return false;
	if (strncasecmp(name, "gres/", 5) == 0)
		return !(priority_flags & SFIT_MAX_TRES_GRES);
	return strcasecmp(name, "cpu") == 0 || strcasecmp(name, "mem") == 0 ||
	       strcasecmp(name, "node") == 0;
}

double sfit_weigh(const struct sfit_holding *holding, const char *weights, uint16_t priority_flags,
		  SFIT_LIST *tres)
{
	char *copy = strdup(weights);
	char *rest = copy;
	double sum = copy ? 0 : NAN;
	double highest = 0;

	for (char *item; (item = strsep(&rest, ","));) {
		const char *name = strsep(&item, "=");

		if (!*name)
			continue;

		double charge = item ? weight_of(name, item) * amount_of(holding, name, tres) : NAN;
		if (competes(name, priority_flags) && !isnan(charge))
			highest = fmax(highest, charge);
		else
			sum += charge;
	}
	free(copy);
	return floor(sum + highest);
}
