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
	struct sfit_shape largest; // of the partition's nodes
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

// The per-node fields whose limit is below what the largest node has.
static uint64_t below_a_node(const struct check *check)
{
	const int64_t sizes[SFIT_AMOUNT_COUNT] = {[SFIT_NTASKS_PER_NODE] = check->largest.cpus,
						  [SFIT_CPUS_PER_NODE] = check->largest.cpus,
						  [SFIT_GPUS_PER_NODE] = check->largest.gpus,
						  [SFIT_MEM] = check->largest.mem};
	uint64_t fields = 0;

	for (enum sfit_field field = 0; field < SFIT_AMOUNT_COUNT; field++)
		if (sfit_ceiling(check->possible->terms, field) &&
		    sfit_ceiling(check->possible->terms, field)->amount < sizes[field])
			fields |= SFIT_BIT(field);
	return fields;
}

static void check_uneven_spread(const struct check *check)
{
	const struct sfit_setting *nodes = sfit_ceiling(check->certain->terms, SFIT_NODES);
	uint64_t fields = below_a_node(check);

	if ((nodes && nodes->amount == 1) || check->live->max_nodes == 1 ||
	    check->largest.count == 1)
		return;
	if (sfit_find_listed(check->certain->terms, SFIT_REQUIRE, SFIT_NTASKS_PER_NODE) ||
	    sfit_job_has(&check->certain->terms->sets.job, SFIT_NTASKS_PER_NODE))
		fields &= SFIT_BIT(SFIT_GPUS_PER_NODE);
	warn_of(check, fields,
		"it is counted as spread evenly over its nodes, but Slurm may put more on one of "
		"them");
}

static void check_exclusive_by_policy(const struct check *check)
{
	if (check->live->slurm.unit != SFIT_UNIT_NODE &&
	    (sfit_job_amount(&check->possible->terms->sets.job, SFIT_EXCLUSIVE, 0) ||
	     sfit_job_amount(&check->possible->terms->defaults.job, SFIT_EXCLUSIVE, 0)))
		warn_of(check,
			(SIZES & ~SFIT_BIT(SFIT_MEM) & ~SFIT_BIT(SFIT_CPUS_PER_NODE) &
			 ~SFIT_BIT(SFIT_GPUS_PER_NODE) & ~SFIT_BIT(SFIT_MEM_PER_CPU)) |
				(below_a_node(check) & ~SFIT_BIT(SFIT_NTASKS_PER_NODE)),
			"the policy gives it whole nodes, and it counts as what it asks for");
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
			"Slurm does not allocate memory there, so a job that asks for none can use "
			"all");
	if (live->shares_gpus && !(check->possible->policy->named_fields & SFIT_BIT(SFIT_GRES)))
		warn_of(check, GPU_TOTALS,
			"shard and mps do not count as GPUs; limit them with allow or a rule on "
			"gres");
	if (live->over_time_limit)
		warn_of(check, SFIT_BIT(SFIT_TIME) | SFIT_HOURS_FIELDS,
			"OverTimeLimit lets it run past its time");
}

static bool allocates_more_than_asked(const struct sfit_live_partition *live)
{
	for (size_t i = 0; i < live->hardware.count; i++)
		if (live->hardware.shapes[i].threads > 1)
			return true;
	return live->slurm.unit >= SFIT_UNIT_SOCKET || live->slurm.max_mem_per_cpu ||
	       live->slurm.default_cpus_per_gpu;
}

static const struct sfit_test *find_test_for_small_jobs(const struct sfit_condition *condition)
{
	for (size_t i = 0; i < condition->count; i++) {
		const struct sfit_test *test = &condition->tests[i];

		if (test->kind == SFIT_TEST_BOUNDS && SFIT_BIT(test->field) & SIZES &&
		    test->bounds.high != SFIT_UNLIMITED)
			return test;
	}
	return NULL;
}

static bool has_setting(const struct sfit_section *rule, bool lifting)
{
	for (size_t i = 0; i < rule->setting_count; i++) {
		const struct sfit_setting *setting = &rule->settings[i];

		if (lifting ? setting->is_none
			    : !setting->is_none && (setting->kind < SFIT_BOUND_KINDS ||
						    setting->kind == SFIT_REJECT))
			return true;
	}
	return false;
}

static void check_exceptions_for_small_jobs(const struct check *check)
{
	const struct sfit_policy *policy = check->possible->policy;

	for (size_t i = 0; allocates_more_than_asked(check->live) && i < policy->rule_count; i++) {
		const struct sfit_section *rule = &policy->rules[i];
		const struct sfit_test *test =
			has_setting(rule, true) ? find_test_for_small_jobs(&rule->when) : NULL;

		if (!test && has_setting(rule, false))
			test = find_test_for_small_jobs(&rule->unless);
		if (test && sfit_overview_test(check->possible, &rule->when, &rule->unless))
			sfit_warn(check->findings, rule->line,
				  "a job can bypass \"%s\" in %s: that goes by the request, and "
				  "Slurm may allocate more",
				  test->text, rule->origin);
	}
}

