// SPDX-License-Identifier: GPL-2.0-or-later
// A job's figures from those of its nodes. A total or a maximum is unknown if any node's part is.
#include "common/record/record.h"

#include <stdlib.h>
#include <string.h>

// What Slurm's own processes may use on a node where the job does nothing.
#define OVERHEAD_SECONDS 0.5
#define OVERHEAD_MIB 32

static double larger(double a, double b)
{
	return a > b || !sfit_known(a) ? a : b;
}

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : NAN;
}

static bool nearer_limit(const struct sfit_record_node *a, const struct sfit_record_node *b)
{
	if (a->limit > 0 && b->limit > 0)
		return a->need / a->limit > b->need / b->limit;
	return a->need > b->need;
}

static void total(struct sfit_record *record)
{
	const struct sfit_record_node *fullest = record->nodes;
	double cpus = 0;

	record->cputime = record->peak = record->need_per_node = record->need_per_cpu = 0;
	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_record_node *node = &record->nodes[i];
		double per_cpu = node->cpus > 0 ? ceil(node->need / node->cpus) : NAN;

		cpus += node->cpus;
		record->cputime += node->cputime;
		record->peak = larger(record->peak, node->peak);
		record->need_per_node = larger(record->need_per_node, node->need);
		if (node->need != 0)
			record->need_per_cpu = larger(record->need_per_cpu, per_cpu);
		if (nearer_limit(node, fullest))
			fullest = node;
	}
	record->cpu = percent(record->cputime, cpus * record->runtime);
	record->need = sfit_known(record->need_per_node) ? fullest->need : NAN;
	record->limit = fullest->limit > 0 ? fullest->limit : NAN;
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

// The bits of doubles that are not negative sort as the numbers do, so the median can be built up a
// bit at a time: linear whatever the values, and they need no sorting.
static double median(const double *values, size_t count)
{
	uint64_t bits = 0;
	double found = 0;

	for (int bit = 62; bit >= 0; bit--) {
		uint64_t trial_bits = bits | UINT64_C(1) << bit;
		size_t reaching = 0;
		double trial;

		memcpy(&trial, &trial_bits, sizeof(trial));
		for (size_t i = 0; i < count; i++)
			reaching += values[i] >= trial;
		if (reaching > count / 2) {
			bits = trial_bits;
			found = trial;
		}
	}
	return found;
}

static struct sfit_spread spread(const double *values, size_t count)
{
	struct sfit_spread result = {values[0], NAN, values[0]};

	for (size_t i = 0; i < count; i++) {
		if (!sfit_known(values[i]))
			return (struct sfit_spread){NAN, NAN, NAN};
		result.least = fmin(result.least, values[i]);
		result.most = fmax(result.most, values[i]);
	}
	result.median = median(values, count);
	return result;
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
