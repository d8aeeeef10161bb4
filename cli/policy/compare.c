// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/compare.h"

#include <inttypes.h>

void sfit_survey_partition(struct sfit_survey *survey, const struct sfit_policy *policy,
			   const struct sfit_cluster *cluster, const char *partition,
			   bool possible_rules)
{
	// With no owner and unknown groups, tests of either are undecided.
	sfit_survey_start(survey, policy, &(struct sfit_request){.cluster = cluster}, partition,
			  policy->block_count);
	for (size_t i = 0; i < policy->rule_count; i++) {
		const struct sfit_section *rule = &policy->rules[i];
		unsigned truth = sfit_survey_test(survey, &rule->when, &rule->unless);

		if (truth == SFIT_TRUE)
			sfit_pass_match(&survey->pass, rule, truth);
		else if (truth && possible_rules)
			sfit_pass_match(&survey->pass, rule, SFIT_POSSIBLE);
	}
}

static void check_limit(const struct sfit_setting *setting, const char *partition, const char *key,
			int64_t slurms, struct sfit_findings *findings)
{
	if (!setting || setting->has_placeholders || !slurms || setting->amount <= slurms)
		return;
	sfit_warn(findings, setting->line,
		  "%s %s %s is above %s=%s of partition %s, so Slurm will not start some jobs that "
		  "sfit "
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

static bool has_threads(const struct sfit_hardware *hardware, int64_t threads)
{
	for (size_t i = 0; i < hardware->count; i++)
		if (hardware->shapes[i].threads == threads)
			return true;
	return false;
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
	for (size_t i = 0; i < stated->count; i++)
		if (stated->shapes[i].threads && !has_threads(live, stated->shapes[i].threads))
			return false;
	return ours.count == theirs.count && ours.cpus == theirs.cpus && ours.mem <= theirs.mem &&
	       gpus_in(stated, NULL) == gpus_in(live, NULL);
}

static void check_hardware(const struct sfit_pass *pass, const struct sfit_hardware *live,
			   struct sfit_findings *findings)
{
	struct sfit_text text = {0};

	if (pass->hardware_block && !agrees(&pass->hardware_block->hardware, live)) {
		sfit_describe_hardware(&text, live);
		sfit_warn(findings, pass->hardware_block->hardware.line,
			  "the hardware is not that of partition %s, whose nodes are %s; leave it "
			  "out, and sfit takes them from Slurm",
			  pass->partition, sfit_text_str(&text));
		sfit_text_free(&text);
	}
	int64_t largest = sfit_hardware_extent(live, NULL).mem;

	for (uint64_t fields = pass->defaults.job.has & SFIT_MEMORY_FAMILY; fields;) {
		const struct sfit_setting *memory = pass->defaults.by[sfit_next_field(&fields)];

		if (memory->amount > largest)
			sfit_warn(findings, memory->line,
				  "default %s %s is more than any node of partition %s has, which "
				  "is %s",
				  memory->name, sfit_format_size(memory->amount).text,
				  pass->partition, sfit_format_size(largest).text);
	}
}

static void warn_of_hidden(const struct sfit_pass *pass, const struct sfit_setting *setting,
			   const char *key, struct sfit_label slurms,
			   struct sfit_findings *findings)
{
	sfit_warn(findings, setting->line, "%s %s takes the place of Slurm's %s=%s in partition %s",
		  sfit_setting_names[setting->kind], setting->name, key, slurms.text,
		  pass->partition);
}

// Slurm takes what sfit fills in for typed, and then applies no default of its own.
static void check_hidden_defaults(const struct sfit_survey *survey, struct sfit_findings *findings)
{
	const struct sfit_pass *pass = &survey->pass;
	const struct sfit_slurm_settings *slurm = &pass->live->slurm;
	const struct sfit_setting *time = value_of(&pass->defaults, SFIT_TIME);
	const struct sfit_setting *memory = value_of(&pass->defaults, SFIT_MEM_PER_CPU);
	const struct sfit_setting *cpus = value_of(&pass->defaults, SFIT_CPUS_PER_TASK);
	bool has_gpus = sfit_hardware_extent(&pass->live->hardware, NULL).gpus;

	if (!time && !sfit_survey_find(survey, SFIT_REQUIRE, SFIT_TIME))
		time = sfit_ceiling(pass, SFIT_TIME);
	if (time && pass->live->has_default_time && !value_of(&pass->sets, SFIT_TIME))
		warn_of_hidden(pass, time, "DefaultTime", sfit_format_time(slurm->default_time),
			       findings);
	if (!memory)
		memory = value_of(&pass->defaults, SFIT_MEM);
	if (memory && slurm->default_mem_per_cpu)
		warn_of_hidden(pass, memory, "DefMemPerCPU",
			       sfit_format_size(slurm->default_mem_per_cpu), findings);
	else if (memory && slurm->default_mem && slurm->default_mem != SFIT_UNLIMITED)
		warn_of_hidden(pass, memory, "DefMemPerNode", sfit_format_size(slurm->default_mem),
			       findings);
	if (value_of(&pass->defaults, SFIT_MEM_PER_GPU))
		memory = value_of(&pass->defaults, SFIT_MEM_PER_GPU);
	if (memory && has_gpus && slurm->default_mem_per_gpu)
		warn_of_hidden(pass, memory, "DefMemPerGPU",
			       sfit_format_size(slurm->default_mem_per_gpu), findings);
	if (value_of(&pass->defaults, SFIT_CPUS_PER_GPU))
		cpus = value_of(&pass->defaults, SFIT_CPUS_PER_GPU);
	if (cpus && has_gpus && slurm->default_cpus_per_gpu)
		warn_of_hidden(pass, cpus, "DefCpuPerGPU",
			       sfit_field_format(SFIT_CPUS, slurm->default_cpus_per_gpu), findings);
}

// The least that Slurm allocates is a core, a socket or a node.
static void check_smallest_job(const struct sfit_pass *pass, struct sfit_findings *findings)
{
	static const enum sfit_field fields[] = {SFIT_CPUS, SFIT_CPUS_PER_NODE, SFIT_GPUS,
						 SFIT_GPUS_PER_NODE};
	struct sfit_node_kinds found;
	struct sfit_layout layout;

	sfit_find_node_kinds(pass, true, &found);
	for (size_t i = 0; i < SFIT_COUNT(fields); i++) {
		const struct sfit_setting *limit = sfit_ceiling(pass, fields[i]);
		int64_t most = 0;

		for (size_t k = 0; limit && k < found.count; k++) {
			sfit_lay_out_most(&pass->job, 1, &found.kinds[k], &layout);
			most = sfit_larger(most,
					   sfit_quantity(&pass->job, &layout, fields[i]).total);
		}
		if (limit && most > limit->amount)
			sfit_warn(findings, limit->line,
				  "%s %s %" PRId64 " refuses even the smallest job in partition "
				  "%s, where Slurm may give it %" PRId64,
				  sfit_setting_names[limit->kind], limit->name, limit->amount,
				  pass->partition, most);
	}
}

static void check_partition(const struct sfit_survey *survey, struct sfit_findings *findings)
{
	const struct sfit_pass *pass = &survey->pass;
	const struct sfit_live_partition *live = pass->live;
	const struct sfit_setting *longest = sfit_ceiling(pass, SFIT_TIME);

	check_limit(longest ? longest : value_of(&pass->defaults, SFIT_TIME), live->name, "MaxTime",
		    live->max_time, findings);
	check_limit(value_of(&pass->sets, SFIT_TIME), live->name, "MaxTime", live->max_time,
		    findings);
	check_limit(sfit_ceiling(pass, SFIT_NODES), live->name, "MaxNodes", live->max_nodes,
		    findings);
	if (live->hardware.count && !live->has_unknown_nodes)
		check_hardware(pass, &live->hardware, findings);
	check_hidden_defaults(survey, findings);
	check_smallest_job(pass, findings);
}

void sfit_compare_with_cluster(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			       struct sfit_findings *findings)
{
	for (size_t i = 0; i < cluster->partition_count; i++) {
		struct sfit_survey survey;

		sfit_survey_partition(&survey, policy, cluster, cluster->partitions[i].name, false);
		check_partition(&survey, findings);
		sfit_survey_free(&survey);
	}
}
