// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/output/export.h"

#include <stdio.h>
#include <string.h>

static const char *const grades[] = {"problem", "warning", "ok", "skipped"};

// Findings are not wrapped, so that each can be searched for, and paths can be copied.
static void print_finding(enum sfit_grade grade, char *finding, const char *fix)
{
	const char *label = sfit_string("%s:", grades[grade]);
	char *rest = NULL;

	for (const char *part = finding ? strtok_r(finding, "\n", &rest) : NULL; part;
	     part = strtok_r(NULL, "\n", &rest)) {
		printf("%-9s%s\n", label, sfit_escaped(part));
		label = "";
	}
	if (fix)
		printf("%-9s%s\n\n", "  fix:", fix);
	fflush(stdout);
}

void sfit_diagnose(enum sfit_grade grade, struct sfit_diagnosis *diagnosis, const char *fix,
		   const char *format, ...)
{
	sfit_auto_text finding = {0};
	va_list args;

	diagnosis->problems += grade == SFIT_GRADE_PROBLEM;
	diagnosis->warnings += grade == SFIT_GRADE_WARNING;
	if (grade >= SFIT_GRADE_PASSED && !diagnosis->verbose)
		return;
	va_start(args, format);
	sfit_text_vprintf(&finding, format, args);
	va_end(args);
	if (diagnosis->findings)
		sfit_json_append(diagnosis->findings,
				 json_pack("{s:s, s:s, s:o, s:o}", "grade", grades[grade], "check",
					   diagnosis->check, "text", sfit_json_text(finding.data),
					   "fix", sfit_json_text(fix)));
	else
		print_finding(grade, finding.data, fix);
}
