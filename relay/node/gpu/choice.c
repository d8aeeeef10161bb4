// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/gpu/choice.h"

#include <stdlib.h>

#define NUMBERS "(IDX:"

static uint64_t numbers_in(const char *list)
{
	uint64_t numbers = 0;
	char *end;

	for (; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
		unsigned long first = strtoul(list, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (; first <= last && first < 64; first++)
			numbers |= UINT64_C(1) << first;
	}
	return numbers;
}

static bool is_named(const char *item, const char *name)
{
	return strcspn(item, ":(,") == strlen(name) && strncmp(item, name, strlen(name)) == 0;
}

struct sfit_grant sfit_grant_parse(const char *gres)
{
	struct sfit_grant grant = {0};

	while (*gres) {
		const char *details = gres + strcspn(gres, "(,");
		const char *colon = memrchr(gres, ':', (size_t)(details - gres));

		grant.is_shared |= is_named(gres, "shard") || is_named(gres, "mps");
		if (is_named(gres, "gpu") && colon) {
			grant.count += strtoul(colon + 1, NULL, 10);
			if (strncmp(details, NUMBERS, strlen(NUMBERS)) == 0)
				grant.numbers |= numbers_in(details + strlen(NUMBERS));
		}
		gres = *details == '(' ? strchrnul(details, ')') : details;
		gres += strspn(gres, "),");
	}
	return grant;
}

// Keeps the permitted GPUs that have their bit in `indexes`, and returns how many those are.
// Of these, it leaves out MIG instances whose figures include other jobs' work.
static size_t keep(const struct sfit_survey *survey, uint64_t indexes, struct sfit_survey *chosen)
{
	size_t permitted = 0;

	chosen->count = 0;
	for (size_t i = 0; i < survey->count; i++) {
		if (!survey->device[i].is_permitted || !(indexes >> i & 1))
			continue;
		permitted++;
		if (!survey->device[i].is_shared)
			chosen->device[chosen->count++] = survey->device[i];
	}
	return permitted;
}

bool sfit_choose_gpus(const struct sfit_survey *survey, struct sfit_grant grant,
		      struct sfit_survey *chosen, struct sfit_text *why)
{
	const size_t permitted = keep(survey, UINT64_MAX, chosen);

	if (!permitted)
		return sfit_fail(why, "the driver shows none of the GPUs that the job may open");
	// Without PrologFlags=Contain, the steps so far may have had only some of the job's GPUs.
	if (grant.is_confined ? permitted <= grant.count
			      : permitted == grant.count && !survey->has_gaps)
		return chosen->count ||
		       sfit_fail(
			       why,
			       "it has part of a MIG GPU instance, so other jobs use the same one");

	// The job may also open other jobs' GPUs. Use Slurm's indexes, if they match the driver's.
	if (survey->is_in_order && !survey->has_gaps && survey->count == grant.on_node &&
	    keep(survey, grant.numbers, chosen) == grant.count)
		return true;
	return sfit_fail(why,
			 "Slurm gave it %zu of the GPUs but lets it open %zu, and Slurm's numbers "
			 "for them may not be the driver's; %s",
			 grant.count, permitted,
			 grant.is_confined ? "list every GPU's File in gres.conf"
					   : "set ConstrainDevices=yes in cgroup.conf");
}
