// SPDX-License-Identifier: GPL-2.0-or-later
// Prints what the checks find, and counts it. Any text may come from a file or a daemon.
#pragma once

#include "common/base/text.h"

struct sfit_diagnosis {
	bool verbose;
	unsigned problems;
	unsigned warnings;
};

// Limits or records do not work as they should.
void sfit_problem(struct sfit_diagnosis *diagnosis, const char *cure, const char *format, ...)
	SFIT_PRINTF(3, 4);

// They work, but the admin should know.
void sfit_warning(struct sfit_diagnosis *diagnosis, const char *cure, const char *format, ...)
	SFIT_PRINTF(3, 4);

// These two are shown only with --verbose.
void sfit_passed(struct sfit_diagnosis *diagnosis, const char *format, ...) SFIT_PRINTF(2, 3);
void sfit_not_checked(struct sfit_diagnosis *diagnosis, const char *format, ...) SFIT_PRINTF(2, 3);
