// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/evidence.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
	return sfit_compare_ends(*(const struct sfit_attempt *const *)a,
				 *(const struct sfit_attempt *const *)b);
}

bool sfit_evidence_gather(struct sfit_evidence *evidence, const struct sfit_attempt *const *jobs,
			  size_t count, const struct sfit_earlier *earlier)
{
	const struct sfit_attempt *subject = jobs[0];
	size_t first = 0;
	size_t earlier_count = earlier ? sfit_earlier_latest(earlier, subject, &first) : 0;
	size_t all = 0;

	sfit_evidence_free(evidence);
	evidence->job = calloc(count + earlier_count, sizeof(struct sfit_attempt *));
	evidence->run = calloc(count + earlier_count, sizeof(struct sfit_run *));
	if (!evidence->job || !evidence->run)
		return false;
	for (size_t i = earlier_count; i-- > 0;)
		evidence->job[all++] = earlier->job[first + i];
	for (size_t i = 0; i < count; i++) {
		evidence->job[all++] = jobs[i];
		if (sfit_compare_ends(subject, jobs[i]) < 0)
			subject = jobs[i];
	}
	// The earlier runs are in order already.
	if (count > 1)
		qsort(evidence->job, all, sizeof(struct sfit_attempt *), compare);

	for (size_t i = 0; i < all; i++) {
		const struct sfit_attempt *job = evidence->job[i];

		if (sfit_compare_ends(job, subject) &&
		    (!evidence->count ||
		     sfit_compare_ends(job, evidence->job[evidence->count - 1])))
			evidence->job[evidence->count++] = job;
	}
	evidence->job[evidence->count++] = subject;
	for (size_t i = 0; i < evidence->count; i++)
		evidence->run[i] = &evidence->job[i]->run;
	return true;
}

const struct sfit_attempt *sfit_evidence_subject(const struct sfit_evidence *evidence)
{
	return evidence->job[evidence->count - 1];
}

bool sfit_evidence_is_of_one_kind(const struct sfit_evidence *evidence)
{
	for (size_t i = 1; i < evidence->count; i++) {
		if (sfit_earlier_compare(evidence->job[0], evidence->job[i]))
			return false;
	}
	return true;
}

struct sfit_advice sfit_evidence_advise(const struct sfit_evidence *evidence,
					struct sfit_site *site)
{
	return sfit_site_advise(site, sfit_evidence_subject(evidence), evidence->run,
				evidence->count);
}

void sfit_evidence_free(struct sfit_evidence *evidence)
{
	free(evidence->job);
	free(evidence->run);
	*evidence = (struct sfit_evidence){0};
}
