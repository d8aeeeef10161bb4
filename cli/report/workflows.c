// SPDX-License-Identifier: GPL-2.0-or-later
// An amount that fits is printed too. It may have come from the file that this output replaces.
#include "cli/report/workflows.h"

#include "cli/report/profile.h"
#include "common/sizing/phrase.h"

#include <string.h>

// Each is 0 where the runs do not show what to ask for.
struct settings {
	double cpus;
	double mib; // as the value of the advice's mem_option
	double minutes;
};

static double amount_of(const struct sfit_change *change, double had)
{
	if (change->amount)
		return (double)change->amount;
	return change->fit != SFIT_FIT_UNKNOWN && isfinite(had) ? ceil(had) : 0;
}

static struct settings settings_of(const struct sfit_advised_kind *advised)
{
	const struct sfit_advice *advice = advised->advice;
	const struct sfit_run *last = advised->last;

	// More than one CPU may be tasks or threads, and accounting does not say which.
	return (struct settings){
		.cpus = amount_of(&advice->cpus, last->cpus_asked == 1),
		.mib = last->whole_nodes ? (double)advice->mem.amount
					 : amount_of(&advice->mem, sfit_run_mem_uncut(last)),
		.minutes = amount_of(&advice->time, last->time_limit / 60),
	};
}

static bool is_shortened(const struct sfit_kind *kind)
{
	return strstr(kind->name, SFIT_KIND_GAP);
}

// Snakemake has no resource for memory by the GPU, and no pattern for a rule.
static struct settings rule_settings(const struct sfit_advised_kind *advised)
{
	struct settings settings = settings_of(advised);

	if (advised->advice->mem_option == SFIT_OPTION_MEM_PER_GPU)
		settings.mib = 0;
	return is_shortened(advised->kind) ? (struct settings){0} : settings;
}

static const char *memory_resource(const struct sfit_advised_kind *rule)
{
	return rule->advice->mem_option == SFIT_OPTION_MEM_PER_CPU ? "mem_mb_per_cpu" : "mem_mb";
}

static void print_entry(FILE *out, const char **heading, const struct sfit_advised_kind *rule,
			const char *resource, double amount)
{
	if (!amount)
		return;
	fprintf(out, "%s  - %s%s%s=%.0f  # %s\n", *heading, rule->kind->name, *resource ? ":" : "",
		resource, amount, sfit_say_count(rule->advice->runs, "run").text);
	*heading = "";
}

// Lists of RULE:RESOURCE=VALUE are the one form that both Snakemake 7 and later releases read.
static void print_profile(FILE *out, const struct sfit_advised_kind *kinds, size_t count)
{
	const char *resources = "set-resources:\n", *threads = "set-threads:\n";

	fputs("# From sfit, as a profile's config.yaml. If you have one, use --merge FILE to keep "
	      "its settings.\n",
	      out);
	for (const struct sfit_advised_kind *rule = kinds; rule < kinds + count; rule++) {
		print_entry(out, &resources, rule, memory_resource(rule), rule_settings(rule).mib);
		print_entry(out, &resources, rule, "runtime", rule_settings(rule).minutes);
	}
	for (const struct sfit_advised_kind *rule = kinds; rule < kinds + count; rule++)
		print_entry(out, &threads, rule, "", rule_settings(rule).cpus);
	// A profile that is only a comment is refused.
	if (*resources && *threads)
		fputs("{}\n", out);
}

bool sfit_print_merged_profile(FILE *out, const char *path, const struct sfit_advised_kind *kinds,
			       size_t count, struct sfit_text *why)
{
	yaml_document_t profile;

	if (!sfit_profile_read(&profile, path, why))
		return false;
	for (const struct sfit_advised_kind *rule = kinds; rule < kinds + count; rule++) {
		const struct settings settings = rule_settings(rule);

		sfit_profile_set(&profile, rule->kind->name, memory_resource(rule), settings.mib);
		sfit_profile_set(&profile, rule->kind->name, "runtime", settings.minutes);
		sfit_profile_set(&profile, rule->kind->name, NULL, settings.cpus);
	}
	return sfit_profile_write(&profile, out) || sfit_fail(why, "cannot write the profile");
}

// A regular expression, since a job's name has "_" for the ":" after each workflow.
static void print_selector(FILE *out, const struct sfit_kind *kind)
{
	fputs("    withName: '", out);
	for (const char *at = kind->name; *at; at++) {
		if (*at == *SFIT_KIND_GAP) {
			fputs(".*", out);
			at = strrchr(at, *SFIT_KIND_GAP);
		} else if (*at == '_') {
			fputs("[:_]", out);
		} else {
			fputc(*at, out);
		}
	}
	fputs("' {", out);
}

// Nextflow's memory is that of the whole task, however it is then passed to Slurm.
static double mib_of_task(const struct sfit_advised_kind *process, struct settings settings)
{
	const struct sfit_run *last = process->last;

	switch (process->advice->mem_option) {
	case SFIT_OPTION_MEM_PER_CPU:
		return settings.mib * (process->advice->cpus.amount ? settings.cpus : last->cpus);
	case SFIT_OPTION_MEM_PER_GPU:
		return 0;
	default:
		return settings.mib;
	}
}

// Amounts grow with the attempt, so that a pipeline's own retries still get more.
static void print_process(FILE *out, const struct sfit_advised_kind *process)
{
	struct settings settings = settings_of(process);
	double mib = mib_of_task(process, settings);

	if (!settings.cpus && !mib && !settings.minutes)
		return;
	print_selector(out, process->kind);
	fprintf(out, "  // %s\n", sfit_say_count(process->advice->runs, "run").text);
	if (settings.cpus)
		fprintf(out, "        cpus = %.0f\n", settings.cpus);
	if (mib)
		fprintf(out, "        memory = { %.0f.MB * task.attempt }\n", mib);
	if (settings.minutes)
		fprintf(out, "        time = { %.0f.min * task.attempt }\n", settings.minutes);
	fputs("    }\n", out);
}

static void print_config(FILE *out, const struct sfit_advised_kind *kinds, size_t count)
{
	fputs("// From sfit. Save as sfit.config, and add -c sfit.config to nextflow run\n"
	      "process {\n",
	      out);
	for (size_t i = 0; i < count; i++)
		print_process(out, &kinds[i]);
	fputs("}\n", out);
}

void sfit_print_workflow_settings(FILE *out, enum sfit_workflow workflow,
				  const struct sfit_advised_kind *kinds, size_t count)
{
	(workflow == SFIT_SNAKEMAKE ? print_profile : print_config)(out, kinds, count);
}
