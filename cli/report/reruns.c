// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/reruns.h"

#include <stdlib.h>

enum { MEMORY = 1, TIME = 2 };

static unsigned cause_of(const struct sfit_run *run)
{
	if (run->outcome == SFIT_TIMED_OUT && sfit_run_thrashed(run))
		return MEMORY;
	return (sfit_run_lacked_memory(run) ? MEMORY : 0) |
	       (run->outcome == SFIT_TIMED_OUT ? TIME : 0);
}

static void list_tasks(struct sfit_text *text, const struct sfit_attempt *const *tasks,
		       size_t count)
{
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		while (last + 1 < count &&
		       tasks[last + 1]->array_task == tasks[last]->array_task + 1)
			last++;
		sfit_text_printf(text, "%s%u", first ? "," : "", tasks[first]->array_task);
		if (last > first)
			sfit_text_printf(text, "-%u", tasks[last]->array_task);
	}
}

bool sfit_reruns_find(struct sfit_reruns *reruns, const struct sfit_attempt *const *tasks,
		      size_t count, const struct sfit_advice *for_all, struct sfit_site *site)
{
	static const char *const causes[] = {
		[MEMORY] = "memory", [TIME] = "time", [MEMORY | TIME] = "memory and time"};
	const struct sfit_attempt **failed = calloc(count, sizeof(struct sfit_attempt *));
	struct sfit_evidence evidence = {0};
	bool ok = failed;

	for (unsigned cause = 1; ok && cause < SFIT_COUNT(causes); cause++) {
		struct sfit_rerun rerun = {.cause = causes[cause]};

		for (size_t i = 0; i < count; i++) {
			bool ran_again =
				i + 1 < count && tasks[i + 1]->array_task == tasks[i]->array_task;

			if (!ran_again && cause_of(&tasks[i]->run) == cause)
				failed[rerun.count++] = tasks[i];
		}
		if (!rerun.count ||
		    !(ok = sfit_evidence_gather(&evidence, failed, rerun.count, NULL)))
			continue;
		rerun.advice = sfit_evidence_advise(&evidence, site);
		rerun.advice.tmp = (struct sfit_change){0}; // --tmp is not why they failed
		// Other runs of the kind may have shown that twice as much will not do.
		if (cause & MEMORY && rerun.advice.mem.amount &&
		    rerun.advice.mem_option == for_all->mem_option &&
		    for_all->mem.amount > rerun.advice.mem.amount && !for_all->cpus.amount)
			rerun.advice.mem = for_all->mem;
		if (cause & TIME && rerun.advice.time.amount &&
		    for_all->time.amount > rerun.advice.time.amount)
			rerun.advice.time = for_all->time;
		// Where the site allows no more, they would only fail again.
		if (!*sfit_say_options(&rerun.advice).text)
			continue;
		list_tasks(&rerun.tasks, failed, rerun.count);
		ok = !rerun.tasks.failed;
		reruns->rerun[reruns->count++] = rerun;
	}
	sfit_evidence_free(&evidence);
	free(failed);
	return ok;
}

void sfit_reruns_free(struct sfit_reruns *reruns)
{
	for (size_t i = 0; i < reruns->count; i++)
		sfit_text_free(&reruns->rerun[i].tasks);
	reruns->count = 0;
}
