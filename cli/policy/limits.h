// SPDX-License-Identifier: GPL-2.0-or-later
// What "sfit limits" shows.
#pragma once

#include "common/policy/access.h"
#include "common/policy/overview.h"

struct sfit_shown_partition {
	struct sfit_overview *overview;
	enum sfit_obstacle obstacle; // only of a partition that was asked for by name
};

struct sfit_limits {
	const struct sfit_policy *policy;
	const char *user; // of --as, or NULL
	bool is_exempt;	  // whether that user is exempt
	struct sfit_shown_partition *partitions;
	size_t partition_count;
	struct sfit_route *routes; // without the partitions that the user cannot use
	size_t route_count;
	const struct sfit_section **rules; // and the blocks that only warn
	size_t rule_count;
};

// Finds the value that a job gets for a field that it leaves out. False if there is none.
bool sfit_shown_default(const struct sfit_overview *overview, enum sfit_field field,
			struct sfit_setting *shown);

// Both return false if memory ran out.
bool sfit_limits_print_text(const struct sfit_limits *limits, bool as_markdown);
bool sfit_limits_print_json(const struct sfit_limits *limits);
