// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/comparison.h"

#include <string.h>

const char *sfit_own_option(const struct sfit_verdict *verdict, const char *start)
{
	const char *list = sfit_job_word(&verdict->job, SFIT_SPANK);
	const char *option = list ? strstr(list, start) : NULL;

	return option ? option + strlen(start) : NULL;
}

enum sfit_sizing sfit_sizing_of(const struct sfit_verdict *verdict)
{
	const char *value = sfit_own_option(verdict, "sfit_sfit_sizing=");

	for (enum sfit_sizing sizing = 0; value && sizing < SFIT_SIZING_COUNT; sizing++)
		if (!strncasecmp(value, sfit_sizing_names[sizing],
				 strlen(sfit_sizing_names[sizing])))
			return sizing;
	return verdict->warn_only && verdict->sizing ? SFIT_SIZING_ADVISE : verdict->sizing;
}

// R's batchtools names its scripts "job", an MD5 sum and ".job".
static bool is_from_batchtools(const char *submit_line)
{
	enum { LINE_BYTES_MAX = 1024, SUM_DIGITS = 32 };
	bool is_short = submit_line && strnlen(submit_line, LINE_BYTES_MAX) < LINE_BYTES_MAX;
	const char *name = is_short ? strrchr(submit_line, '/') : NULL;

	return name && strncmp(name, "/job", 4) == 0 &&
	       strspn(name + 4, "0123456789abcdef") >= SUM_DIGITS;
}

// These two take a word on sbatch's standard error for the job's ID, Snakemake's Slurm executor
// only in some releases. It alone of Snakemake's ways to submit sets a comment.
bool sfit_must_be_told_nothing(const struct sfit_kind *kind, const char *comment,
			       const char *submit_line)
{
	return (kind->workflow == SFIT_SNAKEMAKE && comment && *comment) ||
	       is_from_batchtools(submit_line);
}

struct sfit_kind sfit_kind_to_size(const struct sfit_job *job, const char *submit_line)
{
	const char *comment = sfit_job_word(job, SFIT_COMMENT);
	struct sfit_kind kind =
		sfit_kind_of(sfit_job_word(job, SFIT_JOB_NAME), comment, submit_line);

	if (sfit_must_be_told_nothing(&kind, comment, submit_line))
		*kind.name = '\0';
	return kind;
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
