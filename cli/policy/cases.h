// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the file of "sfit test".
#pragma once

#include "common/policy/config/findings.h"
#include "common/policy/job/verdict.h"

// Values for some fields. One that is in `fields` but not in `job` was given as none.
struct sfit_field_values {
	uint64_t fields;
	struct sfit_job job;
};

struct sfit_case {
	int line;
	const char *name;
	char **argv; // for "sfit try"
	int argc;
	struct sfit_field_values update;

	// What is expected.
	bool is_accepted;
	struct sfit_field_values job;
	struct sfit_variable *env; // a value may be NULL for none
	const char **says;
	size_t variable_count, say_count;
};

// Start from {0}, and free the pool.
struct sfit_cases {
	struct sfit_case *cases;
	size_t count;
	struct sfit_pool pool;
};

// False if `findings` has a mistake, or memory ran out.
bool sfit_cases_read(const char *bytes, size_t length, struct sfit_cases *cases,
		     struct sfit_findings *findings);
