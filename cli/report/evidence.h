// SPDX-License-Identifier: GPL-2.0-or-later
// The runs that one piece of advice rests on.
#pragma once

#include "cli/report/earlier_runs.h"
#include "cli/report/site.h"

// Start from {0}. It can be gathered again and again.
struct sfit_evidence {
	const struct sfit_attempt **job; // as they ended, except that the one advised on comes last
	const struct sfit_run **run;	 // theirs
	size_t count;
	size_t capacity;
};

// The jobs, which must have ended, and with `kin` their latest kin too. The advice is for the one
// of them that ended last. False if memory ran out.
bool sfit_evidence_gather(struct sfit_evidence *evidence, const struct sfit_attempt *const *jobs,
			  size_t count, const struct sfit_earlier *kin);

const struct sfit_attempt *sfit_evidence_subject(const struct sfit_evidence *evidence);
bool sfit_evidence_is_of_one_kind(const struct sfit_evidence *evidence);
struct sfit_advice sfit_evidence_advise(const struct sfit_evidence *evidence,
					struct sfit_site *site);
void sfit_evidence_free(struct sfit_evidence *evidence);

// Adds the options, with spaces between them.
void sfit_add_options(struct sfit_text *text, const struct sfit_advice *advice);
