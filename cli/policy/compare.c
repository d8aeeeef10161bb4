// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/compare.h"

#include "cli/policy/cluster.h"
#include "common/policy/survey.h"

#include <inttypes.h>

#define warn(findings, line, ...) sfit_findings_add(findings, line, true, __VA_ARGS__)

static void check_names(const struct sfit_cluster *cluster, const struct sfit_patterns *names,
			int line, struct sfit_findings *findings)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct sfit_pattern *name = &names->items[i];
		bool exists = false;

		for (size_t k = 0; k < cluster->count && !exists; k++) {
			struct sfit_subject live =
				sfit_subject_of(cluster->partitions[k].info->name);

			exists = sfit_pattern_matches(name, &live);
		}
		if (!exists)
			warn(findings, line, "the cluster has no partition %s%s",
			     name->kind == SFIT_LITERAL ? "" : "that matches ", name->text);
	}
}

static void check_condition(const struct sfit_cluster *cluster,
			    const struct sfit_condition *condition, int line,
			    struct sfit_findings *findings)
{
	for (size_t i = 0; i < condition->count; i++) {
		for (size_t k = 0; k < condition->clauses[i].count; k++) {
			const struct sfit_test *test = &condition->clauses[i].tests[k];

			if (test->field == SFIT_PARTITION && test->kind == SFIT_TEST_WORD)
				check_names(cluster, &test->patterns, line, findings);
		}
	}
}

static void check_limit(const struct sfit_setting *setting, const char *partition, const char *key,
			uint32_t slurms, struct sfit_findings *findings)
{
	if (!setting || setting->has_placeholders || slurms == INFINITE ||
	    setting->amount <= slurms)
		return;
	warn(findings, setting->line,
	     "%s %s %s is above %s=%s of partition %s, so Slurm will not start some jobs that sfit "
	     "accepts",
	     sfit_setting_names[setting->kind], setting->name,
	     sfit_field_format(setting->field, setting->amount).text, key,
	     sfit_field_format(setting->field, slurms).text, partition);
}

static const struct sfit_setting *value_of(const struct sfit_values *values, enum sfit_field field)
{
	return sfit_job_has(&values->job, field) ? values->by[field] : NULL;
}

static int64_t gpus_in(const struct sfit_hardware *hardware, const char *type)
{
	int64_t gpus = 0;

	for (size_t i = 0; i < hardware->count; i++)
		gpus += hardware->shapes[i].count * sfit_shape_gpus(&hardware->shapes[i], type);
	return gpus;
}

// Stating less memory than the nodes have is how a site keeps some back, so that is no
// disagreement.
static bool agrees(const struct sfit_hardware *stated, const struct sfit_hardware *live)
{
	struct sfit_shape ours = sfit_hardware_extent(stated, NULL);
	struct sfit_shape theirs = sfit_hardware_extent(live, NULL);

	for (size_t i = 0; i < live->count; i++) {
		for (size_t k = 0; k < live->shapes[i].gpu_type_count; k++) {
			const char *type = live->shapes[i].gpu_types[k].type;

			if (gpus_in(stated, type) < gpus_in(live, type))
				return false;
		}
	}
	return ours.count == theirs.count && ours.cpus == theirs.cpus && ours.mem <= theirs.mem &&
	       gpus_in(stated, NULL) == gpus_in(live, NULL);
}

static void check_hardware(const struct sfit_pass *pass, const struct sfit_hardware *live,
			   struct sfit_findings *findings)
{
	struct sfit_text text = {0};

	if (pass->hardware_block && !agrees(&pass->hardware_block->hardware, live)) {
		sfit_describe_hardware(&text, live);
		warn(findings, pass->hardware_block->hardware.line,
		     "the hardware is not that of partition %s, whose nodes are %s",
		     pass->partition, sfit_text_str(&text));
		sfit_text_free(&text);
	}
	int64_t largest = sfit_hardware_extent(live, NULL).mem;

	for (uint64_t fields = pass->defaults.job.has & SFIT_MEMORY_FAMILY; fields;) {
		const struct sfit_setting *memory = pass->defaults.by[sfit_next_field(&fields)];

		if (memory->amount > largest)
			warn(findings, memory->line,
			     "default %s %s is more than any node of partition %s has, which is %s",
			     memory->name, sfit_format_size(memory->amount).text, pass->partition,
			     sfit_format_size(largest).text);
	}
}

static void check_partition(const struct sfit_policy *policy,
			    const struct sfit_live_partition *partition,
			    struct sfit_findings *findings)
{
	const partition_info_t *info = partition->info;
	struct sfit_survey survey;
	const struct sfit_pass *pass = &survey.pass;

	sfit_survey_start(&survey, policy, info->name, policy->block_count);
	const struct sfit_setting *longest = sfit_ceiling(pass, SFIT_TIME);

	check_limit(longest ? longest : value_of(&pass->defaults, SFIT_TIME), info->name, "MaxTime",
		    info->max_time, findings);
	check_limit(value_of(&pass->sets, SFIT_TIME), info->name, "MaxTime", info->max_time,
		    findings);
	check_limit(sfit_ceiling(pass, SFIT_NODES), info->name, "MaxNodes", info->max_nodes,
		    findings);
	if (partition->hardware.count)
		check_hardware(pass, &partition->hardware, findings);
	sfit_survey_free(&survey);
}

bool sfit_compare_with_cluster(const struct sfit_policy *policy, struct sfit_findings *findings)
{
	struct sfit_cluster cluster;
	bool answers = sfit_cluster_load(&cluster, NULL);

	for (size_t i = 0; answers && i < policy->block_count; i++)
		check_names(&cluster, &policy->blocks[i].partitions, policy->blocks[i].line,
			    findings);
	for (size_t i = 0; answers && i < policy->route_count; i++)
		check_names(&cluster, &policy->routes[i].to, policy->routes[i].line, findings);
	for (size_t i = 0; answers && i < policy->rule_count; i++) {
		const struct sfit_section *rule = &policy->rules[i];

		check_condition(&cluster, &rule->when, rule->line, findings);
		check_condition(&cluster, &rule->unless, rule->line, findings);
	}
	for (size_t i = 0; answers && i < cluster.count; i++)
		check_partition(policy, &cluster.partitions[i], findings);
	sfit_cluster_free(&cluster);
	return answers;
}
