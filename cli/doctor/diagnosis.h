// SPDX-License-Identifier: GPL-2.0-or-later
// Prints what the checks find, and counts it. Any text may come from a file or a daemon.
#pragma once

#include "common/util/text.h"

enum sfit_grade {
	SFIT_GRADE_PROBLEM, // limits or records do not work as they should
	SFIT_GRADE_WARNING, // they work, but the admin should know
	SFIT_GRADE_PASSED,  // this and the next have no fix, and are shown only with --verbose
	SFIT_GRADE_NOT_CHECKED,
};

struct sfit_diagnosis {
	bool verbose;
	unsigned problems;
	unsigned warnings;
};

void sfit_diagnose(enum sfit_grade grade, struct sfit_diagnosis *diagnosis, const char *fix,
		   const char *format, ...) SFIT_PRINTF(4, 5);

#define sfit_problem(...) sfit_diagnose(SFIT_GRADE_PROBLEM, __VA_ARGS__)
#define sfit_warning(...) sfit_diagnose(SFIT_GRADE_WARNING, __VA_ARGS__)
#define sfit_passed(diagnosis, ...) sfit_diagnose(SFIT_GRADE_PASSED, diagnosis, NULL, __VA_ARGS__)
#define sfit_not_checked(diagnosis, ...)                                                           \
	sfit_diagnose(SFIT_GRADE_NOT_CHECKED, diagnosis, NULL, __VA_ARGS__)
