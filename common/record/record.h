// SPDX-License-Identifier: GPL-2.0-or-later
// What one attempt of a job used, and its one-line form "sfit1 cpu=98.8% ...". See docs/record.md.
//
// A figure is a double, and NAN when unknown, so that it stays unknown through arithmetic.
// Sizes are MiB, times are seconds, and shares are percent.
#pragma once

#include "common/base/text.h"

#include <math.h>
#include <stdint.h>

#define SFIT_RECORD_MAX_LENGTH 2048
#define SFIT_RECORD_IDLE_RANGES 24

static inline bool sfit_known(double figure)
{
	return !isnan(figure);
}

// How far `need` can be trusted, from best to worst.
enum sfit_accuracy {
	SFIT_ACCURACY_UNKNOWN,
	SFIT_ACCURACY_EXACT,	   // within 5% or 16 MiB
	SFIT_ACCURACY_ESTIMATE,	   // file cache could have hidden a spike, or looked like one
	SFIT_ACCURACY_LOWER_BOUND, // polled only, killed for memory, or some nodes are missing
};

struct sfit_record_node {
	uint32_t index; // place in the job's node list, from 0
	double need;
	double peak;
	double limit;
	double cputime;
	double cpus;
};

struct sfit_spread {
	double least, median, most;
};

struct sfit_node_range {
	uint32_t first, last;
};

struct sfit_record {
	double cpu;   // cputime over allocated CPU-seconds, on the nodes that reported; not capped
	double mem;   // need over limit; unknown if there is no limit
	double need;  // memory without file cache, on the node that came nearest its limit
	double peak;  // the kernel's high-water mark, with cache, on the node where it was highest
	double limit; // allocated on the node that `need` comes from; unknown if there is none
	double cputime; // all nodes
	double runtime; // without suspension
	double cpus;	// allocated, all nodes
	double nodes_reported;
	double nodes_allocated;
	double oom; // processes killed for lack of memory
	enum sfit_accuracy accuracy;

	double cores;	      // physical cores under `cpus`
	double need_per_node; // the largest need of any node: what --mem must cover
	double need_per_cpu;  // the largest of any node's need over its CPUs: for --mem-per-cpu
	double busiest; // most CPUs busy on one node over a sample interval of a second or more
	double swap;	// most swapped out on one node
	double refault; // file cache that was evicted and read again, on the node with most
	double cpu_pressure; // share of the run time in which a task waited for a CPU; worst node
	double memory_pressure; // likewise, for memory

	// Nodes that used next to no CPU and memory while another worked; unknown for one node.
	// The ranges cover fewer than `idle` nodes if there are too many to list.
	double idle;
	struct sfit_node_range idle_ranges[SFIT_RECORD_IDLE_RANGES];
	size_t idle_range_count;

	// Over the nodes that reported; unknown for a job of one node.
	struct sfit_spread need_spread;
	struct sfit_spread cpu_spread; // of each node's own `cpu`

	// In order of index. After a merge, every node that reported. After parsing, the nodes that
	// fitted in the line, the most notable first to be chosen: compare with `nodes_reported`.
	struct sfit_record_node *nodes;
	size_t node_count;
};

// Makes every figure unknown.
void sfit_record_init(struct sfit_record *record);

// Leaves the record as sfit_record_init() does.
void sfit_record_free(struct sfit_record *record);

// "exact", "estimate", "lower-bound", or NULL if unknown.
const char *sfit_accuracy_name(enum sfit_accuracy accuracy);

// Adds the sfit1 line, without a newline: at most SFIT_RECORD_MAX_LENGTH bytes.
void sfit_record_format(const struct sfit_record *record, struct sfit_text *line);

enum sfit_record_status {
	SFIT_RECORD_ABSENT, // not a record at all
	SFIT_RECORD_OK,
	SFIT_RECORD_NO_DATA, // JS1:Short or JS1:None
	SFIT_RECORD_DAMAGED,
	SFIT_RECORD_NEWER, // sfit2 and so on
};

// Reads one sfit1 line. Always initialises `record`, which has figures only after SFIT_RECORD_OK.
// `why`, which may be NULL, gets the reason for SFIT_RECORD_DAMAGED and SFIT_RECORD_NEWER.
// To read a job's comments, in either format, use comment.h.
enum sfit_record_status sfit_record_parse(const char *line, size_t length,
					  struct sfit_record *record, struct sfit_text *why);

// Works out, from `nodes` and `runtime`, the figures that follow from them: cpu, mem, need, peak,
// limit, cputime, need_per_node, need_per_cpu, the idle nodes and the spreads.
// False if memory ran out.
bool sfit_record_summarise(struct sfit_record *record);
