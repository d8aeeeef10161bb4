// SPDX-License-Identifier: GPL-2.0-or-later
// A job's figures from those of its nodes.
#include "common/record/record.h"

#include <stdlib.h>

// What Slurm's own processes may use on a node where the job does nothing.
#define OVERHEAD_SECONDS 0.5
#define OVERHEAD_MIB 32

// Unlike fmax(), unknown if either is.
static double larger(double a, double b)
{
	return a > b || !sfit_known(a) ? a : b;
}

static double percent(double part, double whole)
{
	return 100 * part / sfit_positive(whole);
}

static bool nearer_limit(const struct sfit_record_node *a, const struct sfit_record_node *b)
{
	if (a->limit > 0 && b->limit > 0)
		return a->need / a->limit > b->need / b->limit;
	return a->need > b->need;
}

static double combine(enum sfit_over_nodes rule, double so_far, double part)
{
	if (rule == SFIT_NODES_SUM)
		return so_far + part;
	return rule == SFIT_NODES_MAX ? larger(so_far, part) : fmax(so_far, part);
}

static void combine_nodes(struct sfit_record *record)
{
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++) {
		if (sfit_figures[i].over_nodes == SFIT_NODES_OWN)
			continue;
		record->figure[i] = record->nodes[0].figure[i];
		for (size_t node = 1; node < record->node_count; node++)
			record->figure[i] = combine(sfit_figures[i].over_nodes, record->figure[i],
						    record->nodes[node].figure[i]);
	}
}

static void total(struct sfit_record *record)
{
	const struct sfit_record_node *fullest = record->nodes;
	double cpus = 0;

	combine_nodes(record);
	sfit_gpu_figures_clear(record->figure);
	record->need_per_node = record->need_per_cpu = 0;
	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_record_node *node = &record->nodes[i];
		double per_cpu = ceil(node->need / sfit_positive(node->cpus));

		cpus += node->cpus;
		sfit_gpu_figures_add(record->figure, node->figure);
		record->need_per_node = larger(record->need_per_node, node->need);
		if (node->need != 0)
			record->need_per_cpu = larger(record->need_per_cpu, per_cpu);
		if (nearer_limit(node, fullest))
			fullest = node;
	}
	record->cpu = percent(record->cputime, cpus * record->runtime);
	record->need = sfit_known(record->need_per_node) ? fullest->need : NAN;
	record->limit = sfit_positive(fullest->limit);
	record->mem = percent(record->need, record->limit);
}

static void note_idle(struct sfit_record *record, uint32_t index)
{
	size_t count = record->idle_range_count;

	record->idle++;
	if (count && record->idle_ranges[count - 1].last + 1 == index)
		record->idle_ranges[count - 1].last = index;
	else if (count < SFIT_RECORD_IDLE_RANGES)
		record->idle_ranges[record->idle_range_count++] =
			(struct sfit_node_range){index, index};
}

static void find_idle(struct sfit_record *record)
{
	double most_cputime = 0, little_cputime, little_memory;

	if (!sfit_known(record->cputime))
		return;
	for (size_t i = 0; i < record->node_count; i++)
		most_cputime = fmax(most_cputime, record->nodes[i].cputime);
	little_cputime = fmin(most_cputime / 10, fmax(OVERHEAD_SECONDS, record->runtime / 100));
	little_memory = fmax(OVERHEAD_MIB, record->need_per_node / 10);

	record->idle = 0;
	record->idle_range_count = 0;
	for (size_t i = 0; most_cputime > OVERHEAD_SECONDS && i < record->node_count; i++) {
		const struct sfit_record_node *node = &record->nodes[i];

		if (node->cputime < little_cputime && !(node->need > little_memory))
			note_idle(record, node->index);
	}
}

static int by_value(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

void sfit_sort_numbers(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
}

static struct sfit_spread spread(double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!sfit_known(values[i]))
			return (struct sfit_spread){NAN, NAN, NAN};
	sfit_sort_numbers(values, count);
	return (struct sfit_spread){values[0], values[(count - 1) / 2], values[count - 1]};
}

bool sfit_record_summarise(struct sfit_record *record)
{
	const struct sfit_record_node *nodes = record->nodes;
	size_t count = record->node_count;
	double *values;

	if (count)
		total(record);
	if (count < 2)
		return true;
	find_idle(record);

	values = calloc(count, sizeof(*values));
	if (!values)
		return false;
	for (size_t i = 0; i < count; i++)
		values[i] = nodes[i].need;
	record->need_spread = spread(values, count);
	for (size_t i = 0; i < count; i++)
		values[i] = percent(nodes[i].cputime, nodes[i].cpus * record->runtime);
	record->cpu_spread = spread(values, count);
	free(values);
	return true;
}
