// SPDX-License-Identifier: GPL-2.0-or-later
// What one node saw of one attempt of a job, as the line that travels to the controller:
//
//	sfit-report1 job=12 node=n2 began=1767225600.250 ended=1767225610.500 steps=2 ...
//
// Figures are NAN when unknown. Sizes are bytes, durations seconds, and moments are Unix time by
// the node's clock. Readers skip unknown keys, so only a change of meaning needs a new version.
#pragma once

#include "common/record/record.h"

// Every version of the report starts with this.
#define SFIT_NODE_REPORT_PREFIX "sfit-report"
#define SFIT_NODE_REPORT_MAX_LENGTH 1024
#define SFIT_NODE_NAME_SIZE 128
#define SFIT_REPORT_MOST_GPUS 16

// Later moments are refused, so that any can be converted to time_t.
#define SFIT_LATEST_MOMENT 1e11

struct sfit_node_report {
	uint32_t job_id;		// the raw ID: that of the array task or of the component
	char node[SFIT_NODE_NAME_SIZE]; // Slurm's NodeName

	// Which attempt this is: the one with this start time, where Slurm tells the epilog (from
	// 23.02); otherwise the latest that started by `began`.
	double job_start;
	double began; // the first step's start here, or else `ended`; always known
	double ended; // when the job left this node; always known

	double steps; // steps measured here; 0 if none ran, unknown if the measurements were lost
	double since; // only if `steps` is 0: when sfit began to measure on this node
	double steps_time; // from the start of the first step here to the end of the last

	SFIT_FIGURE_MEMBERS; // `runtime` is the batch step's, if it ran here, with suspension
	enum sfit_accuracy accuracy;
	struct sfit_curves curves;   // from `began`
	struct sfit_steps step_list; // likewise

	// Each GPU that was measured; none if there are too many. The figures always cover all.
	struct sfit_gpu gpu_list[SFIT_REPORT_MOST_GPUS];
	size_t gpu_count;
};

// Makes every figure unknown.
void sfit_node_report_init(struct sfit_node_report *report);

// Adds the line: printable ASCII, no newline, at most SFIT_NODE_REPORT_MAX_LENGTH bytes.
void sfit_node_report_format(const struct sfit_node_report *report, struct sfit_text *line);

// SFIT_LINE_OK; or _ABSENT (not a report), _DAMAGED or _NEWER, with the reason in `why`, which
// may be NULL. A final newline is allowed. With `why` NULL it allocates nothing and never blocks.
enum sfit_line_status sfit_node_report_parse(const char *line, size_t length,
					     struct sfit_node_report *report,
					     struct sfit_text *why);
