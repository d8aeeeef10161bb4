// SPDX-License-Identifier: GPL-2.0-or-later
// Reads sfit1.
#include "common/record/keys.h"

#include <stdlib.h>

static bool take_count(struct sfit_span text, double *count)
{
	return sfit_number_parse(text, (struct sfit_unit)SFIT_WHOLE, count) &&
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

// A later release may append parts.
static bool take_parts(struct sfit_span value, const struct sfit_key *parts, void *object)
{
	for (; parts->key; parts++)
		if (!sfit_number_parse(sfit_span_cut(&value, '/'), parts->unit,
				       (double *)((char *)object + parts->offset)))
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

	if (key.start[0] == 'n' &&
	    take_index((struct sfit_span){key.start + 1, key.length - 1}, &node.index))
		return take_parts(value, sfit_record_node_parts, &node) && add_node(record, node);
	if (sfit_span_is(key, "nodes"))
		return take_count(sfit_span_cut(&value, '/'), &record->nodes_reported) &&
		       take_count(value, &record->nodes_allocated) &&
		       record->nodes_reported <= record->nodes_allocated;
	if (sfit_span_is(key, "oom"))
		return take_count(value, &record->oom);
	if (sfit_span_is(key, "idle_nodes"))
		return take_idle_nodes(value, record);
	if (sfit_span_is(key, "need_spread"))
		return take_parts(value, sfit_record_need_spread_parts, record);
	if (sfit_span_is(key, "cpu_spread"))
		return take_parts(value, sfit_record_cpu_spread_parts, record);
	if (sfit_span_is(key, "accuracy"))
		record->accuracy = sfit_accuracy_parse(value);
	return sfit_keys_parse(sfit_record_headline, key, value, record) &&
	       sfit_keys_parse(sfit_record_details, key, value, record);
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
	for (size_t i = 0; i < record->idle_range_count; i++)
		if (record->idle_ranges[i].last >= record->nodes_allocated)
			return sfit_fail(why, "idle node %u is not in the job",
					 record->idle_ranges[i].last);
	return true;
}

// The line of a one-node job does not repeat the job's figures for its node.
static bool restore_only_node(struct sfit_record *record, struct sfit_text *why)
{
	struct sfit_record_node node = {
		.need = record->need,
		.peak = record->peak,
		.limit = record->limit,
		.cputime = record->cputime,
		.cpus = record->cpus,
	};

	if (record->nodes_allocated != 1 || record->nodes_reported != 1 || record->node_count)
		return true;
	return add_node(record, node) || sfit_fail(why, "out of memory");
}

enum sfit_record_status sfit_record_parse(const char *line, size_t length,
					  struct sfit_record *record, struct sfit_text *why)
{
	static const struct sfit_syntax syntax = {"sfit", SFIT_RECORD_MAX_LENGTH, take_word};
	enum sfit_record_status status;

	sfit_record_init(record);
	status = sfit_line_parse(&syntax, (struct sfit_span){line, length}, record, why);
	if (status == SFIT_RECORD_OK &&
	    !(check_nodes(record, why) && restore_only_node(record, why)))
		status = SFIT_RECORD_DAMAGED;
	if (status != SFIT_RECORD_OK)
		sfit_record_free(record);
	return status;
}
