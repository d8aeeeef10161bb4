// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/record.h"

#include <stdlib.h>

// What Slurm's own processes may use on a node where the job does nothing.
#define OVERHEAD_SECONDS 0.5
#define OVERHEAD_MIB 32

// clang-format off
#define ROW(name, node_key, unit, samples, nodes, scope, heading, help) \
	{#name, SFIT_UNIT_##unit, SFIT_SAMPLES_##samples, SFIT_NODES_##nodes, SFIT_PER_##scope, \
	 heading, help},
// clang-format on

const struct sfit_figure sfit_figures[SFIT_FIGURE_COUNT] = {SFIT_FIGURES(ROW)};

bool sfit_figure_parse_whole(struct sfit_span text, double most, double *number)
{
	return sfit_number_parse(text, (struct sfit_unit){"", 0}, number) && *number <= most &&
	       *number == floor(*number);
}

void sfit_record_init(struct sfit_record *record)
{
	*record = (struct sfit_record){.nodes_reported = NAN, .nodes_allocated = NAN, .idle = NAN};
	record->need_spread = record->cpu_spread = (struct sfit_spread){NAN, NAN, NAN};
	sfit_figures_clear(record->figure);
}

void sfit_record_free(struct sfit_record *record)
{
	free(record->nodes);
	free(record->gpu_list);
	sfit_record_init(record);
}

bool sfit_record_add_gpu(struct sfit_record *record, const struct sfit_gpu *gpu)
{
	const size_t count = record->gpu_count;

	// The array is full when `count` is a power of two. Double its size then.
	if (!(count & (count - 1))) {
		struct sfit_gpu *list =
			reallocarray(record->gpu_list, count ? 2 * count : 1, sizeof(*list));

		if (!list)
			return false;
		record->gpu_list = list;
	}
	record->gpu_list[record->gpu_count++] = *gpu;
	return true;
}

static const char *const accuracy_names[] = {
	[SFIT_ACCURACY_EXACT] = "exact",
	[SFIT_ACCURACY_ESTIMATE] = "estimate",
	[SFIT_ACCURACY_LOWER_BOUND] = "lower-bound",
};

const char *sfit_accuracy_name(enum sfit_accuracy accuracy)
{
	return accuracy_names[accuracy];
}

void sfit_accuracy_add(struct sfit_text *line, enum sfit_accuracy accuracy)
{
	if (accuracy != SFIT_ACCURACY_UNKNOWN)
		sfit_text_printf(line, " accuracy=%s", accuracy_names[accuracy]);
}

enum sfit_accuracy sfit_accuracy_parse(struct sfit_span name)
{
	for (size_t i = SFIT_ACCURACY_EXACT; i < SFIT_COUNT(accuracy_names); i++)
		if (sfit_span_is(name, accuracy_names[i]))
			return (enum sfit_accuracy)i;
	return SFIT_ACCURACY_UNKNOWN;
}

// Unlike fmax(), this returns NAN if either argument is NAN.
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

// Most figures combine by their rule in figure.h. The job's need and limit are those of the node
// that came nearest to its limit, since an OOM kill would happen there first.
static void combine_nodes(struct sfit_record *record)
{
	const struct sfit_record_node *fullest = record->nodes;
	double cpus = 0;

	for (int i = 0; i < SFIT_FIGURE_COUNT; i++) {
		const enum sfit_over_nodes rule = sfit_figures[i].over_nodes;

		for (size_t node = 0; rule != SFIT_NODES_OWN && node < record->node_count; node++) {
			const double part = record->nodes[node].figure[i];

			record->figure[i] = node ? combine(rule, record->figure[i], part) : part;
		}
	}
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

	// Nodes may differ in their limits, so what steps named is scaled to the job's `limit`.
	for (size_t i = 0; i < record->node_count; i++)
		record->step_mem =
			fmax(record->step_mem, ceil(record->nodes[i].step_mem * record->limit /
						    sfit_positive(record->nodes[i].limit)));
}

static void add_idle_node(struct sfit_record *record, uint32_t index)
{
	size_t count = record->idle_range_count;

	record->idle++;
	if (count && record->idle_ranges[count - 1].last + 1 == index)
		record->idle_ranges[count - 1].last = index;
	else if (count < SFIT_RECORD_IDLE_RANGES)
		record->idle_ranges[record->idle_range_count++] =
			(struct sfit_node_range){index, index};
}

// A node is idle if it used almost no CPU time and memory while another node did real work.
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
			add_idle_node(record, node->index);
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
		combine_nodes(record);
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
