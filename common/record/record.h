// SPDX-License-Identifier: GPL-2.0-or-later
// What one attempt of a job used, and its one-line form "sfit1 cpu=98.8% ...". See docs/record.md.
// Sizes are MiB, times are seconds, and shares are percent.
#pragma once

#include "common/record/curve.h"
#include "common/record/gpu.h"
#include "common/record/step.h"

#define SFIT_RECORD_MAX_LENGTH 2048
#define SFIT_RECORD_IDLE_RANGES 24

// How far `need` can be trusted, from best to worst.
enum sfit_accuracy {
	SFIT_ACCURACY_UNKNOWN,
	SFIT_ACCURACY_EXACT,	   // within 5% or 16 MiB
	SFIT_ACCURACY_ESTIMATE,	   // file cache could have hidden a spike, or looked like one
	SFIT_ACCURACY_LOWER_BOUND, // an OOM kill, a missing node, or a spike may have been missed
};

struct sfit_record_node {
	uint32_t index; // position in the job's node list, from 0
	SFIT_FIGURE_MEMBERS;
};

struct sfit_spread {
	double least, median, most;
};

struct sfit_node_range {
	uint32_t first, last;
};

struct sfit_record {
	SFIT_FIGURE_MEMBERS;
	double nodes_reported;
	double nodes_allocated;
	enum sfit_accuracy accuracy;

	// How many nodes used almost no CPU and memory while another worked; unknown for a one-node
	// job. `idle_ranges` names them, as far as it has space.
	double idle;
	struct sfit_node_range idle_ranges[SFIT_RECORD_IDLE_RANGES];
	size_t idle_range_count;

	// Over the nodes that reported; unknown for a job of one node.
	struct sfit_spread need_spread;
	struct sfit_spread cpu_spread; // of each node's own `cpu`

	struct sfit_curves curves;
	struct sfit_steps step_list; // empty unless the job used srun

	// Sorted by index. A merged record has every node that reported. A parsed record has only
	// the nodes that fitted in the line, and only their NODE figures (see figure.h).
	struct sfit_record_node *nodes;
	size_t node_count;

	// Sorted by node. A parsed record has only the GPUs that fitted in the line.
	struct sfit_gpu *gpu_list;
	size_t gpu_count;
};

// Makes every figure unknown.
void sfit_record_init(struct sfit_record *record);

// Leaves the record as sfit_record_init() does.
void sfit_record_free(struct sfit_record *record);

// False if memory ran out.
bool sfit_record_add_gpu(struct sfit_record *record, const struct sfit_gpu *gpu);

// "exact", "estimate", "lower-bound", or NULL if unknown.
const char *sfit_accuracy_name(enum sfit_accuracy accuracy);

// Write " accuracy=exact" if it is known, and read it. Any other word reads as unknown.
void sfit_accuracy_add(struct sfit_text *line, enum sfit_accuracy accuracy);
enum sfit_accuracy sfit_accuracy_parse(struct sfit_span name);

// A row of an sfit_key table, for a figure on the node. Counts and bytes get no decimals.
#define SFIT_NODE_KEY(type, member, key, unit, decimals)                                           \
	SFIT_KEY_AS(key, type, member, SFIT_UNIT_##unit > SFIT_UNIT_SIZE ? (decimals) : 0),

// Adds the sfit1 line, without a newline: at most SFIT_RECORD_MAX_LENGTH bytes.
void sfit_record_format(const struct sfit_record *record, struct sfit_text *line);

// Reads one sfit1 line. Always initialises `record`, which has figures only after SFIT_LINE_OK.
// `why`, which may be NULL, gets the reason for SFIT_LINE_DAMAGED and SFIT_LINE_NEWER.
// To read a job's comments, in either format, use comment.h.
enum sfit_line_status sfit_record_parse(const char *line, size_t length, struct sfit_record *record,
					struct sfit_text *why);

// Works out the job's figures from `nodes` and `runtime`. False if memory ran out.
bool sfit_record_summarise(struct sfit_record *record);

// Sorts in ascending order. No value may be NAN.
void sfit_sort_numbers(double *values, size_t count);