// The most of this field that Slurm's defaults can give a job. 0 if the policy always fills it in.
static int64_t left_to_slurm(const struct check *check, enum sfit_field field)
{
	const struct sfit_slurm_settings *slurm = &check->live->slurm;
	uint64_t options = field == SFIT_TIME ? SFIT_BIT(field) : SFIT_MEMORY_FAMILY;

	if (!(SFIT_BIT(field) & options) ||
	    (check->certain->terms->defaults.job.has | check->certain->terms->sets.job.has) &
		    options)
		return 0;
	for (size_t i = 0; i < check->certain->terms->listed_count; i++)
		if (check->certain->terms->listed[i]->kind == SFIT_REQUIRE &&
		    check->certain->terms->listed[i]->spellings & options)
			return 0;
	if (field == SFIT_TIME)
		return sfit_ceiling(check->certain->terms, field) ? 0 : slurm->default_time;
	if (field == SFIT_MEM_PER_CPU && slurm->default_mem_per_cpu)
		return slurm->default_mem_per_cpu;
	if (field == SFIT_MEM_PER_GPU && slurm->default_mem_per_gpu)
		return slurm->default_mem_per_gpu;
	return sfit_smaller(check->largest.mem,
			    sfit_larger(slurm->default_mem, sfit_times(slurm->default_mem_per_cpu,
								       check->largest.cpus)));
}

static void check_test_for_large_jobs(const struct check *check, const struct sfit_section *rule,
				      const struct sfit_test *test)
{
	uint64_t limited = 0;

	if (test->kind != SFIT_TEST_BOUNDS || test->bounds.high != SFIT_UNLIMITED)
		return;
	for (size_t i = 0; i < rule->setting_count; i++)
		limited |= SFIT_BIT(rule->settings[i].field);
	if (test->field == SFIT_ARRAY_SIZE &&
	    limited & SFIT_ALL_FIELDS & ~SFIT_BIT(SFIT_ARRAY_THROTTLE) & ~SFIT_BIT(SFIT_ARRAY_SIZE))
		sfit_warn(check->findings, rule->line,
			  "a job can bypass \"%s\" in %s: an update does not see the size of an "
			  "array",
			  test->text, rule->origin);
	else if (left_to_slurm(check, test->field) > test->bounds.low)
		sfit_warn(check->findings, rule->line,
			  "a job can bypass \"%s\" in %s: Slurm's default meets no condition; "
			  "add a default",
			  test->text, rule->origin);
}

static void check_rules_for_large_jobs(const struct check *check)
{
	const struct sfit_policy *policy = check->certain->policy;

	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct sfit_section *rule = &policy->rules[i];

		if (!has_setting(rule, false) ||
		    !sfit_overview_test(check->certain, &rule->when, &rule->unless))
			continue;
		for (size_t k = 0; k < rule->when.count; k++)
			check_test_for_large_jobs(check, rule, &rule->when.tests[k]);
	}
}

static void check_reservations(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			       struct sfit_findings *findings)
{
	for (size_t i = 0; cluster->reservation_count && i < sfit_section_count(policy); i++) {
		const struct sfit_section *section = sfit_policy_section(policy, i);
		const struct sfit_setting *setting =
			sfit_section_find(section, SFIT_SET, SFIT_RESERVATION);

		if (!setting)
			setting = sfit_section_find(section, SFIT_DEFAULT, SFIT_RESERVATION);
		if (setting && !setting->is_none)
			sfit_warn(findings, setting->line,
				  "a job without -p can bypass the limits of a partition: it "
				  "runs in that of the reservation that the policy gives it");
	}
}

static void check_later_plugins(struct sfit_findings *findings)
{
	const char *list = slurm_conf.job_submit_plugins, *name;
	bool is_after_sfit = false;
	size_t length;

	while (list && (name = sfit_next_item(&list, &length))) {
		if (is_after_sfit)
			sfit_warn(findings, 1,
				  "a job can bypass any limit if %.*s changes it, as that comes "
				  "after sfit in JobSubmitPlugins",
				  (int)length, name);
		is_after_sfit |= length >= 4 && strncmp(name + length - 4, "sfit", 4) == 0;
	}
}

void sfit_find_loopholes(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			 struct sfit_findings *findings)
{
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct sfit_live_partition *live = &cluster->partitions[i];
		const struct check check = {
			sfit_overview_with_rules(policy, cluster, live->name, false, findings),
			sfit_overview_with_rules(policy, cluster, live->name, true, findings), live,
			sfit_hardware_extent(&live->hardware, NULL), findings};

		if (check.certain && check.possible) {
			check_uneven_spread(&check);
			check_exclusive_by_policy(&check);
			check_partition(&check);
			check_exceptions_for_small_jobs(&check);
			check_rules_for_large_jobs(&check);
		}
		sfit_overview_free(check.certain);
		sfit_overview_free(check.possible);
	}
	check_reservations(policy, cluster, findings);
	if (policy->named_fields && policy->mode == SFIT_ENFORCE)
		check_later_plugins(findings);
}
