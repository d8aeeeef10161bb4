// SPDX-License-Identifier: GPL-2.0-or-later
// Assessments as text. Each function returns false if memory ran out.
#pragma once

#include "cli/report/assessment.h"

// The page of the last of a job's attempts, which lists the earlier ones.
bool sfit_print_page(const struct sfit_attempt *const *attempts, size_t count,
		     const struct sfit_assessment *assessment);

// Histograms, outliers and advice. The summary must cover at least one run.
bool sfit_print_summary(const struct sfit_assessment *assessment);

// The parts that both have.
void sfit_print_verdict(const struct sfit_assessment *assessment);
void sfit_print_notes_and_advice(const struct sfit_assessment *assessment, const char *lead_in);
