// SPDX-License-Identifier: GPL-2.0-or-later
// Compares a policy with the running cluster. Each function adds a warning for what it finds.
#pragma once

#include "common/policy/config/config.h"
#include "common/policy/overview.h"

#define sfit_warn(findings, line, ...) sfit_findings_add(findings, line, true, __VA_ARGS__)

// Warns where the policy disagrees with the cluster, or overrides a default of Slurm's.
void sfit_compare_with_cluster(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			       struct sfit_findings *findings);

// Warns of partitions, accounts and other names that the cluster does not have.
void sfit_check_names(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
		      struct sfit_findings *findings);

// Warns of the ways in which a job can bypass a limit. docs/policy.md lists them.
void sfit_find_loopholes(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			 struct sfit_findings *findings);

// Applies a partition's blocks, and the rules that match every job in the partition. With
// `possible_rules`, also applies the limits of rules that match only some jobs. Returns NULL, and
// adds a warning, if memory runs out.
struct sfit_overview *sfit_overview_with_rules(const struct sfit_policy *policy,
					       const struct sfit_cluster *cluster,
					       const char *partition, bool possible_rules,
					       struct sfit_findings *findings);
