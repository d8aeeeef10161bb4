// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/live.h"

#include <stdio.h>

#define YOUNGEST_JOB 3.0 // seconds

// The controller holds these for every running job, so other figures are sent only when the job
// ends.
static const bool is_sent[SFIT_FIGURE_COUNT] = {
	[SFIT_FIGURE_need] = true,	    [SFIT_FIGURE_peak] = true,
	[SFIT_FIGURE_limit] = true,	    [SFIT_FIGURE_cputime] = true,
	[SFIT_FIGURE_cpus] = true,	    [SFIT_FIGURE_cores] = true,
	[SFIT_FIGURE_oom] = true,	    [SFIT_FIGURE_gpu] = true,
	[SFIT_FIGURE_gpus_measured] = true, [SFIT_FIGURE_gpus_unused] = true,
	[SFIT_FIGURE_gpu_held] = true,	    [SFIT_FIGURE_gpu_total] = true,
	[SFIT_FIGURE_scratch] = true,	    [SFIT_FIGURE_tmp] = true,
	[SFIT_FIGURE_step_mem] = true,
};

bool sfit_live_add(struct sfit_text *update, const char *node, uint32_t job_id,
		   const struct sfit_tally *tally, struct sfit_moment now)
{
	const size_t start = update->length;
	struct sfit_tally as_if_ended = *tally;
	struct sfit_node_report report;

	if (tally->sampled - tally->began.monotonic < YOUNGEST_JOB)
		return false;
	sfit_node_report_init(&report);
	report.job_id = job_id;
	snprintf(report.node, sizeof(report.node), "%s", node);
	report.ended = now.unix_time - (now.monotonic - tally->sampled);
	as_if_ended.open_steps = 0;
	as_if_ended.step_list.count = 0;
	sfit_tally_add_oom(&as_if_ended, tally->open_oom);
	sfit_tally_report(&as_if_ended, &report);
	// Only a node without an open step knows when its last step ended.
	if (tally->open_steps > 0 || tally->has_extern > 0)
		report.steps_time = NAN;
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		if (!is_sent[i])
			report.figure[i] = NAN;

	sfit_text_printf(update, "%u %u ", job_id,
			 tally->owner < SFIT_NO_OWNER ? (uint32_t)tally->owner : SFIT_NO_OWNER);
	sfit_node_report_format(&report, update);
	sfit_text_add(update, "\n");
	if (update->length > SFIT_UPDATE_MAX_LENGTH)
		sfit_text_truncate(update, start);
	return update->length > start;
}

// An earlier attempt's last sample may be of the second in which this one started.
static bool is_of_attempt(const struct sfit_node_report *report, double start)
{
	return report->ended > start + 1 && report->ended > report->began;
}

// The job has no step on that node, so the figures are valid however old they are.
static bool has_no_step(const struct sfit_node_report *report)
{
	return sfit_known(report->steps_time);
}

// Leaves out a node that the job has given up, whose last report may stay in the live table for
// long.
static bool find_period(const struct sfit_allocation *allocation,
			const struct sfit_node_report *reports, size_t count, double *began,
			double *until)
{
	struct sfit_merge *nodes = sfit_merge_new(allocation);
	double oldest = NAN, latest = NAN;

	if (!nodes)
		return false;
	for (const struct sfit_node_report *report = reports; report < reports + count; report++) {
		if (!is_of_attempt(report, allocation->start) || !sfit_merge_add(nodes, report))
			continue;
		*began = fmin(*began, report->began);
		latest = fmax(latest, report->ended);
		if (!has_no_step(report))
			oldest = fmin(oldest, report->ended);
	}
	*until = fmin(oldest, latest);
	sfit_merge_free(nodes);
	return true;
}

// After the oldest report some nodes are missing from the sums.
static void end_means_at(struct sfit_curves *curves, double seconds)
{
	const double step = sfit_curve_step(curves->length);

	for (size_t i = 0; curves->length - seconds > step / 4 && i < SFIT_CURVE_STEPS; i++) {
		if ((double)(i + 1) * step > seconds + step / 4) {
			sfit_curve_set(curves, SFIT_CURVE_CPU, i, NAN);
			sfit_curve_set(curves, SFIT_CURVE_GPU, i, NAN);
		}
	}
}

bool sfit_record_so_far(struct sfit_allocation allocation, const struct sfit_node_report *reports,
			size_t count, struct sfit_record *record, double *sampled)
{
	const double start = allocation.start;
	double began = NAN, oldest = NAN;

	sfit_record_init(record);
	if (!find_period(&allocation, reports, count, &began, &oldest))
		return false;
	// A job that was resized has the time of the resize as its start.
	allocation.start = fmin(start, began);
	allocation.end = *sampled = oldest;

	struct sfit_merge *merge = sfit_merge_new(&allocation);
	for (size_t i = 0; merge && i < count; i++) {
		struct sfit_node_report report = reports[i];

		if (!is_of_attempt(&report, start))
			continue;
		report.steps_time = fmax(fmin(oldest, report.ended) - report.began, 0);
		report.cputime *= report.steps_time / (report.ended - report.began);
		sfit_merge_add(merge, &report);
	}

	const bool ok = merge && sfit_merge_finish(merge, record);
	end_means_at(&record->curves, oldest - began);
	sfit_merge_free(merge);
	return ok;
}
