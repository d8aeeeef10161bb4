// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/diagnosis.h"

#include <stdio.h>
#include <string.h>

// Findings are not wrapped, so that each can be searched for, and paths can be copied.
static SFIT_PRINTF(3, 0) void print(const char *label, const char *cure, const char *format,
				    va_list args)
{
	struct sfit_text finding = {0}, line = {0};
	char *rest = NULL;

	sfit_text_vprintf(&finding, format, args);
	for (const char *part = finding.data ? strtok_r(finding.data, "\n", &rest) : NULL; part;
	     part = strtok_r(NULL, "\n", &rest)) {
		sfit_text_truncate(&line, 0);
		sfit_text_add_escaped(&line, part);
		printf("%-9s%s\n", label, sfit_text_str(&line));
		label = "";
	}
	if (cure)
		printf("%-9s%s\n\n", "  mend:", cure);
	fflush(stdout);
	sfit_text_free(&line);
	sfit_text_free(&finding);
}

#define PRINT(label, cure)                                                                         \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		print(label, cure, format, args);                                                  \
		va_end(args);                                                                      \
	} while (0)

void sfit_problem(struct sfit_diagnosis *diagnosis, const char *cure, const char *format, ...)
{
	diagnosis->problems++;
	PRINT("problem:", cure);
}

void sfit_warning(struct sfit_diagnosis *diagnosis, const char *cure, const char *format, ...)
{
	diagnosis->warnings++;
	PRINT("warning:", cure);
}

void sfit_passed(struct sfit_diagnosis *diagnosis, const char *format, ...)
{
	if (diagnosis->verbose)
		PRINT("ok:", NULL);
}

void sfit_not_checked(struct sfit_diagnosis *diagnosis, const char *format, ...)
{
	if (diagnosis->verbose)
		PRINT("skipped:", NULL);
}
