// SPDX-License-Identifier: GPL-2.0-or-later
// One function for each row of "What can bypass a limit" in docs/policy.md.
#include "cli/policy/compare.h"
#include "client/compat.h"

#include <string.h>

#define CPU_TOTALS (SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) | SFIT_BIT(SFIT_CPU_HOURS))
#define GPU_TOTALS (SFIT_BIT(SFIT_GPUS) | SFIT_BIT(SFIT_GPUS_PER_NODE) | SFIT_BIT(SFIT_GPU_HOURS))
#define SIZES (CPU_TOTALS | GPU_TOTALS | SFIT_MEMORY_FAMILY | SFIT_BIT(SFIT_CPUS_PER_GPU))

// One partition, with the rules that match every job and with all rules that may match.
struct check {
	struct sfit_overview *certain, *possible;
	const struct sfit_live_partition *live;
	struct sfit_findings *findings;
};

// Warns of the first limit on one of these fields, if there is any.
static void warn_of(const struct check *check, uint64_t fields, const char *how)
{
	fields &= sfit_ceiling_fields(check->possible->terms);
	if (!fields)
		return;
	const struct sfit_setting *limit =
		sfit_ceiling(check->possible->terms, sfit_next_field(&fields));

	sfit_warn(check->findings, limit->line, "a job can bypass %s %s in partition %s: %s",
		  sfit_setting_names[limit->kind], limit->name, check->possible->partition, how);
}

static void check_partition(const struct check *check)
{
	const struct sfit_live_partition *live = check->live;

	if (live->has_unknown_nodes && !check->possible->terms->hardware_block)
		warn_of(check, SIZES,
			"Slurm hides some of its nodes, so their cores and sizes are unknown; give "
			"its hardware");
	if (live->shares_memory)
		warn_of(check, SFIT_MEMORY_FAMILY,
			"Slurm does not allocate memory there, so it holds no job to its request");
	if (live->shares_gpus && !(check->possible->policy->named_fields & SFIT_BIT(SFIT_GRES)))
		warn_of(check, GPU_TOTALS,
			"shard and mps do not count as GPUs; limit them with allow or a rule on "
			"gres");
	if (live->over_time_limit)
		warn_of(check, SFIT_BIT(SFIT_TIME) | SFIT_HOURS_FIELDS,
			"OverTimeLimit lets it run past its time");
}

// Whether the rule limits more than an array's size and throttle.
static bool limits_the_tasks(const struct sfit_section *rule)
{
	for (size_t i = 0; i < rule->setting_count; i++) {
		const struct sfit_setting *setting = &rule->settings[i];

		if (!setting->is_none && setting->kind < SFIT_BOUND_KINDS &&
		    setting->field != SFIT_ARRAY_THROTTLE && setting->field != SFIT_ARRAY_SIZE)
			return true;
	}
	return false;
}

static void check_rules_for_large_arrays(const struct check *check)
{
	const struct sfit_policy *policy = check->certain->policy;

	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct sfit_section *rule = &policy->rules[i];

		if (!limits_the_tasks(rule) ||
		    !sfit_overview_test(check->certain, &rule->when, &rule->unless))
			continue;
		for (size_t k = 0; k < rule->when.count; k++) {
			const struct sfit_test *test = &rule->when.tests[k];

			if (test->field == SFIT_ARRAY_SIZE && test->kind == SFIT_TEST_BOUNDS &&
			    test->bounds.high == SFIT_UNLIMITED)
				sfit_warn(
					check->findings, rule->line,
					"a job can bypass \"%s\" in %s: an update does not see the "
					"size of an array",
					test->text, rule->origin);
		}
	}
}

static void check_later_plugins(struct sfit_findings *findings)
{
	const char *list = sfit_plugins_after_sfit(slurm_conf.job_submit_plugins), *name;
	size_t length;

	while (list && (name = sfit_next_item(&list, &length)))
		sfit_warn(findings, 1,
			  "a job can bypass any limit if %.*s changes it, as that comes after sfit "
			  "in JobSubmitPlugins",
			  (int)length, name);
}

void sfit_find_loopholes(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			 struct sfit_findings *findings)
{
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct sfit_live_partition *live = &cluster->partitions[i];
		const struct check check = {
			sfit_overview_with_rules(policy, cluster, live->name, false, findings),
			sfit_overview_with_rules(policy, cluster, live->name, true, findings), live,
			findings};

		if (check.certain && check.possible) {
			check_partition(&check);
			check_rules_for_large_arrays(&check);
		}
		sfit_overview_free(check.certain);
		sfit_overview_free(check.possible);
	}
	if (policy->named_fields && policy->mode == SFIT_ENFORCE)
		check_later_plugins(findings);
}
