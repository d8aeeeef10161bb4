// SPDX-License-Identifier: GPL-2.0-or-later
// Holds a policy against the running cluster. Each function adds a warning for what it finds.
#pragma once

#include "common/policy/config/config.h"
#include "common/policy/overview.h"

#define sfit_warn(findings, line, ...) sfit_findings_add(findings, line, true, __VA_ARGS__)

// Where the two disagree, or the policy hides a setting of Slurm's.
void sfit_compare_with_cluster(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			       struct sfit_findings *findings);

// Names that the cluster does not have.
void sfit_check_names(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
		      struct sfit_findings *findings);

// Ways in which a job can still get more than a limit. docs/policy.md lists them.
void sfit_find_loopholes(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			 struct sfit_findings *findings);

// Applies the blocks for a partition, and the rules that hold for every job in it. With
// `possible_rules`, also the limits of those that hold for some. NULL, with a finding, if memory
// runs out.
struct sfit_overview *sfit_overview_with_rules(const struct sfit_policy *policy,
					       const struct sfit_cluster *cluster,
					       const char *partition, bool possible_rules,
					       struct sfit_findings *findings);
