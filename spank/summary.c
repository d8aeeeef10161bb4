// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/summary.h"

#include <stdio.h>

static void add_cell(struct sfit_text *table, double value, unsigned decimals)
{
	struct sfit_text number = {0};

	sfit_number_add(&number, value, (struct sfit_unit){"", decimals});
	sfit_text_printf(table, " %10s", sfit_text_str(&number));
	sfit_text_free(&number);
}

static void add_usage(struct sfit_text *table, const char *label, double usage, unsigned decimals)
{
	sfit_text_printf(table, "\n  %-24s", label);
	add_cell(table, usage, decimals);
}

// Adds the Request and Allocated cells. If no cgroup enforces a limit, both show the request.
static void add_allocation(struct sfit_text *table, double request, double enforced)
{
	add_cell(table, request, 0);
	add_cell(table, sfit_known(enforced) ? enforced : request, 0);
}

static const char *memory_label(enum sfit_accuracy accuracy)
{
	if (accuracy == SFIT_ACCURACY_ESTIMATE)
		return "Memory (MiB), estimated";
	return accuracy == SFIT_ACCURACY_LOWER_BOUND ? "Memory (MiB), at least" : "Memory (MiB)";
}

static void add_gpus(struct sfit_text *table, const struct sfit_node_report *report)
{
	if (sfit_known(report->gpu)) {
		add_usage(table, "GPUs", report->gpus_measured * report->gpu / 100, 2);
		add_allocation(table, report->gpus_measured, NAN);
	}
	if (report->gpus_unused > 0)
		add_usage(table, "GPUs never used", report->gpus_unused, 0);
	if (sfit_known(report->gpu_held)) {
		add_usage(table, "Fullest GPU (MiB)", report->gpu_held / SFIT_MIB, 0);
		add_allocation(table, report->gpu_total / SFIT_MIB, NAN);
	}
}

static void add_disk(struct sfit_text *table, const struct sfit_node_report *report)
{
	if (sfit_known(report->read + report->written)) {
		add_usage(table, "Read from disk (MiB)", ceil(report->read / SFIT_MIB), 0);
		add_usage(table, "Written to disk (MiB)", ceil(report->written / SFIT_MIB), 0);
	}
	if (sfit_known(report->scratch)) {
		add_usage(table,
			  report->scratch_floor > 0 ? "Scratch (MiB), at least" : "Scratch (MiB)",
			  ceil(report->scratch / SFIT_MIB), 0);
		add_cell(table, sfit_positive(report->tmp) / SFIT_MIB, 0);
	}
}

// Steps that Slurm is still killing have been sampled up to now, so treat them as ended.
void sfit_summary_report(const struct sfit_tally *tally, uint32_t job_id, const char *node_name,
			 struct sfit_node_report *report)
{
	struct sfit_tally so_far = *tally;

	so_far.open_steps = 0;
	sfit_node_report_init(report);
	report->job_id = job_id;
	snprintf(report->node, sizeof(report->node), "%s", node_name);
	sfit_tally_report(&so_far, report);
	report->ended = report->began + report->steps_time;
}

void sfit_summary_format(const struct sfit_tally *tally, const struct sfit_node_report *report,
			 const char *advice, struct sfit_text *table)
{
	sfit_text_printf(table, "\nJob %u on node %s\n  %-24s %10s %10s %10s", report->job_id,
			 report->node, "", "Usage", "Request", "Allocated");
	add_usage(table, "CPUs", report->cputime / report->runtime, 2);
	add_allocation(table, report->cpus, tally->cpuset_threads);
	add_usage(table, memory_label(report->accuracy), ceil(report->need / SFIT_MIB), 0);
	add_allocation(table, ceil(report->limit / SFIT_MIB), ceil(tally->last.limit / SFIT_MIB));
	add_usage(table, "With file cache (MiB)", ceil(report->peak / SFIT_MIB), 0);
	add_gpus(table, report);
	add_usage(table, "Wall time (s)", report->runtime, 1);
	add_disk(table, report);
	if (report->oom > 0)
		add_usage(table, "Killed for memory", report->oom, 0);
	if (*advice)
		sfit_text_printf(table, "\nNext time, ask for: %s", advice);
	if (report->oom > 0 && report->step_mem > 0)
		sfit_text_add(table,
			      "\nIf the killed step names its memory, raise srun's option too.");
	sfit_text_printf(table, "\nFor all of the job's nodes, and for advice: sfit %u",
			 report->job_id);
}
