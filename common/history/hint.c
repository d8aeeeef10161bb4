// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/history/comparison.h"

#include <string.h>

enum sfit_sizing sfit_sizing_of(const struct sfit_verdict *verdict)
{
	static const char option[] = "sfit_sfit_sizing=";
	const char *list = sfit_job_word(&verdict->job, SFIT_SPANK);
	const char *value = list ? strstr(list, option) : NULL;

	for (enum sfit_sizing sizing = 0; value && sizing < SFIT_SIZING_COUNT; sizing++)
		if (!strncasecmp(value + strlen(option), sfit_sizing_names[sizing],
				 strlen(sfit_sizing_names[sizing])))
			return sizing;
	return verdict->sizing;
}

void sfit_hint(const struct sfit_accepted_job *submission, struct sfit_past_kind *kind,
	       struct sfit_text *line)
{
	struct sfit_comparison comparison = {.submission = submission};

	comparison.runs = sfit_recent_runs(kind, submission->now, &comparison.count);
	if (!comparison.count)
		return;
	sfit_comparison_complete(&comparison);
	if (!sfit_hint_of_death(&comparison, &kind->told_of_death, line))
		sfit_hint_of_excess(&comparison, &kind->told_of_excess, line);
}
