// SPDX-License-Identifier: GPL-2.0-or-later
// Reads sfit1.
#include "common/record/record.h"

#include <stdlib.h>
#include <string.h>

static bool take_count(struct sfit_span text, double *count)
{
	return sfit_number_parse(text, sfit_record_units[SFIT_UNIT_COUNT], count) &&
	       *count <= UINT32_MAX && *count == floor(*count);
}

static bool take_index(struct sfit_span text, uint32_t *index)
{
	double number;

	if (!take_count(text, &number))
		return false;
	*index = (uint32_t)number;
	return true;
}

// Takes the next part of a value such as "443M/612M/2". Other releases write more parts or fewer.
static bool take_part(struct sfit_span *rest, enum sfit_figure_unit unit, double *value)
{
	*value = NAN;
	return !rest->length ||
	       sfit_number_parse(sfit_span_cut(rest, '/'), sfit_record_units[unit], value);
}

static bool take_spread(struct sfit_span value, enum sfit_figure_unit unit,
			struct sfit_spread *spread)
{
	return take_part(&value, unit, &spread->least) &&
	       take_part(&value, unit, &spread->median) && take_part(&value, unit, &spread->most);
}

static bool take_node(struct sfit_span value, struct sfit_record_node *node)
{
	sfit_figures_clear(node->figure);
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		if (sfit_figures[i].scope == SFIT_PER_NODE &&
		    !take_part(&value, sfit_figures[i].unit, &node->figure[i]))
			return false;
	return true;
}

static bool take_idle_nodes(struct sfit_span value, struct sfit_record *record)
{
	while (value.length && record->idle_range_count < SFIT_RECORD_IDLE_RANGES) {
		struct sfit_node_range *range = &record->idle_ranges[record->idle_range_count++];
		struct sfit_span last = sfit_span_cut(&value, '+');
		struct sfit_span first = sfit_span_cut(&last, '-');

		if (!take_index(first, &range->first) ||
		    !take_index(last.length ? last : first, &range->last) ||
		    range->last < range->first)
			return false;
	}
	return true;
}

static bool add_node(struct sfit_record *record, struct sfit_record_node node)
{
	struct sfit_record_node *nodes =
		reallocarray(record->nodes, record->node_count + 1, sizeof(node));

	if (!nodes)
		return false;
	record->nodes = nodes;
	nodes[record->node_count++] = node;
	return true;
}

static bool take_word(struct sfit_span key, struct sfit_span value, void *object)
{
	struct sfit_record *record = object;
	struct sfit_record_node node;
	struct sfit_gpu gpu;

	if (sfit_gpu_key_parse(key, &gpu))
		return sfit_gpu_value_parse(value, &gpu) && sfit_record_add_gpu(record, &gpu);
	if (key.start[0] == 'n' &&
	    take_index((struct sfit_span){key.start + 1, key.length - 1}, &node.index))
		return take_node(value, &node) && add_node(record, node);
	if (sfit_span_is(key, "nodes"))
		return take_count(sfit_span_cut(&value, '/'), &record->nodes_reported) &&
		       take_count(value, &record->nodes_allocated) &&
		       record->nodes_reported <= record->nodes_allocated;
	if (sfit_span_is(key, "idle"))
		return take_part(&value, SFIT_UNIT_COUNT, &record->idle);
	if (sfit_span_is(key, "idle_nodes"))
		return take_idle_nodes(value, record);
	if (sfit_span_is(key, "need_spread"))
		return take_spread(value, SFIT_UNIT_SIZE, &record->need_spread);
	if (sfit_span_is(key, "cpu_spread"))
		return take_spread(value, SFIT_UNIT_PERCENT, &record->cpu_spread);
	if (sfit_span_is(key, SFIT_CURVES_KEY))
		return sfit_curves_parse(value, &record->curves);
	if (sfit_span_is(key, "accuracy"))
		record->accuracy = sfit_accuracy_parse(value);
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		if (sfit_span_is(key, sfit_figures[i].name))
			return sfit_number_parse(value, sfit_record_units[sfit_figures[i].unit],
						 &record->figure[i]);
	return true;
}

static bool check_nodes(const struct sfit_record *record, struct sfit_text *why)
{
	if (!sfit_known(record->nodes_allocated))
		return sfit_fail(why, "it ends before \"nodes=\"");
	for (size_t i = 0; i < record->node_count; i++) {
		uint32_t index = record->nodes[i].index;

		if (index >= record->nodes_allocated || (i && index <= record->nodes[i - 1].index))
			return sfit_fail(why, "node %u is out of order or not in the job", index);
	}
	for (size_t i = 0; i < record->gpu_count; i++) {
		uint32_t index = record->gpu_list[i].node;

		if (index >= record->nodes_allocated || (i && index < record->gpu_list[i - 1].node))
			return sfit_fail(why, "a GPU of node %u is out of order or not in the job",
					 index);
	}
	for (size_t i = 0; i < record->idle_range_count; i++)
		if (record->idle_ranges[i].last >= record->nodes_allocated)
			return sfit_fail(why, "idle node %u is not in the job",
					 record->idle_ranges[i].last);
	return true;
}

// The line of a one-node job does not repeat the job's figures for its node.
static bool restore_only_node(struct sfit_record *record, struct sfit_text *why)
{
	struct sfit_record_node node = {.index = 0};

	memcpy(node.figure, record->figure, sizeof(node.figure));
	if (record->nodes_allocated != 1 || record->nodes_reported != 1 || record->node_count)
		return true;
	return add_node(record, node) || sfit_fail(why, "out of memory");
}

enum sfit_line_status sfit_record_parse(const char *line, size_t length, struct sfit_record *record,
					struct sfit_text *why)
{
	static const struct sfit_syntax syntax = {"sfit", SFIT_RECORD_MAX_LENGTH, take_word};
	enum sfit_line_status status;

	sfit_record_init(record);
	status = sfit_line_parse(&syntax, (struct sfit_span){line, length}, record, why);
	if (status == SFIT_LINE_OK && !(check_nodes(record, why) && restore_only_node(record, why)))
		status = SFIT_LINE_DAMAGED;
	if (status != SFIT_LINE_OK)
		sfit_record_free(record);
	return status;
}
