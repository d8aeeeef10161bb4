// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/record.h"

#include <stdlib.h>

// clang-format off
#define ROW(name, node_key, unit, samples, nodes, scope, heading, help) \
	{#name, SFIT_UNIT_##unit, SFIT_SAMPLES_##samples, SFIT_NODES_##nodes, SFIT_PER_##scope, \
	 heading, help},
// clang-format on

const struct sfit_figure sfit_figures[SFIT_FIGURE_COUNT] = {SFIT_FIGURES(ROW)};

const struct sfit_unit sfit_record_units[] = {
	[SFIT_UNIT_COUNT] = {"", 0},	[SFIT_UNIT_SIZE] = {"M", 0},
	[SFIT_UNIT_NUMBER] = {"", 1},	[SFIT_UNIT_SECONDS] = {"s", 1},
	[SFIT_UNIT_PERCENT] = {"%", 1}, [SFIT_UNIT_STALL] = {"%", 1},
};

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

	// The room doubles whenever the count is a power of two.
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
