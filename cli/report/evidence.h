// SPDX-License-Identifier: GPL-2.0-or-later
// The runs that one piece of advice is based on.
#pragma once

#include "cli/report/earlier_runs.h"
#include "cli/report/notes.h"
#include "cli/report/site.h"

// Start from {0}. Each sfit_evidence_gather() replaces the contents.
struct sfit_evidence {
	const struct sfit_attempt **job; // in the order of their ends; the job advised on is last
	const struct sfit_run **run;	 // theirs
	size_t count;
};

// The jobs, which must have ended, and the latest runs of their kind in `earlier`, which may be
// NULL. The advice is for the job that ended last. False if memory ran out.
bool sfit_evidence_gather(struct sfit_evidence *evidence, const struct sfit_attempt *const *jobs,
			  size_t count, const struct sfit_earlier *earlier);

const struct sfit_attempt *sfit_evidence_subject(const struct sfit_evidence *evidence);
bool sfit_evidence_is_of_one_kind(const struct sfit_evidence *evidence);
struct sfit_advice sfit_evidence_advise(const struct sfit_evidence *evidence,
					struct sfit_site *site);
void sfit_evidence_free(struct sfit_evidence *evidence);
