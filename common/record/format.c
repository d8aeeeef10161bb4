// SPDX-License-Identifier: GPL-2.0-or-later
// Writes sfit1. Everything but the GPUs and the nodes always fits; they share the room that is
// left.
#include "common/record/record.h"

// More than could ever fit, since a node takes over 12 bytes.
#define MAX_LISTED (SFIT_RECORD_MAX_LENGTH / 12)

static void add_part(struct sfit_text *line, const char *before, double value,
		     enum sfit_figure_unit unit)
{
	sfit_text_add(line, before);
	sfit_number_add(line, value, sfit_record_units[unit]);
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

static void add_node(struct sfit_text *line, const struct sfit_record_node *node)
{
	sfit_text_printf(line, " n%u", node->index);
	for (int i = 0, parts = 0; i < SFIT_FIGURE_COUNT; i++)
		if (sfit_figures[i].scope == SFIT_PER_NODE)
			add_part(line, parts++ ? "/" : "=", node->figure[i], sfit_figures[i].unit);
}

static void add_idle_nodes(struct sfit_text *line, const struct sfit_record *record)
{
	for (size_t i = 0; i < record->idle_range_count; i++) {
		const struct sfit_node_range *range = &record->idle_ranges[i];

		sfit_text_printf(line, "%s%u", i ? "+" : " idle_nodes=", range->first);
		if (range->last != range->first)
			sfit_text_printf(line, "-%u", range->last);
	}
}

static void add_job(struct sfit_text *line, const struct sfit_record *record)
{
	sfit_text_add(line, "sfit1");
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++) {
		sfit_word_add(line, sfit_figures[i].name, record->figure[i],
			      sfit_record_units[sfit_figures[i].unit]);
		if (i == SFIT_FIGURE_cpus) {
			add_part(line, " nodes=", record->nodes_reported, SFIT_UNIT_COUNT);
			add_part(line, "/", record->nodes_allocated, SFIT_UNIT_COUNT);
		}
		if (i == SFIT_FIGURE_oom)
			sfit_accuracy_add(line, record->accuracy);
	}
	sfit_word_add(line, "idle", record->idle, sfit_record_units[SFIT_UNIT_COUNT]);
	add_idle_nodes(line, record);
	add_spread(line, " need_spread=", record->need_spread, SFIT_UNIT_SIZE);
	add_spread(line, " cpu_spread=", record->cpu_spread, SFIT_UNIT_PERCENT);
}

// The ways in which a node can stand out, which take turns to pick one.
enum trait { NEAREST_LIMIT, FIRST, LEAST_BUSY, MOST_NEED, BUSIEST, LEAST_NEED, TRAIT_COUNT };

static double score(const struct sfit_record_node *node, enum trait trait)
{
	switch (trait) {
	case NEAREST_LIMIT:
		return node->need / node->limit;
	case LEAST_BUSY:
		return -node->cputime / node->cpus;
	case MOST_NEED:
		return node->need;
	case BUSIEST:
		return node->cputime / node->cpus;
	case LEAST_NEED:
		return -node->need;
	default:
		return -(double)node->index;
	}
}

// Positions in the record's nodes, in order.
struct choice {
	size_t positions[MAX_LISTED];
	size_t count;
};

static size_t best_unchosen(const struct sfit_record *record, const struct choice *choice,
			    enum trait trait)
{
	size_t best = SIZE_MAX, passed = 0;
	double best_score = -INFINITY;

	for (size_t i = 0; i < record->node_count; i++) {
		double its_score = score(&record->nodes[i], trait);

		if (passed < choice->count && choice->positions[passed] == i) {
			passed++;
		} else if (best == SIZE_MAX || its_score > best_score) {
			best = i;
			best_score = fmax(its_score, -INFINITY);
		}
	}
	return best;
}

static void choose(struct choice *choice, size_t position)
{
	size_t at = choice->count++;

	for (; at && choice->positions[at - 1] > position; at--)
		choice->positions[at] = choice->positions[at - 1];
	choice->positions[at] = position;
}

void sfit_record_format(const struct sfit_record *record, struct sfit_text *line)
{
	size_t end = line->length + SFIT_RECORD_MAX_LENGTH, nodes_start;
	struct choice choice = {.count = 0};

	add_job(line, record);
	sfit_curves_add(line, &record->curves, end);
	if (line->length < end)
		sfit_gpu_words_add(line, record->gpu_list, record->gpu_count,
				   (end - line->length) / (record->nodes_allocated == 1 ? 1 : 2));
	if (record->nodes_allocated == 1)
		return;

	// Nodes are written once by interest, to see how many fit, and again by index.
	nodes_start = line->length;
	while (choice.count < record->node_count && choice.count < MAX_LISTED) {
		size_t best = best_unchosen(record, &choice, choice.count % TRAIT_COUNT);

		add_node(line, &record->nodes[best]);
		if (line->length > end)
			break;
		choose(&choice, best);
	}
	sfit_text_truncate(line, nodes_start);
	for (size_t i = 0; i < choice.count; i++)
		add_node(line, &record->nodes[choice.positions[i]]);
}
