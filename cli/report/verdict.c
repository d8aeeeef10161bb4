// SPDX-License-Identifier: GPL-2.0-or-later
// Advice in words: one sentence on whether the request fitted, and the sbatch options to use.
#include "cli/report/notes.h"
#include "common/util/units.h"

#include <inttypes.h>
#include <stdio.h>

// Lists the resources with that fit, as "CPUs, memory and time". Returns how many there are.
static size_t list_resources(struct sfit_text *list, const struct sfit_advice *advice,
			     enum sfit_fit fit)
{
	const char *names[5];
	size_t count = 0;

	if (advice->cpus.fit == fit)
		names[count++] = "CPUs";
	if (advice->has_gpus && advice->gpus.fit == fit)
		names[count++] = "GPUs";
	if (advice->mem.fit == fit)
		names[count++] = "memory";
	if (advice->time.fit == fit)
		names[count++] = "time";
	// Most jobs have no verdict on it, and one that had too little has not run out.
	if (advice->tmp.fit == fit && fit == SFIT_TOO_MUCH)
		names[count++] = "scratch space";

	sfit_text_truncate(list, 0);
	for (size_t i = 0; i < count; i++)
		sfit_text_printf(list, "%s%s",
				 i == 0		 ? ""
				 : i + 1 < count ? ", "
						 : " and ",
				 names[i]);
	return count;
}

static void say_no_fault(struct sfit_text *text, const struct sfit_advice *advice,
			 struct sfit_text *list)
{
	const bool gpus_fit = !advice->has_gpus || advice->gpus.fit;

	if (advice->mem.amount || advice->time.amount) {
		sfit_text_printf(text, " %s, but a smaller request did not",
				 gpus_fit ? "fitted" : "had enough");
		return;
	}
	if (!list_resources(list, advice, SFIT_FITS)) {
		sfit_text_add(text, advice->any_completed
					    ? " left too few figures for a verdict"
					    : " did not complete, so there is no verdict");
		return;
	}
	if (advice->cpus.fit && advice->mem.fit && advice->time.fit && gpus_fit) {
		sfit_text_add(text, " fitted: nothing is worth changing");
		return;
	}
	sfit_text_printf(text, " fitted in %s; there is no verdict on ", sfit_text_str(list));
	list_resources(list, advice, SFIT_FIT_UNKNOWN);
	sfit_text_add(text, sfit_text_str(list));
}

void sfit_say_verdict(struct sfit_text *text, const char *subject, const struct sfit_advice *advice)
{
	static const struct {
		enum sfit_fit fit;
		const char *before, *after;
	} clauses[] = {
		{SFIT_TOO_LITTLE, "ran out of ", ""},
		{SFIT_TIGHT, "nearly ran out of ", ""},
		{SFIT_TOO_MUCH, "asked for more ", " than needed"},
	};
	struct sfit_text list = {0};
	const char *joint = " ";
	size_t faults = 0;

	sfit_text_add(text, subject);
	for (size_t i = 0; i < SFIT_COUNT(clauses); i++) {
		if (!list_resources(&list, advice, clauses[i].fit))
			continue;
		sfit_text_printf(text, "%s%s%s%s", joint, clauses[i].before, sfit_text_str(&list),
				 clauses[i].after);
		joint = ", and ";
		faults++;
	}
	if (advice->tmp.fit == SFIT_TOO_LITTLE)
		sfit_text_printf(text, "%sused more scratch space than was asked for", joint);
	else if (!faults)
		say_no_fault(text, advice, &list);
	sfit_text_add(text, ".");
	sfit_text_free(&list);
}

struct sfit_advised_options sfit_say_options(const struct sfit_advice *advice)
{
	const int64_t mem = (int64_t)advice->mem.amount, time = (int64_t)advice->time.amount;
	const int64_t tmp = (int64_t)advice->tmp.amount;
	const uint64_t cpus = advice->cpus.amount;
	struct sfit_advised_options options = {""};
	char *end = options.text;

	if (cpus)
		end += sprintf(end, "%s--ntasks=1 --cpus-per-task=%" PRIu64 " ",
			       advice->drops_nodes ? "--nodes=1 " : "", cpus);
	if (mem)
		end += sprintf(end, "--%s=%s ", sfit_mem_option_name(advice->mem_option),
			       sfit_format_size(mem).text);
	if (time)
		end += sprintf(end, "--time=%s ", sfit_format_time(time).text);
	if (tmp)
		end += sprintf(end, "--tmp=%s ", sfit_format_size(tmp).text);
	if (end > options.text)
		end[-1] = '\0';
	return options;
}
