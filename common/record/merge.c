// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/merge.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

// Accounting rounds a job's start and end down to whole seconds, and steps take a moment to start.
#define ELAPSED_SLACK 2

struct sfit_merge {
	struct sfit_allocation allocation;
	struct hsearch_data reports_by_name;
	struct sfit_node_report *reports; // in the node list's order; an empty one has no `node`
	size_t filled_count;
};

struct sfit_merge *sfit_merge_new(const struct sfit_allocation *allocation)
{
	struct sfit_merge *merge = calloc(1, sizeof(*merge));
	size_t count = allocation->node_count;
	bool ok;

	if (!merge)
		return NULL;
	merge->allocation = *allocation;
	merge->reports = calloc(count + 1, sizeof(*merge->reports));
	ok = merge->reports && hcreate_r(2 * count, &merge->reports_by_name);
	for (size_t i = 0; ok && i < count; i++) {
		ENTRY entry = {(char *)allocation->node_names[i], &merge->reports[i]}, *stored;

		ok = hsearch_r(entry, ENTER, &stored, &merge->reports_by_name);
	}
	if (ok)
		return merge;
	sfit_merge_free(merge);
	return NULL;
}

void sfit_merge_free(struct sfit_merge *merge)
{
	if (!merge)
		return;
	hdestroy_r(&merge->reports_by_name);
	free(merge->reports);
	free(merge);
}

// Chooses between two reports of one node. An epilog that runs again finds no tally, and its report
// must not replace the first.
static bool is_more_complete(const struct sfit_node_report *a, const struct sfit_node_report *b)
{
	// A report whose measurements were lost ranks between those with 0 steps and 1 step.
	double a_steps = sfit_known(a->steps) ? a->steps : 0.5;
	double b_steps = sfit_known(b->steps) ? b->steps : 0.5;

	// A controller that was killed may launch an attempt again. Accounting has the later
	// launch.
	if (a_steps >= 1 && b_steps >= 1 && a->began != b->began)
		return a->began > b->began;
	if (a_steps != b_steps)
		return a_steps > b_steps;
	if (a->ended != b->ended)
		return a->ended < b->ended;
	return fmax(a->cputime, 0) > fmax(b->cputime, 0);
}

bool sfit_merge_add(struct sfit_merge *merge, const struct sfit_node_report *report)
{
	ENTRY *found;
	struct sfit_node_report *kept;

	if (!hsearch_r((ENTRY){.key = (char *)report->node}, FIND, &found, &merge->reports_by_name))
		return false;
	kept = found->data;
	merge->filled_count += !kept->node[0];
	if (!kept->node[0] || is_more_complete(report, kept))
		*kept = *report;
	return true;
}

size_t sfit_merge_count(const struct sfit_merge *merge)
{
	return merge->filled_count;
}

// The node's report, unless it is missing or does not tell what the job did there.
static const struct sfit_node_report *usable_report(const struct sfit_merge *merge, size_t index)
{
	const struct sfit_node_report *report = &merge->reports[index];

	if (!report->node[0] || !sfit_known(report->steps))
		return NULL;
	// A node that began to measure after the job's start may have missed its steps.
	if (report->steps == 0 && floor(report->since) > merge->allocation.start)
		return NULL;
	return report;
}

// A node that ran no step must not make a sum or a maximum unknown.
static void take_as_unused(struct sfit_record_node *node)
{
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		if (sfit_figures[i].over_nodes == SFIT_NODES_SUM ||
		    sfit_figures[i].over_nodes == SFIT_NODES_MAX)
			node->figure[i] = fmax(node->figure[i], 0);
}

static void take_nodes(const struct sfit_merge *merge, struct sfit_record *record)
{
	for (size_t i = 0; i < merge->allocation.node_count; i++) {
		const struct sfit_node_report *report = usable_report(merge, i);

		if (report) {
			struct sfit_record_node *node = &record->nodes[record->node_count++];

			node->index = (uint32_t)i;
			memcpy(node->figure, report->figure, sizeof(node->figure));
			if (report->steps == 0)
				take_as_unused(node);
		}
	}
}

static double in_record_unit(const struct sfit_figure *figure, double value, double runtime)
{
	if (figure->unit == SFIT_UNIT_STALL)
		return value >= 0 && runtime > 0 ? fmin(100 * value / runtime, 100) : NAN;
	return figure->unit == SFIT_UNIT_SIZE ? ceil(value / SFIT_MIB) : value;
}

