// SPDX-License-Identifier: GPL-2.0-or-later
// What the policy says about a partition before any job is known; for sfit check and sfit limits.
#pragma once

#include "common/policy/terms.h"

struct sfit_overview {
	const struct sfit_policy *policy;
	const char *partition;
	const struct sfit_live_partition *live; // NULL if unknown
	const struct sfit_terms *terms;
};

// Applies those of the first `block_count` blocks that match and are enforced, and no rules.
// `owner` gives the cluster and the job's owner, and may be NULL. Returns NULL if memory runs out.
struct sfit_overview *sfit_overview_new(const struct sfit_policy *policy,
					const struct sfit_request *owner, const char *partition,
					size_t block_count);
void sfit_overview_free(struct sfit_overview *overview); // takes NULL

// Whether the conditions hold for the owner's jobs in the partition, as sfit_truth bits: undecided
// where that depends on the job. `unless` may be NULL.
unsigned sfit_overview_test(struct sfit_overview *overview, const struct sfit_condition *when,
			    const struct sfit_condition *unless);

// Adds a block or rule to the terms, whatever its mode.
void sfit_overview_apply(struct sfit_overview *overview, const struct sfit_section *section,
			 unsigned truth);

// The effort that the overview has used so far; see pattern.h.
int64_t sfit_overview_effort(const struct sfit_overview *overview);

// The policy's `hardware`, or else the cluster's nodes, or NULL.
const struct sfit_hardware *sfit_overview_hardware(const struct sfit_overview *overview);

// The most of an amount that Slurm may give a job that asks for nothing.
int64_t sfit_overview_smallest_job(const struct sfit_overview *overview, enum sfit_field field);

// Calls `tell` for each `default` or `set` of the section that makes a job which the section's own
// limits refuse.
typedef void sfit_contradiction_fn(const struct sfit_setting *by, int limit_line, const char *why,
				   void *context);
void sfit_overview_judge_defaults(struct sfit_overview *overview,
				  const struct sfit_section *section, sfit_contradiction_fn *tell,
				  void *context);
