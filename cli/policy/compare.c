// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/compare.h"

#include <inttypes.h>

struct sfit_overview *sfit_overview_with_rules(const struct sfit_policy *policy,
					       const struct sfit_cluster *cluster,
					       const char *partition, bool possible_rules,
					       struct sfit_findings *findings)
{
	// The request has no owner, so tests of the user and the groups are undecided.
	struct sfit_overview *overview = sfit_overview_new(
		policy, &(struct sfit_request){.cluster = cluster}, partition, policy->block_count);

	if (!overview)
		sfit_warn(findings, 1, "partition %s was not checked, for lack of memory",
			  partition);
	for (size_t i = 0; overview && i < policy->rule_count; i++) {
		const struct sfit_section *rule = &policy->rules[i];
		unsigned truth = sfit_overview_test(overview, &rule->when, &rule->unless);

		if (rule->mode == SFIT_ENFORCE && (truth == SFIT_TRUE || (truth && possible_rules)))
			sfit_overview_apply(overview, rule,
					    truth == SFIT_TRUE ? truth : SFIT_POSSIBLE);
	}
	return overview;
}

static void check_limit(const struct sfit_setting *setting, const char *partition, const char *key,
			int64_t slurms, struct sfit_findings *findings)
{
	if (!setting || setting->has_placeholders || !slurms || setting->amount <= slurms)
		return;
	sfit_warn(findings, setting->line,
		  "%s %s %s is above %s=%s of partition %s, so Slurm will not start some jobs that "
		  "sfit accepts",
		  sfit_setting_names[setting->kind], setting->name,
		  sfit_field_format(setting->field, setting->amount).text, key,
		  sfit_field_format(setting->field, slurms).text, partition);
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

// `hardware` may state less memory than the nodes have, to keep some for the system.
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

static void check_hardware(const struct sfit_overview *overview, const struct sfit_hardware *live,
			   struct sfit_findings *findings)
{
	sfit_auto_text text = {0};

	if (overview->terms->hardware_block &&
	    !agrees(&overview->terms->hardware_block->hardware, live)) {
		sfit_describe_hardware(&text, live);
		sfit_warn(findings, overview->terms->hardware_block->hardware.line,
			  "the hardware is not that of partition %s, whose nodes are %s; leave it "
			  "out, and sfit takes them from Slurm",
			  overview->partition, sfit_text_str(&text));
	}
	int64_t largest = sfit_hardware_extent(live, NULL).mem;

	for (uint64_t fields = overview->terms->defaults.job.has & SFIT_MEMORY_FAMILY; fields;) {
		const struct sfit_setting *memory =
			overview->terms->defaults.by[sfit_next_field(&fields)];

		if (memory->amount > largest)
			sfit_warn(findings, memory->line,
				  "default %s %s is more than any node of partition %s has, which "
				  "is %s",
				  memory->name, sfit_format_size(memory->amount).text,
				  overview->partition, sfit_format_size(largest).text);
	}
}

static void warn_of_hidden(const struct sfit_overview *overview, const struct sfit_setting *setting,
			   const char *key, struct sfit_label slurms,
			   struct sfit_findings *findings)
{
	sfit_warn(findings, setting->line, "%s %s takes the place of Slurm's %s=%s in partition %s",
		  sfit_setting_names[setting->kind], setting->name, key, slurms.text,
		  overview->partition);
}

// Slurm treats a value that sfit fills in as the user's own, and so skips its own default.
static void check_hidden_defaults(const struct sfit_overview *overview,
				  struct sfit_findings *findings)
{
	const struct sfit_slurm_settings *slurm = &overview->live->slurm;
	const struct sfit_values *defaults = &overview->terms->defaults;
	const struct sfit_setting *time = sfit_setting_of(defaults, SFIT_TIME);
	const struct sfit_setting *memory = sfit_setting_of(defaults, SFIT_MEM_PER_CPU);
	const struct sfit_setting *cpus = sfit_setting_of(defaults, SFIT_CPUS_PER_TASK);
	bool has_gpus = sfit_hardware_extent(&overview->live->hardware, NULL).gpus;

	if (!time && !sfit_find_listed(overview->terms, SFIT_REQUIRE, SFIT_TIME))
		time = sfit_ceiling(overview->terms, SFIT_TIME);
	if (time && overview->live->has_default_time &&
	    !sfit_setting_of(&overview->terms->sets, SFIT_TIME))
		warn_of_hidden(overview, time, "DefaultTime", sfit_format_time(slurm->default_time),
			       findings);
	if (!memory)
		memory = sfit_setting_of(defaults, SFIT_MEM);
	if (memory && slurm->default_mem_per_cpu)
		warn_of_hidden(overview, memory, "DefMemPerCPU",
			       sfit_format_size(slurm->default_mem_per_cpu), findings);
	else if (memory && slurm->default_mem && slurm->default_mem != SFIT_UNLIMITED)
		warn_of_hidden(overview, memory, "DefMemPerNode",
			       sfit_format_size(slurm->default_mem), findings);
	if (sfit_setting_of(defaults, SFIT_MEM_PER_GPU))
		memory = sfit_setting_of(defaults, SFIT_MEM_PER_GPU);
	if (memory && has_gpus && slurm->default_mem_per_gpu)
		warn_of_hidden(overview, memory, "DefMemPerGPU",
			       sfit_format_size(slurm->default_mem_per_gpu), findings);
	if (sfit_setting_of(defaults, SFIT_CPUS_PER_GPU))
		cpus = sfit_setting_of(defaults, SFIT_CPUS_PER_GPU);
	if (cpus && has_gpus && slurm->default_cpus_per_gpu)
		warn_of_hidden(overview, cpus, "DefCpuPerGPU",
			       sfit_field_format(SFIT_CPUS, slurm->default_cpus_per_gpu), findings);
}

// The least that Slurm allocates is a core, a socket or a node.
static void check_smallest_job(const struct sfit_overview *overview, struct sfit_findings *findings)
{
	static const enum sfit_field fields[] = {SFIT_CPUS, SFIT_CPUS_PER_NODE, SFIT_GPUS,
						 SFIT_GPUS_PER_NODE};

	for (size_t i = 0; i < SFIT_COUNT(fields); i++) {
		const struct sfit_setting *limit = sfit_ceiling(overview->terms, fields[i]);
		int64_t most = sfit_overview_smallest_job(overview, fields[i]);

		if (limit && most > limit->amount)
			sfit_warn(findings, limit->line,
				  "%s %s %" PRId64 " refuses even the smallest job in partition "
				  "%s, where Slurm may give it %" PRId64,
				  sfit_setting_names[limit->kind], limit->name, limit->amount,
				  overview->partition, most);
	}
}

static void check_partition(const struct sfit_overview *overview, struct sfit_findings *findings)
{
	const struct sfit_live_partition *live = overview->live;
	const struct sfit_setting *longest = sfit_ceiling(overview->terms, SFIT_TIME);

	check_limit(longest ? longest : sfit_setting_of(&overview->terms->defaults, SFIT_TIME),
		    live->name, "MaxTime", live->max_time, findings);
	check_limit(sfit_setting_of(&overview->terms->sets, SFIT_TIME), live->name, "MaxTime",
		    live->max_time, findings);
	check_limit(sfit_ceiling(overview->terms, SFIT_NODES), live->name, "MaxNodes",
		    live->max_nodes, findings);
	if (live->hardware.count && !live->has_unknown_nodes)
		check_hardware(overview, &live->hardware, findings);
	check_hidden_defaults(overview, findings);
	check_smallest_job(overview, findings);
}

void sfit_compare_with_cluster(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
			       struct sfit_findings *findings)
{
	for (size_t i = 0; i < cluster->partition_count; i++) {
		struct sfit_overview *overview = sfit_overview_with_rules(
			policy, cluster, cluster->partitions[i].name, false, findings);

		if (overview)
			check_partition(overview, findings);
		sfit_overview_free(overview);
	}
}