static void convert_units(struct sfit_record *record)
{
	for (size_t node = 0; node < record->node_count; node++) {
		double *figure = record->nodes[node].figure;

		for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
			figure[i] = in_record_unit(&sfit_figures[i], figure[i], record->runtime);
	}
}

// A node that ran no step may not know its CPUs or memory. They follow from accounting's total if
// only one node's part is unknown, or if all known parts equal the total divided by the node count.
static void infer_missing_parts(struct sfit_record *record, int figure, double total)
{
	double even = total / record->nodes_allocated, rest = total, part;
	double unknown_nodes = record->nodes_allocated;
	bool all_even = even == floor(even);

	for (size_t i = 0; i < record->node_count; i++) {
		double known = record->nodes[i].figure[figure];

		if (sfit_known(known)) {
			rest -= known;
			unknown_nodes--;
			all_even &= known == even;
		}
	}
	part = unknown_nodes == 1 ? rest : all_even ? even : NAN;
	for (size_t i = 0; part > 0 && i < record->node_count; i++)
		if (!sfit_known(record->nodes[i].figure[figure]))
			record->nodes[i].figure[figure] = part;
}

static const struct sfit_node_report *report_of(const struct sfit_merge *merge,
						const struct sfit_record_node *node)
{
	return &merge->reports[node->index];
}

// The least time in which a node can have used its CPU time, with at most `rate` CPUs busy.
static double least_runtime(const struct sfit_node_report *report, double rate)
{
	return report->cputime > 0 ? fmin(report->cputime / fmax(rate, 1), report->steps_time)
				   : NAN;
}

// The nodes measure the run time to a fraction of a second, but do not see a suspension. Accounting
// has the suspended time, but only whole seconds. It also leaves out the time for which processes
// still run after Slurm has suspended or cancelled the job.
static double runtime(const struct sfit_merge *merge, const struct sfit_record *record)
{
	const struct sfit_allocation *allocation = &merge->allocation;
	double wall = allocation->end - allocation->start,
	       suspended = fmax(allocation->suspended, 0);
	double by_node_clocks = NAN, steps_time = NAN, seconds;
	bool by_nodes;

	for (size_t i = 0; i < record->node_count; i++) {
		by_node_clocks = fmax(by_node_clocks, record->nodes[i].runtime);
		steps_time = fmax(steps_time, report_of(merge, &record->nodes[i])->steps_time);
	}
	// Steps other than the batch step may fill only part of an allocation.
	if (!sfit_known(by_node_clocks) && steps_time > wall - ELAPSED_SLACK)
		by_node_clocks = steps_time;
	// A job that ends while suspended has, in accounting, ended when it was suspended.
	by_nodes = by_node_clocks <= wall + ELAPSED_SLACK;
	seconds = (by_nodes ? by_node_clocks : wall) - suspended;
	// If slurmdbd misses a resume, its suspended time is a date.
	if (seconds < -1)
		return NAN;
	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_node_report *report = report_of(merge, &record->nodes[i]);
		double cpus = by_nodes && !suspended ? report->cpus : 1;

		seconds = fmax(seconds, least_runtime(report, fmax(report->busiest, cpus)));
	}
	// The suspended time may be a second off, so a run time under a second is then unknown.
	return seconds >= (suspended ? 1 : 0) ? seconds : NAN;
}

// After a job has shrunk, even its first row in accounting may have only the smaller CPU count.
static double known_cpus(const struct sfit_record *record)
{
	double sum = 0;

	for (size_t i = 0; i < record->node_count; i++)
		sum += fmax(record->nodes[i].cpus, 0);
	return sfit_positive(sum);
}

static double cpu_seconds(const struct sfit_merge *merge, const struct sfit_record *record)
{
	const struct sfit_allocation *allocation = &merge->allocation;
	double sum = 0;

	if (!allocation->resized && record->node_count == allocation->node_count &&
	    allocation->cpus > 0)
		return allocation->cpus * record->runtime;
	for (size_t i = 0; i < record->node_count; i++) {
		double held = report_of(merge, &record->nodes[i])->ended - allocation->start;
		bool left_early = allocation->resized && held < record->runtime;

		sum += record->nodes[i].cpus * (left_early ? fmax(held, 0) : record->runtime);
	}
	return sum;
}

