// SPDX-License-Identifier: GPL-2.0-or-later
// Writes and reads the sfit1 line. The job's own figures always fit in the line. Single GPUs and
// nodes are listed in the space that is left.
#include "common/record/record.h"

#include <stdlib.h>
#include <string.h>

static const struct sfit_unit units[] = {
	[SFIT_UNIT_COUNT] = {"", 0},	[SFIT_UNIT_SIZE] = {"M", 0},
	[SFIT_UNIT_NUMBER] = {"", 1},	[SFIT_UNIT_SECONDS] = {"s", 1},
	[SFIT_UNIT_PERCENT] = {"%", 1}, [SFIT_UNIT_STALL] = {"%", 1},
};
static const struct sfit_unit gpu_units[SFIT_GPU_PARTS] = {
	{"%", 1}, {"%", 0}, {"M", 0}, {"M", 0}, {"Wh", 0}};

static void add_part(struct sfit_text *line, const char *before, double value,
		     enum sfit_figure_unit unit)
{
	sfit_text_add(line, before);
	sfit_number_add(line, value, units[unit]);
}

static void add_spread(struct sfit_text *line, const char *before, struct sfit_spread spread,
		       enum sfit_figure_unit unit)
{
	if (!sfit_known(spread.median))
		return;
	add_part(line, before, spread.least, unit);
	add_part(line, "/", spread.median, unit);
	add_part(line, "/", spread.most, unit);
}

static void add_node(struct sfit_text *line, const struct sfit_record *record, size_t position)
{
	const struct sfit_record_node *node = &record->nodes[position];

	sfit_text_printf(line, " n%u", node->index);
	for (int i = 0, parts = 0; i < SFIT_FIGURE_COUNT; i++)
		if (sfit_figures[i].scope == SFIT_PER_NODE)
			add_part(line, parts++ ? "/" : "=", node->figure[i], sfit_figures[i].unit);
}

static void add_gpu(struct sfit_text *line, const struct sfit_record *record, size_t position)
{
	const struct sfit_gpu *gpu = &record->gpu_list[position];

	sfit_text_printf(line, " g%u.%s=", gpu->node, sfit_gpu_name(gpu->id).text);
	sfit_parts_add(line, gpu->part, gpu_units, SFIT_GPU_PARTS);
}

static void add_job(struct sfit_text *line, const struct sfit_record *record)
{
	sfit_text_add(line, "sfit1");
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++) {
		sfit_word_add(line, sfit_figures[i].name, record->figure[i],
			      units[sfit_figures[i].unit]);
		if (i == SFIT_FIGURE_cpus) {
			add_part(line, " nodes=", record->nodes_reported, SFIT_UNIT_COUNT);
			add_part(line, "/", record->nodes_allocated, SFIT_UNIT_COUNT);
		}
		if (i == SFIT_FIGURE_oom)
			sfit_accuracy_add(line, record->accuracy);
	}
	sfit_word_add(line, "idle", record->idle, units[SFIT_UNIT_COUNT]);
	for (size_t i = 0; i < record->idle_range_count; i++) {
		const struct sfit_node_range *range = &record->idle_ranges[i];

		sfit_text_printf(line, "%s%u", i ? "+" : " idle_nodes=", range->first);
		if (range->last != range->first)
			sfit_text_printf(line, "-%u", range->last);
	}
	add_spread(line, " need_spread=", record->need_spread, SFIT_UNIT_SIZE);
	add_spread(line, " cpu_spread=", record->cpu_spread, SFIT_UNIT_PERCENT);
}

// Successive picks favour the node nearest its memory limit, the first node, the least busy, the
// one with most need, the busiest and the one with least need. Then the cycle repeats.
static double node_score(const struct sfit_record *record, size_t position, size_t pick)
{
	const struct sfit_record_node *node = &record->nodes[position];
	const double busy = node->cputime / node->cpus;
	const double scores[] = {node->need / node->limit,
				 -(double)node->index,
				 -busy,
				 node->need,
				 busy,
				 -node->need};

	return scores[pick % SFIT_COUNT(scores)];
}

static double gpu_score(const struct sfit_record *record, size_t position,
			size_t pick __attribute__((unused)))
{
	return -record->gpu_list[position].use;
}

