// SPDX-License-Identifier: GPL-2.0-or-later
// Running jobs: a node's tallies become the lines of an update, and a job's reports from the live
// table become its record so far.
#pragma once

#include "common/protocol/live_table.h"
#include "common/measure/tally.h"
#include "common/record/merge.h"

// False if the job is left out: it has only just begun, or the update is full.
bool sfit_live_add(struct sfit_text *update, const char *node, uint32_t job_id,
		   const struct sfit_tally *tally, struct sfit_moment now);

// Each node has its own send slot, so reports differ in age. The record is as of the oldest
// from a node that has a step, or else of the last step's end; `sampled` gets that time. It has no
// nodes if no report is of this attempt. The allocation's end is not read. `record` is for
// sfit_record_free(). False if memory ran out.
bool sfit_record_so_far(struct sfit_allocation allocation, const struct sfit_node_report *reports,
			size_t count, struct sfit_record *record, double *sampled);
