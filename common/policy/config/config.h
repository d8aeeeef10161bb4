// SPDX-License-Identifier: GPL-2.0-or-later
// Reads sfit.yaml into a policy.
#pragma once

#include "common/policy/policy.h"

#define SFIT_CONFIG_NAME "sfit.yaml"
#define SFIT_CONFIG_MAX_BYTES ((size_t)4 << 20)
#define SFIT_CONFIG_TOO_LARGE "the file is larger than 4 MiB"

struct sfit_finding {
	struct sfit_finding *next;
	int line;	  // from 1
	bool is_warning;  // advice, which does not keep the policy from loading
	const char *text; // one line
};

// Start from {0}.
struct sfit_findings {
	struct sfit_finding *first; // in the order of their lines
	size_t mistakes, warnings;
	struct sfit_pool pool;
};

// Returns NULL, and at least one mistake unless memory ran out, if the text is no good policy.
// "version: 1" alone gives the policy without limits.
struct sfit_policy *sfit_config_read(const char *bytes, size_t length,
				     struct sfit_findings *findings);

void sfit_findings_add(struct sfit_findings *findings, int line, bool is_warning,
		       const char *format, ...) SFIT_PRINTF(4, 5);

// Whether further mistakes would go unlisted.
bool sfit_has_found_enough(const struct sfit_findings *findings);

// Adds a line for each: "PATH:LINE: text" or "PATH:LINE: warning: text".
void sfit_findings_format(const struct sfit_findings *findings, const char *path,
			  struct sfit_text *lines);

void sfit_findings_free(struct sfit_findings *findings);
