// SPDX-License-Identifier: GPL-2.0-or-later
// Advice in words: one sentence on whether the request fitted, and the sbatch options to use.
#include "cli/output/memory.h"
#include "cli/report/notes.h"
#include "common/util/units.h"

#include <inttypes.h>

// The resources with that fit, as "CPUs, memory and time". Empty if there is none.
static const char *resources_with(const struct sfit_advice *advice, enum sfit_fit fit)
{
	struct sfit_text list = {0};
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

	for (size_t i = 0; i < count; i++) {
		if (i)
			sfit_text_add(&list, i + 1 < count ? ", " : " and ");
		sfit_text_add(&list, names[i]);
	}
	return sfit_keep(&list);
}

static const char *without_a_fault(const struct sfit_advice *advice)
{
	const bool gpus_fit = !advice->has_gpus || advice->gpus.fit;
	const char *fitted = resources_with(advice, SFIT_FITS);

	if (advice->mem.amount || advice->time.amount)
		return sfit_string("%s, but a smaller request did not",
				   gpus_fit ? "fitted" : "had enough");
	if (!*fitted)
		return advice->any_completed ? "left too few figures for a verdict"
					     : "did not complete, so there is no verdict";
	if (advice->cpus.fit && advice->mem.fit && advice->time.fit && gpus_fit)
		return "fitted: nothing is worth changing";
	return sfit_string("fitted in %s; there is no verdict on %s", fitted,
			   resources_with(advice, SFIT_FIT_UNKNOWN));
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
	size_t faults = 0;

	sfit_text_add(text, subject);
	for (size_t i = 0; i < SFIT_COUNT(clauses); i++) {
		const char *list = resources_with(advice, clauses[i].fit);

		if (*list)
			sfit_text_printf(text, "%s %s%s%s", faults++ ? ", and" : "",
					 clauses[i].before, list, clauses[i].after);
	}
	if (advice->tmp.fit == SFIT_TOO_LITTLE)
		sfit_text_printf(text, "%s used more scratch space than was asked for",
				 faults ? ", and" : "");
	else if (!faults)
		sfit_text_printf(text, " %s", without_a_fault(advice));
	sfit_text_add(text, ".");
	sfit_check_memory(!text->failed);
}

const char *sfit_say_options(const struct sfit_advice *advice)
{
	const int64_t mem = (int64_t)advice->mem.amount, time = (int64_t)advice->time.amount;
	const int64_t tmp = (int64_t)advice->tmp.amount;
	struct sfit_text text = {0};

	if (advice->cpus.amount)
		sfit_text_printf(&text, "%s--ntasks=1 --cpus-per-task=%" PRIu64 " ",
				 advice->drops_nodes ? "--nodes=1 " : "", advice->cpus.amount);
	if (mem)
		sfit_text_printf(&text, "--%s=%s ", sfit_mem_option_name(advice->mem_option),
				 sfit_format_size(mem).text);
	if (time)
		sfit_text_printf(&text, "--time=%s ", sfit_format_time(time).text);
	if (tmp)
		sfit_text_printf(&text, "--tmp=%s ", sfit_format_size(tmp).text);
	if (text.length)
		sfit_text_truncate(&text, text.length - 1);
	return sfit_keep(&text);
}