// Lists as many of `count` nodes or GPUs as fit before byte `end`. They are first written by
// highest score, to find out which fit. Then those are written again in their own order.
static void add_while_they_fit(struct sfit_text *line, size_t end, const struct sfit_record *record,
			       size_t count, __typeof__(add_node) *add,
			       __typeof__(node_score) *score)
{
	const size_t start = line->length;
	bool *is_listed = calloc(count + 1, sizeof(*is_listed));

	line->failed |= !is_listed;
	if (!is_listed)
		return;
	for (size_t pick = 0; pick < count && line->length <= end && !line->failed; pick++) {
		size_t best = count;
		double best_score = -INFINITY;

		for (size_t i = 0; i < count; i++) {
			if (!is_listed[i] &&
			    (best == count || score(record, i, pick) > best_score)) {
				best = i;
				best_score = fmax(score(record, i, pick), -INFINITY);
			}
		}
		add(line, record, best);
		is_listed[best] = line->length <= end;
	}
	sfit_text_truncate(line, start);
	for (size_t i = 0; i < count; i++)
		if (is_listed[i])
			add(line, record, i);
	free(is_listed);
}

void sfit_record_format(const struct sfit_record *record, struct sfit_text *line)
{
	const size_t end = line->length + SFIT_RECORD_MAX_LENGTH;
	const bool lists_nodes = record->nodes_allocated != 1;

	add_job(line, record);
	sfit_curves_add(line, &record->curves, end);
	sfit_steps_add(line, &record->step_list, (line->length + end) / 2);
	// The GPUs leave half of the remaining space to the nodes.
	add_while_they_fit(line, lists_nodes ? (line->length + end) / 2 : end, record,
			   record->gpu_count, add_gpu, gpu_score);
	if (lists_nodes)
		add_while_they_fit(line, end, record, record->node_count, add_node, node_score);
}

static bool take_index(struct sfit_span text, uint32_t *index)
{
	double number;

	if (!sfit_figure_parse_whole(text, UINT32_MAX, &number))
		return false;
	*index = (uint32_t)number;
	return true;
}

// Reads the next part of a value such as "443M/612M/2". A missing part is unknown, since another
// release may write fewer parts.
static bool take_part(struct sfit_span *rest, enum sfit_figure_unit unit, double *value)
{
	*value = NAN;
	return !rest->length || sfit_number_parse(sfit_span_cut(rest, '/'), units[unit], value);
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

static bool append_node(struct sfit_record *record, struct sfit_record_node node)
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
	struct sfit_span numbers = {key.start + 1, key.length - 1}; // of a key such as n0 or g0.3

	if (key.start[0] == 'g' && take_index(sfit_span_cut(&numbers, '.'), &gpu.node) &&
	    sfit_gpu_id_parse(numbers, &gpu.id))
		return sfit_parts_parse(value, gpu.part, gpu_units, SFIT_GPU_PARTS) &&
		       sfit_record_add_gpu(record, &gpu);
	if (key.start[0] == 'n' && take_index(numbers, &node.index))
		return take_node(value, &node) && append_node(record, node);
	if (sfit_span_is(key, "nodes"))
		return sfit_figure_parse_whole(sfit_span_cut(&value, '/'), UINT32_MAX,
					       &record->nodes_reported) &&
		       sfit_figure_parse_whole(value, UINT32_MAX, &record->nodes_allocated) &&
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
	if (sfit_is_step_key(key))
		return sfit_steps_parse(key, value, &record->step_list);
	if (sfit_span_is(key, "accuracy"))
		record->accuracy = sfit_accuracy_parse(value);
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		if (sfit_span_is(key, sfit_figures[i].name))
			return sfit_number_parse(value, units[sfit_figures[i].unit],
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

// The line of a one-node job has no n0=, so copy the job's figures to the node.
static bool restore_only_node(struct sfit_record *record, struct sfit_text *why)
{
	struct sfit_record_node node = {.index = 0};

	memcpy(node.figure, record->figure, sizeof(node.figure));
	if (record->nodes_allocated != 1 || record->nodes_reported != 1 || record->node_count)
		return true;
	return append_node(record, node) || sfit_fail(why, "out of memory");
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