static void take_details(const struct sfit_merge *merge, struct sfit_record *record)
{
	double cores = 0, cpus_with_cores = 0;

	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_record_node *node = &record->nodes[i];

		if (report_of(merge, node)->accuracy > record->accuracy)
			record->accuracy = report_of(merge, node)->accuracy;
		cores += fmax(node->cores, 0);
		cpus_with_cores += sfit_known(node->cores) ? node->cpus : 0;
	}
	if (cpus_with_cores == record->cpus)
		record->cores = cores;
	if (record->nodes_reported < record->nodes_allocated)
		record->accuracy = SFIT_ACCURACY_LOWER_BOUND;
	if (!sfit_known(record->need))
		record->accuracy = SFIT_ACCURACY_UNKNOWN;
}

// When the job's curves begin, or else its first step. A node begins with its own first step.
static double first_moment(const struct sfit_merge *merge, const struct sfit_record *record)
{
	double with_curves = NAN, with_steps = NAN;

	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_node_report *report = report_of(merge, &record->nodes[i]);

		if (report->curves.length)
			with_curves = fmin(with_curves, report->began);
		if (report->steps > 0)
			with_steps = fmin(with_steps, report->began);
	}
	return sfit_known(with_curves) ? with_curves : with_steps;
}

static void take_curves(const struct sfit_merge *merge, struct sfit_record *record)
{
	const double first = first_moment(merge, record);
	double length = NAN, most_need = NAN;
	struct sfit_curve_sum sum;

	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_node_report *report = report_of(merge, &record->nodes[i]);

		// A node of release 1.0 sends no curves, and a sum without it would be wrong.
		if (!report->curves.length && report->steps_time > SFIT_CURVE_SHORTEST + 1)
			return;
		if (report->curves.length)
			length = fmax(length, round(report->began - first) + report->curves.length);
		most_need = fmax(most_need, sfit_curve_most(&report->curves, SFIT_CURVE_NEED));
	}
	if (!(length <= SFIT_CURVE_LONGEST))
		return;
	sfit_curve_sum_init(&sum, length, most_need);
	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_node_report *report = report_of(merge, &record->nodes[i]);

		sfit_curve_sum_add(&sum, &report->curves, round(report->began - first),
				   fmax(report->gpus_measured, 1));
	}
	sfit_curve_sum_finish(&sum, &record->curves);
}

static void take_steps(const struct sfit_merge *merge, struct sfit_record *record)
{
	const double first = first_moment(merge, record);
	struct sfit_steps *steps = &record->step_list;

	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_node_report *report = report_of(merge, &record->nodes[i]);

		for (size_t which = 0; which < report->step_list.count; which++) {
			struct sfit_step_use part = report->step_list.step[which];

			part.start = fmax(part.start + report->began - first, 0);
			sfit_steps_put(steps, &part);
		}
	}
	// A node may not have reported, or may have kept other steps.
	for (struct sfit_step_use *step = steps->step; step < steps->step + steps->count; step++) {
		if (step->nodes_missing > 0) {
			step->is_floor = 1;
			step->cputime = step->cpus = step->nodes_missing = NAN;
		}
	}
}

static bool take_gpus(const struct sfit_merge *merge, struct sfit_record *record)
{
	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_node_report *report = report_of(merge, &record->nodes[i]);

		for (size_t which = 0; which < report->gpu_count; which++) {
			struct sfit_gpu gpu = report->gpu_list[which];

			gpu.node = record->nodes[i].index;
			if (!sfit_record_add_gpu(record, &gpu))
				return false;
		}
	}
	return true;
}

bool sfit_merge_finish(const struct sfit_merge *merge, struct sfit_record *record)
{
	const struct sfit_allocation *allocation = &merge->allocation;

	sfit_record_init(record);
	record->nodes = calloc(merge->filled_count + 1, sizeof(*record->nodes));
	if (!record->nodes)
		return false;
	take_nodes(merge, record);
	record->nodes_reported = (double)record->node_count;
	record->nodes_allocated = (double)allocation->node_count;
	record->cpus = allocation->cpus;
	record->runtime = runtime(merge, record);
	if (!record->node_count)
		return true;

	convert_units(record);
	infer_missing_parts(record, SFIT_FIGURE_cpus, allocation->cpus);
	infer_missing_parts(record, SFIT_FIGURE_limit, allocation->memory);
	if (allocation->resized)
		record->cpus = fmax(record->cpus, known_cpus(record));
	if (!sfit_record_summarise(record))
		return false;
	record->cpu = 100 * record->cputime / sfit_positive(cpu_seconds(merge, record));
	take_details(merge, record);
	take_curves(merge, record);
	take_steps(merge, record);
	return take_gpus(merge, record);
}
