// SPDX-License-Identifier: GPL-2.0-or-later
// The mistakes and warnings that were found in sfit.yaml.
#pragma once

#include "common/policy/job/pool.h"

struct sfit_finding {
	struct sfit_finding *next;
	int line;	  // from 1
	bool is_warning;  // a warning does not keep the policy from loading
	const char *text; // one line
};

// Start from {0}.
struct sfit_findings {
	struct sfit_finding *first; // in the order of their lines
	size_t mistakes, warnings;
	struct sfit_pool pool;
};

void sfit_findings_add(struct sfit_findings *findings, int line, bool is_warning,
		       const char *format, ...) SFIT_PRINTF(4, 5);

// Whether the list is full, so that further mistakes would be dropped.
bool sfit_has_found_enough(const struct sfit_findings *findings);

// Adds a line for each: "PATH:LINE: text" or "PATH:LINE: warning: text".
void sfit_findings_format(const struct sfit_findings *findings, const char *path,
			  struct sfit_text *lines);

void sfit_findings_free(struct sfit_findings *findings);
#define sfit_auto_findings __attribute__((cleanup(sfit_findings_free))) struct sfit_findings
