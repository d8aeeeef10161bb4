// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"

#include <stdio.h>
#include <string.h>

// Findings are not wrapped, so that each can be searched for, and paths can be copied.
void sfit_diagnose(enum sfit_grade grade, struct sfit_diagnosis *diagnosis, const char *fix,
		   const char *format, ...)
{
	static const char *const labels[] = {"problem:", "warning:", "ok:", "skipped:"};
	const char *label = labels[grade];
	sfit_auto_text finding = {0}, line = {0};
	char *rest = NULL;
	va_list args;

	diagnosis->problems += grade == SFIT_GRADE_PROBLEM;
	diagnosis->warnings += grade == SFIT_GRADE_WARNING;
	if (grade >= SFIT_GRADE_PASSED && !diagnosis->verbose)
		return;
	va_start(args, format);
	sfit_text_vprintf(&finding, format, args);
	va_end(args);
	for (const char *part = finding.data ? strtok_r(finding.data, "\n", &rest) : NULL; part;
	     part = strtok_r(NULL, "\n", &rest)) {
		sfit_text_truncate(&line, 0);
		sfit_text_add_escaped(&line, part);
		printf("%-9s%s\n", label, sfit_text_str(&line));
		label = "";
	}
	if (fix)
		printf("%-9s%s\n\n", "  fix:", fix);
	fflush(stdout);
}
